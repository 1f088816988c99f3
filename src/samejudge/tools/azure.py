"""The GroundednessEvaluator of Azure AI Evaluation."""

import os
import re
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any, override

from pydantic import BaseModel

from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Metric, Reason
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed, Json
from samejudge.tools.adapter import Adapter, Outcome, all_or_none
from samejudge.tools.judgement import NO_QUESTION

# The evaluator insists on an address. No client can connect to this scheme.
_NOWHERE = {"type": "openai", "base_url": "samejudge://judge", "model": "none", "api_key": "none"}

# Azure fills in its template and then parses the result, so a line reading "user:" would start a
# message and a Markdown image would become one. It gets markers, and the text goes in afterwards.
_MARKER = re.compile(r"<samejudge (\w+)>")
_CELL: ContextVar[tuple[Judge, dict[str, str]]] = ContextVar("cell")


class Groundedness(BaseModel):
    reason: str = ""
    score: int | None
    status: str = "completed"


@dataclass(frozen=True, kw_only=True)
class Azure(Adapter):
    """Its rating of 1 to 5 is the claim's label, and (rating - 1) / 4 is the score."""

    title = "Azure AI Evaluation"
    api = "azure.ai.evaluation.GroundednessEvaluator"
    package = "azure-ai-evaluation"
    tested = ">=1.18.10,<1.19"
    extra = "azure"
    metrics = (Metric.FAITHFULNESS,)
    whole_answer = True
    # The evaluator's own pass mark is 3.
    labels = dict.fromkeys("12", DOES_NOT_FOLLOW) | dict.fromkeys("345", FOLLOWS)

    @override
    def load(self) -> None:
        os.environ["AI_EVALS_USE_PF_PROMPTY"] = "false"  # promptflow has a transport of its own
        _evaluator(with_query=True)

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        return await self._rated(row, row.answer, judge)

    @override
    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        return await all_or_none(self._rated(row, claim, judge) for claim in claims)

    async def _rated(self, row: Row, text: str, judge: Judge) -> Outcome:
        if not any(map(str.strip, row.contexts)):
            # Azure would take the answer as its own context.
            return Outcome(None, reasons=[Reason.NO_CONTEXT])
        inputs = {"response": text, "context": "\n\n".join(row.contexts)}
        if row.question and row.question != NO_QUESTION:
            inputs["query"] = row.question
        evaluate = _evaluator(with_query="query" in inputs)
        with _CELL.set((judge, inputs)):
            result = await evaluate(**{name: f"<samejudge {name}>" for name in inputs})
        rating, reason = result["groundedness"], result["groundedness_reason"]
        if result["groundedness_result"] not in ("pass", "fail"):
            raise CallFailed(Reason.BAD_REPLY.because("it holds no rating"))
        label = f"{rating:g}"
        claim = Claim(text=text, label=label, verdicts=self.labels.get(label, ()), reason=reason)
        return Outcome((rating - 1) / 4, [claim])


@cache
def _evaluator(*, with_query: bool) -> Any:
    """The awaitable form. The plain call would block, and reload the prompt without our hook."""
    from azure.ai.evaluation import GroundednessEvaluator

    evaluator = GroundednessEvaluator(_NOWHERE)
    if with_query:
        evaluator._ensure_query_prompty_loaded()
    evaluator._flow._send_with_retries = _send
    return evaluator._to_async()


async def _send(params: Json, **_: object) -> Any:
    from openai.types.chat import ChatCompletion

    judge, inputs = _CELL.get()
    messages = [
        message | {"content": _MARKER.sub(lambda marker: inputs[marker[1]], message["content"])}
        for message in params["messages"]
    ]
    reply = await judge.parse(messages, Groundedness)
    message = {"role": "assistant", "content": reply.model_dump_json()}
    return ChatCompletion.construct(choices=[{"message": message, "finish_reason": "stop"}])
