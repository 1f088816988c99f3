"""Where pass turns into fail."""

from collections.abc import Collection, Iterable, Mapping

from samejudge.core.errors import InputError, unknown
from samejudge.core.scores import Metric

type Thresholds = Mapping[str, float]
"""Values by scope: "TOOL:METRIC", "TOOL", "METRIC", or "" for every tool and metric."""

type ThresholdOption = float | str | Iterable[str] | Thresholds


def threshold_for(thresholds: Thresholds, tool: str, metric: str) -> float:
    """The most specific threshold given, else 1 for faithfulness and 0.5 for relevancy."""
    base = tool.partition("@")[0]  # a threshold for deepeval holds for each deepeval@SOURCE
    for scope in (f"{tool}:{metric}", tool, f"{base}:{metric}", base, metric, ""):
        if scope in thresholds:
            return thresholds[scope]
    return 1.0 if metric == Metric.FAITHFULNESS else 0.5


def parse_thresholds(option: ThresholdOption | None, tools: Collection[str]) -> dict[str, float]:
    """Read a number, a mapping, or comma-separated `[SCOPE=]VALUE` items."""
    tools = dict.fromkeys([*tools, *(tool.partition("@")[0] for tool in tools)])
    scopes = [*tools, *Metric, *(f"{tool}:{metric}" for tool in tools for metric in Metric)]
    thresholds = {}
    for item in _items(option):
        scope, _, text = (part.strip() for part in item.rpartition("="))
        if scope and scope not in scopes:
            raise unknown("tool or metric in --threshold", scope, [*tools, *Metric])
        try:
            value = float(text)
        except ValueError:
            value = -1
        if not 0 <= value <= 1:
            raise InputError(f"--threshold takes a number from 0 to 1, not {text!r}.")
        thresholds[scope] = value
    return thresholds


def _items(option: ThresholdOption | None) -> list[str]:
    match option:
        case None:
            return []
        case int() | float() | str():
            return str(option).split(",")
        case Mapping():
            return [f"{scope}={value}" for scope, value in option.items()]
        case _:
            return [item for text in option for item in _items(text)]
