"""Run RAG evaluation tools under one pinned judge, and learn why their scores differ."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from samejudge.core.errors import InputError, Unfinished

if TYPE_CHECKING:
    from samejudge.api.checking import check
    from samejudge.api.comparing import compare
    from samejudge.api.demonstrating import demo
    from samejudge.api.probing import load_probe, probe
    from samejudge.api.results import Run, load
    from samejudge.api.running import arun, run

__all__ = [
    "InputError",
    "Run",
    "Unfinished",
    "arun",
    "check",
    "compare",
    "demo",
    "load",
    "load_probe",
    "probe",
    "run",
]

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "Run": "api.results",
    "arun": "api.running",
    "check": "api.checking",
    "compare": "api.comparing",
    "demo": "api.demonstrating",
    "load": "api.results",
    "load_probe": "api.probing",
    "probe": "api.probing",
    "run": "api.running",
}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("samejudge.stats")
    if name not in _HOMES:
        raise AttributeError(f"module 'samejudge' has no attribute {name!r}")
    return getattr(import_module(f"samejudge.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "stats"]
