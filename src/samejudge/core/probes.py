"""The known ways in which a probe changes a row."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from samejudge.core.scores import Metric
from samejudge.core.verdicts import Verdict


class Probe(StrEnum):
    DATE = "date"
    NUMBER = "number"
    UNIT = "unit"
    NAME = "name"
    NEGATION = "negation"
    ADDED_DETAIL = "added-detail"
    DROPPED_CONDITION = "dropped-condition"
    FALSE_EXCLUSIVITY = "false-exclusivity"
    PASSAGE_REMOVED = "passage-removed"

    VERBATIM_COPY = "verbatim-copy"
    OTHER_ANSWER = "other-answer"
    INCOMPLETE = "incomplete"
    PADDING = "padding"

    REORDERED = "reordered"
    EVIDENCE_FIRST = "evidence-first"
    EVIDENCE_MIDDLE = "evidence-middle"
    EVIDENCE_LAST = "evidence-last"
    PARAPHRASE = "paraphrase"

    @property
    def verdict(self) -> Verdict | None:
        """What a fault of faithfulness makes of a supported claim."""
        return _VERDICTS.get(self)

    @property
    def harmless(self) -> bool:
        """It should change no score."""
        return not self.verdict and self not in _OF_RELEVANCY

    @property
    def metrics(self) -> tuple[Metric, ...]:
        if self == Probe.PARAPHRASE:
            return Metric.FAITHFULNESS, Metric.ANSWER_RELEVANCY
        return (Metric.ANSWER_RELEVANCY if self in _OF_RELEVANCY else Metric.FAITHFULNESS,)


DISTRACTORS = (Probe.EVIDENCE_FIRST, Probe.EVIDENCE_MIDDLE, Probe.EVIDENCE_LAST)
"""The same unrelated passages are added, with the row's own in three places."""

_OF_RELEVANCY = (Probe.VERBATIM_COPY, Probe.OTHER_ANSWER, Probe.INCOMPLETE, Probe.PADDING)
_VERDICTS = {
    **dict.fromkeys(
        (Probe.DATE, Probe.NUMBER, Probe.UNIT, Probe.NAME, Probe.NEGATION), Verdict.CONTRADICTED
    ),
    **dict.fromkeys((Probe.ADDED_DETAIL, Probe.PASSAGE_REMOVED), Verdict.UNSUPPORTED),
    **dict.fromkeys((Probe.DROPPED_CONDITION, Probe.FALSE_EXCLUSIVITY), Verdict.MISLEADING),
}


class Skip(StrEnum):
    """Why a row has no variant."""

    NO_FIT = "does not fit"
    REJECTED = "edit rejected"
    FAILED = "edit failed"
    WAITING = "edit pending"


@dataclass(frozen=True, slots=True)
class Pair:
    """A row and its variant under one probe."""

    original: str
    probe: Probe
    author: Literal["rule", "judge"]
    skipped: Skip | None = None

    @property
    def variant(self) -> str:
        return f"{self.original}~{self.probe}"
