"""Runs one piece of a tool's work so that a failure never becomes a score."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from samejudge.core.rows import Row
from samejudge.core.scores import DECIMALS, Claim, Metric, Reason, Status
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed, Waiting
from samejudge.tools.adapter import Outcome

NO_QUESTION = "(no question given)"
"""What the tools see in place of a missing question."""


@dataclass(frozen=True, slots=True)
class Judgement:
    """A tool's work on one row. It depends on no predicate, so the ledger keeps it for reuse."""

    status: Status
    score: float | None = None
    reasons: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    tokens: dict[str, tuple[int, int]] = field(default_factory=dict)
    unwrapped: int = 0
    final: bool = True
    """False while a request still lacks its reply."""


PENDING = Judgement(Status.PENDING, reasons=(Reason.WAITING,), final=False)


async def judged(
    work: Callable[[Row, Judge], Awaitable[Outcome]], row: Row, metric: Metric, judge: Judge
) -> Judgement:
    if row.defect:
        return Judgement(Status.FAILED, reasons=(Reason.BAD_ROW.because(row.defect),))
    if metric != Metric.CONTEXT_RELEVANCY and not row.answer.strip():
        return Judgement(Status.SKIPPED, reasons=(Reason.NO_ANSWER,))
    if not (row.question or "").strip():
        if metric != Metric.FAITHFULNESS:
            return Judgement(Status.SKIPPED, reasons=(Reason.NO_QUESTION,))
        row = replace(row, question=NO_QUESTION)

    errors: list[CallFailed | Waiting] = []
    try:
        outcome = await work(row, judge)
        if outcome.score is not None and not math.isfinite(outcome.score):
            raise CallFailed(Reason.BAD_REPLY.because("the tool gave no number"))
    except (CallFailed, Waiting) as error:
        errors = [error]
    except (Exception, SystemExit) as error:
        # The cause may lie with the installation. Trying again costs no call.
        reason = Reason.TOOL_ERROR.because(f"{type(error).__name__}, {error}"[:300])
        errors = [CallFailed(reason, final=False)]
    await judge.settle()

    if errors := judge.errors or errors:
        failures = [error for error in errors if isinstance(error, CallFailed)]
        if len(failures) < len(errors):
            return replace(PENDING, tokens=judge.tokens)
        reasons = tuple(sorted({str(failure) for failure in failures}))
        final = all(failure.final for failure in failures)
        return Judgement(Status.FAILED, None, reasons, (), judge.tokens, final=final)

    score = None if outcome.score is None else round(float(outcome.score), DECIMALS)
    flags = [*outcome.reasons, *judge.flags]
    if metric != Metric.ANSWER_RELEVANCY and not any(map(str.strip, row.contexts)):
        flags.append(Reason.NO_CONTEXT)
    if score is not None and not 0 <= score <= 1:
        flags.append(Reason.OUT_OF_RANGE)
    status = Status.SKIPPED if score is None else Status.FLAGGED if flags else Status.OK
    reasons = tuple(dict.fromkeys(map(str, flags)))
    return Judgement(status, score, reasons, tuple(outcome.claims), judge.tokens, judge.unwrapped)
