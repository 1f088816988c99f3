"""One file's scores, in the run folder's terms."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from samejudge.core.pin import Pin
from samejudge.core.scores import Cell, Claim, JudgedClaims, Metric, Reason, Status, View
from samejudge.core.verdicts import Predicate
from samejudge.data.matching import Side
from samejudge.data.values import as_text

type Results = tuple[Sequence[Cell], Sequence[JudgedClaims]]
type ToolFacts = dict[str, Any]
"""The fields of a tool's entry in run.json."""

KNOWN_TOOLS: dict[str, ToolFacts] = {
    "ragas": {"title": "Ragas", "predicate": Predicate.ENTAILED},
    "deepeval": {"title": "DeepEval", "predicate": Predicate.UNCONTRADICTED},
    "llamaindex": {"title": "LlamaIndex", "predicate": Predicate.ENTAILED, "whole_answer": True},
}

_METRICS = {
    Metric.CONTEXT_RELEVANCY: r"(?:nv[\s_-]?)?context(?:ual)?[\s_-]?relevanc[ey]",
    Metric.ANSWER_RELEVANCY: r"(?:(?:answer|response)[\s_-]?)?relevanc[ey]",
    Metric.FAITHFULNESS: r"faithfulness",
}


class Series(NamedTuple):
    """The part of a cell's key that all rows share."""

    tool: str
    metric: Metric
    view: View = View.NATIVE
    repeat: int = 0

    @classmethod
    def of(cls, item: Cell | JudgedClaims) -> Series:
        return cls(item.tool, item.metric, item.view, item.repeat)

    def judged(self, *claims: Claim) -> JudgedClaims:
        return JudgedClaims(id="", **self._asdict(), claims=claims)

    def scored(self, score: float, *flags: str, predicate: Predicate | None = None) -> Cell:
        status = Status.FLAGGED if flags else Status.OK
        return Cell("", *self, predicate, score, None, None, status, "; ".join(flags))

    def unscored(self, status: Status, reason: str) -> Cell:
        return Cell("", *self, None, None, None, None, status, reason)

    def failed(self, error: object = None) -> Cell:
        detail = as_text(error).strip()[:200] or "the file holds no score"
        return self.unscored(Status.FAILED, Reason.TOOL_ERROR.because(detail))


@dataclass(slots=True, kw_only=True)
class Source:
    name: str
    side: Side
    tools: dict[str, ToolFacts]
    series: list[Series]
    results: Callable[[int], Results]
    """By a row's position, asked once for each. Ids are filled in when rows are joined."""
    notes: list[str]
    pin: Pin | None = None


def split_metric(name: str) -> tuple[Metric | None, str]:
    """The metric that a name mentions, and the rest of the name."""
    for metric, pattern in _METRICS.items():
        rest, count = re.subn(rf"{pattern}(?:[\s_-]?score)?", " ", name, flags=re.IGNORECASE)
        if count:
            return metric, rest.strip()
    return None, name


def tool_facts(tool: str) -> ToolFacts:
    return {"title": tool} | KNOWN_TOOLS.get(tool.partition("@")[0], {})


def slug(name: str) -> str:
    """A name that can stand in `TOOL:METRIC=VALUE`, in a list and in the signature."""
    return re.sub(r"[^\w.-]+", "-", name).strip("._-")
