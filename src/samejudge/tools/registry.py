"""Tools by name."""

from collections.abc import Iterable
from dataclasses import fields
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import get_type_hints

from pydantic import TypeAdapter, ValidationError

from samejudge.core.errors import InputError, unknown
from samejudge.tools.adapter import Adapter

DEFAULT_TOOLS = ("ragas", "deepeval", "llamaindex")

BUILT_IN = {
    "ragas": "samejudge.tools.ragas:Ragas",
    "deepeval": "samejudge.tools.deepeval:DeepEval",
    "llamaindex": "samejudge.tools.llamaindex:LlamaIndex",
}

type Tool = str | Adapter


def adapters_for(tools: Iterable[Tool]) -> list[Adapter]:
    adapters = [_named(tool) if isinstance(tool, str) else tool for tool in tools]
    names = [adapter.name for adapter in adapters]
    if not names:
        raise InputError("--tools names no tool.")
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"--tools names {twice} twice.")
    return adapters


def _named(name: str) -> Adapter:
    """`TOOL`, or a variant of it: `TOOL+SWITCH` or `TOOL+SETTING=VALUE`."""
    tool, *items = name.split("+")
    known = BUILT_IN
    if tool not in known:
        known = known | {point.name: point.value for point in entry_points(group="samejudge.tools")}
    if tool not in known:
        raise unknown("tool", tool, known)
    kind: type[Adapter] = resolve_name(known[tool])
    names = [field.name for field in fields(kind) if field.name != "name"]
    settings = {}
    for item in items:
        setting, _, value = item.partition("=")
        if setting not in names:
            raise unknown(f"setting of {tool}", setting, names or ["(it has none)"])
        hint = get_type_hints(kind, include_extras=True)[setting]
        try:
            settings[setting] = TypeAdapter(hint).validate_python(value or "true")
        except ValidationError as error:
            raise InputError(f"--tools {name}: {error.errors()[0]['msg']}.") from None
    return kind(name=name, **settings)
