"""Scores, the claims behind them, and the reasons for their absence."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from samejudge.core.verdicts import Kind, Predicate, Verdict


class Metric(StrEnum):
    FAITHFULNESS = "faithfulness"
    ANSWER_RELEVANCY = "answer_relevancy"
    CONTEXT_RELEVANCY = "context_relevancy"


class View(StrEnum):
    """The rungs of the ladder, in order. Each removes one more difference between tools.

    Faithfulness has all five, answer relevancy the first two, context relevancy the first.
    """

    NATIVE = "native"
    RESCORED = "rescored"
    EVIDENCE = "evidence"
    CLAIMS = "claims"
    ALIGNED = "aligned"


class Status(StrEnum):
    OK = "ok"
    FLAGGED = "flagged"
    """The tool's own score, resting on a known trap."""
    RANGE = "range"
    FAILED = "failed"
    SKIPPED = "skipped"
    PENDING = "pending"


class Reason(StrEnum):
    """Why a cell is flagged or has no score.

    A cell's reason is one or more of these, joined by "; ", each with an optional ": detail".
    Only the details can hold users' text.
    """

    NO_CLAIMS = "no claims"
    NO_ANSWER = "empty answer"
    NO_QUESTION = "no question"
    NO_CONTEXT = "empty context"
    NOT_IN_SOURCE = "row not in this tool's file"
    DECLINED = "declined to answer"
    UNDECIDED = "predicate not expressible"
    VERDICT_MISMATCH = "verdicts do not match claims"
    UNCLEAR_REPLY = "unclear reply"
    OUT_OF_RANGE = "outside the scale"
    OTHER_SCRIPT = "question in another script"
    TRIMMED = "prompt may have been trimmed"
    MODEL_CHANGED = "model changed"
    NOT_IN_ANSWER = "claim not in the answer"
    QUOTE_NOT_FOUND = "quotation not in the passages"
    BAD_ROW = "bad row"
    BAD_REPLY = "unusable reply"
    CUT_OFF = "reply cut off"
    REFUSED = "request refused"
    NO_REPLY = "no reply"
    TOOL_ERROR = "tool error"
    WAITING = "waiting for the judge"

    def because(self, detail: str) -> str:
        return f"{self}: {' '.join(detail.replace(';', ',').split())}"

    @classmethod
    def within(cls, reason: str) -> list[Reason]:
        """The reasons that a cell gives, without their details."""
        heads = (part.partition(":")[0] for part in reason.split("; "))
        return [cls(head) for head in heads if head in cls]


class Cell(NamedTuple):
    """One line of scores.csv. The first five fields are its key."""

    id: str
    tool: str
    metric: Metric
    view: View
    repeat: int
    predicate: Predicate | None
    score: float | None
    low: float | None
    high: float | None
    status: Status
    reason: str


@dataclass(frozen=True, slots=True)
class Evidence:
    """A checked quotation: `contexts[passage][start:end]`."""

    passage: int
    start: int
    end: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim:
    """A piece of text that a tool judged. A whole-answer tool has one: the answer."""

    text: str
    label: str | None = None
    """The tool's own word. None when its verdicts did not match its claims."""
    verdicts: tuple[Verdict, ...] = ()
    """What the label stands for. Faithfulness only."""
    reason: str = ""
    kind: Kind | None = None
    span: tuple[int, int] | None = None
    """The words that it came from: `answer[start:end]`."""
    evidence: Evidence | None = None
    flags: tuple[Reason, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgedClaims:
    """One line of claims.jsonl: the claims behind a cell.

    `view` is `native`, `evidence` or `claims`, the rungs that call a judge. Under `claims` every
    tool lists the same claims in the same order, and the reference's carry the spans, kinds and
    evidence. The reference's relevancy rating is one `native` claim without text, labelled fully,
    partly, not or declined.
    """

    id: str
    tool: str
    metric: Metric
    view: View
    repeat: int
    claims: tuple[Claim, ...]


REFERENCE = "reference"
"""The tool name of samejudge's own prompts. It stays out of between-tool figures."""

DECIMALS = 12
"""Scores are rounded to this many decimals, so that equal fractions tie."""
