"""Tools by name."""

import re
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import get_type_hints

from pydantic import TypeAdapter, ValidationError

from samejudge.core.errors import InputError, unknown
from samejudge.core.scores import REFERENCE
from samejudge.tools.adapter import Adapter
from samejudge.tools.function import as_tool

DEFAULT_TOOLS = ("ragas", "deepeval", "llamaindex")

BUILT_IN = {
    "ragas": "samejudge.tools.ragas:Ragas",
    "deepeval": "samejudge.tools.deepeval:DeepEval",
    "llamaindex": "samejudge.tools.llamaindex:LlamaIndex",
    "ragas-legacy": "samejudge.tools.ragas_legacy:RagasLegacy",
    "azure": "samejudge.tools.azure:Azure",
    "autoevals": "samejudge.tools.autoevals:Autoevals",
    "nli": "samejudge.tools.nli:Nli",
}

type Tool = str | Adapter | Callable[..., object]
"""A name, an adapter, an adapter's class or a function."""


def adapters_for(tools: Iterable[Tool]) -> list[Adapter]:
    adapters = [_named(tool) if isinstance(tool, str) else _adapter(tool) for tool in tools]
    names = [adapter.name for adapter in adapters]
    if not names:
        raise InputError("--tools names no tool.")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"--tools names {name} twice.")
        if name == REFERENCE or not re.fullmatch(r"\w[\w.+=-]*", name):
            raise InputError(
                f"A tool cannot be called {name!r}. Name it with as_tool(function, name=...)."
            )
    return adapters


def _adapter(tool: object, name: str | None = None) -> Adapter:
    if isinstance(tool, Adapter):
        return replace(tool, name=name) if name else tool
    if isinstance(tool, type) and issubclass(tool, Adapter):
        return tool(name=name or tool.__name__.lower())
    if callable(tool):
        return as_tool(tool, name=name)
    raise InputError(f"A tool is a name, a function or an Adapter, not {type(tool).__name__}.")


def _named(name: str) -> Adapter:
    """`TOOL`, or a variant of it: `TOOL+SWITCH` or `TOOL+SETTING=VALUE`."""
    tool, *items = name.split("+")
    adapter = _adapter(_registered(tool), name)
    names = [field.name for field in fields(adapter) if field.name != "name"]
    settings = {}
    for item in items:
        setting, _, value = item.partition("=")
        if setting not in names:
            raise unknown(f"setting of {tool}", setting, names or ["(it has none)"])
        hint = get_type_hints(type(adapter), include_extras=True)[setting]
        try:
            settings[setting] = TypeAdapter(hint).validate_python(value or "true")
        except ValidationError as error:
            raise InputError(f"--tools {name}: {error.errors()[0]['msg']}.") from None
    return replace(adapter, **settings)


def _registered(tool: str) -> object:
    known = BUILT_IN
    if tool not in known:
        known = known | {point.name: point.value for point in entry_points(group="samejudge.tools")}
    if tool not in known:
        raise unknown("tool", tool, known)
    try:
        return resolve_name(known[tool])
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot load the tool {tool} from {known[tool]}: {error}.") from None
