"""The reference: the shared claims, four-way verdicts and the relevancy rating."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import override

from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Claim, Metric, Reason
from samejudge.core.verdicts import Predicate, Verdict
from samejudge.harmonise import prompts
from samejudge.harmonise.spans import find_evidence, find_span
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed
from samejudge.store.info import ToolInfo
from samejudge.tools.adapter import Adapter, Outcome

_RELEVANCY = {"fully": 1.0, "partly": 0.5, "not": 0.0}


async def shared_claims(row: Row, judge: Judge) -> list[Claim]:
    """The claims that every tool judges: the row's own, or else the reference's split."""
    if row.claims is not None:
        return [Claim(text=text, span=find_span(text, row.answer)) for text in row.claims]
    asked = prompts.prompt(prompts.SPLIT, question=row.question, answer=row.answer)
    claims: dict[str, Claim] = {}
    for item in (await judge.parse(asked, prompts.AnswerClaims)).claims:
        if text := item.claim.strip():
            span = find_span(item.source, row.answer) or find_span(text, row.answer)
            flags = () if span else (Reason.NOT_IN_ANSWER,)
            claims.setdefault(text, Claim(text=text, span=span, flags=flags))
    return list(claims.values())


@dataclass(frozen=True, kw_only=True)
class Reference(Adapter):
    """One more opinion of the same judge, not ground truth. It can express every predicate."""

    name: str = REFERENCE

    title = "Reference"
    imports_late = False
    metrics = (Metric.FAITHFULNESS, Metric.ANSWER_RELEVANCY)
    labels = {verdict.value: (verdict,) for verdict in Verdict}  # noqa: RUF012

    @property
    @override
    def info(self) -> ToolInfo:
        return ToolInfo(title=self.title, version=str(prompts.VERSION))

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        if metric == Metric.ANSWER_RELEVANCY:
            return await _relevancy(row, judge)
        if not (claims := await shared_claims(row, judge)):
            return Outcome(None, reasons=[Reason.NO_CLAIMS])
        claims = await _with_verdicts(claims, row, judge)
        score, _ = Predicate.ENTAILED.bounds([claim.verdicts for claim in claims])
        return Outcome(score, claims, [flag for claim in claims for flag in claim.flags])


async def _with_verdicts(claims: Sequence[Claim], row: Row, judge: Judge) -> list[Claim]:
    numbered = {number: claim.text for number, claim in enumerate(claims, 1)}
    asked = prompts.prompt(
        prompts.VERDICTS, question=row.question, passages=row.contexts, claims=numbered
    )
    verdicts = (await judge.parse(asked, prompts.ClaimVerdicts)).verdicts
    verdicts.sort(key=lambda verdict: verdict.claim)
    if [verdict.claim for verdict in verdicts] != list(numbered):
        detail = f"{len(claims)} claims, {len(verdicts)} verdicts"
        raise CallFailed(Reason.VERDICT_MISMATCH.because(detail))
    return [_checked(*pair, row) for pair in zip(claims, verdicts, strict=True)]


def _checked(claim: Claim, said: prompts.ClaimVerdict, row: Row) -> Claim:
    evidence = find_evidence(said.quotation, row.contexts) if said.quotation else None
    # Only "the passages do not say" can stand without a quotation.
    unfounded = not evidence and (said.quotation or said.verdict != Verdict.UNSUPPORTED)
    return replace(
        claim,
        label=said.verdict.value,
        verdicts=(said.verdict,),
        reason=said.reason,
        kind=None if said.verdict == Verdict.SUPPORTED else said.kind,
        evidence=evidence,
        flags=(*claim.flags, Reason.QUOTE_NOT_FOUND) if unfounded else claim.flags,
    )


async def _relevancy(row: Row, judge: Judge) -> Outcome:
    asked = prompts.prompt(prompts.RELEVANCY, question=row.question, answer=row.answer)
    said = await judge.parse(asked, prompts.Relevancy)
    claims = [Claim(text="", label=said.rating, reason=said.reason)]
    if said.rating == "declined":
        return Outcome(None, claims, [Reason.DECLINED])
    return Outcome(_RELEVANCY[said.rating], claims)
