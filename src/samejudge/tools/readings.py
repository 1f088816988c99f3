"""Replies in Ragas's two shapes, which autoevals shares: verdicts, and generated questions."""

import math
from typing import Any

from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Reason
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed
from samejudge.tools.adapter import Adapter, Outcome, counted, every
from samejudge.tools.scripts import script_flags


def read_verdicts(tool: Adapter, score: float, texts: list[str], verdicts: list[Any]) -> Outcome:
    """Pair claims with verdicts that each echo a statement and give a reason and a 0 or 1."""
    if texts and not verdicts:
        raise CallFailed(Reason.VERDICT_MISMATCH.because(f"{len(texts)} claims, 0 verdicts"))
    echoes = [verdict.statement for verdict in verdicts]
    if echoes != texts and sorted(echoes) == sorted(texts):  # the same claims in another order
        left = list(verdicts)
        verdicts = [left.pop([v.statement for v in left].index(text)) for text in texts]
    # A reworded echo is matched by position. The echo of another claim is not a match.
    claims = [
        tool.claim(
            verdict.statement if verdict.statement in texts else text,
            "1" if verdict.verdict else "0",
            verdict.reason,
        )
        for text, verdict in zip([*texts, *echoes], verdicts, strict=False)
    ]
    odd = [verdict.verdict for verdict in verdicts if verdict.verdict not in (0, 1)]
    flags = [Reason.UNCLEAR_REPLY.because(f"verdict {odd[0]}")] if odd else []
    return counted(None if math.isnan(score) else score, texts, claims, *flags)


def read_questions(score: float, row: Row, replies: list[Any]) -> Outcome:
    """Keep the generated questions, each with its noncommittal flag."""
    claims = [
        Claim(text=reply.question, label="noncommittal" if reply.noncommittal else "committal")
        for reply in replies
    ]
    flags = script_flags(row.question or "", (claim.text for claim in claims))
    if not any(claim.text for claim in claims):
        flags.append(Reason.UNCLEAR_REPLY.because("no question was generated"))
    return Outcome(score, list(dict.fromkeys(claims)), flags)


async def vectors_for(judge: Judge, question: str, replies: list[Any]) -> dict[str, list[float]]:
    """The embeddings of the user's question and of the generated ones, by text."""
    texts = [question, *(reply.question for reply in replies)]
    return dict(zip(texts, await every(map(judge.embed, texts)), strict=True))
