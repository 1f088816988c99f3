"""Ragas, through the metrics that `ragas.evaluate` runs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, override

from pydantic import BaseModel

from samejudge.core.rows import Row
from samejudge.core.scores import Reason
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed, Waiting
from samejudge.tools.adapter import Outcome, every
from samejudge.tools.ragas import Ragas
from samejudge.tools.readings import read_questions, read_verdicts, vectors_for

_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_ESCAPES = {ord(sign): f"\\u{ord(sign):04x}" for sign in "{}`"}


@dataclass(frozen=True, kw_only=True)
class RagasLegacy(Ragas):
    title = "Ragas legacy"
    api = "ragas.metrics"

    @override
    async def _faithfulness(self, row: Row, judge: Judge, claims: Sequence[str] | None) -> Outcome:
        from ragas.metrics._faithfulness import (
            Faithfulness,
            NLIStatementOutput,
            StatementGeneratorOutput,
        )

        llm = _bridge()(judge, [StatementGeneratorOutput, NLIStatementOutput], claims)
        score = await _scored(Faithfulness(llm=llm), row)
        split, *judged = llm.replies
        return read_verdicts(self, score, split.statements, judged[0].statements if judged else [])

    @override
    async def _answer_relevancy(self, row: Row, judge: Judge) -> Outcome:
        from ragas.metrics._answer_relevance import AnswerRelevancy, ResponseRelevanceOutput

        llm = _bridge()(judge, [ResponseRelevanceOutput], question=row.question)
        metric = AnswerRelevancy(llm=llm, embeddings=llm, strictness=self.strictness)
        return read_questions(await _scored(metric, row), row, llm.replies)

    @override
    async def _context_relevancy(self, row: Row, judge: Judge) -> Outcome:
        from ragas.metrics._nv_metrics import ContextRelevance

        llm = _bridge()(judge)
        score = await _scored(ContextRelevance(llm=llm), row)
        if not all(re.search("[012]", reply) for reply in llm.ratings):
            raise CallFailed(Reason.BAD_REPLY.because("it holds no rating"))
        # Ragas takes the highest of 2, 1 and 0 found anywhere, so "0 out of 2" scores 1.
        numbers = [set(re.findall(r"\d+", reply)) for reply in llm.ratings]
        clear = all(found in ({"0"}, {"1"}, {"2"}) for found in numbers)
        flags = [] if clear else [Reason.UNCLEAR_REPLY.because("it holds other numbers")]
        return Outcome(score, reasons=flags)


async def _scored(metric: Any, row: Row) -> float:
    from langchain_core.callbacks import CallbackManager
    from ragas import SingleTurnSample

    sample = SingleTurnSample(
        user_input=row.question, response=row.answer, retrieved_contexts=list(row.contexts)
    )
    # Left to make its own manager, it would send each row to LangSmith when tracing is switched on.
    return float(await metric.single_turn_ascore(sample, callbacks=CallbackManager([])))


def _as_text(reply: BaseModel) -> str:
    """JSON that Ragas reads whole. It finds the end by counting braces, also inside strings."""
    return _STRING.sub(lambda string: string[0].translate(_ESCAPES), reply.model_dump_json())


@cache
def _bridge() -> type[Any]:
    from langchain_core.outputs import Generation, LLMResult
    from ragas.llms.base import BaseRagasLLM

    def result(*texts: str) -> Any:
        return LLMResult(generations=[[Generation(text=text) for text in texts]])

    class Bridge(BaseRagasLLM):
        """Ragas's model and embedder. Its prompts name no schema, so `schemas` lists them."""

        def __init__(
            self,
            judge: Judge,
            schemas: Sequence[type[BaseModel]] = (),
            claims: Sequence[str] | None = None,
            question: str | None = None,
        ) -> None:
            self.judge, self.claims, self.question = judge, claims, question
            self.replies: list[Any] = []
            self.ratings: list[str] = []
            self._schemas = list(schemas)

        async def generate(self, prompt: Any, n: int = 1, **_: object) -> Any:
            """Structured replies. The inherited method would add retries of its own."""
            schema = self._schemas.pop(0)
            if self.claims is not None and not self.replies:
                drawn = [schema(statements=self.claims)]
            else:
                drawn = await every(self.judge.parse(prompt.text, schema) for _ in range(n))
            self.replies += drawn
            if self.question:
                # Ragas embeds through blocking calls, which must find their vectors ready.
                self._vectors = await vectors_for(self.judge, self.question, self.replies)
            return result(*map(_as_text, drawn))

        async def agenerate_text(self, prompt: Any, **_: object) -> Any:
            """A rating. Ragas prints or retries a bad one, so it gets a 0 and the cell fails."""
            with suppress(CallFailed, Waiting):  # the judge has noted them
                self.ratings.append(reply := await self.judge.text(prompt.text))
                return result(reply if re.search("[012]", reply) else "0")
            return result("0")

        def embed_query(self, text: str) -> list[float]:
            return self._vectors[text]

        def embed_documents(self, texts: list[str]) -> list[list[float]]:
            return [self._vectors[text] for text in texts]

        def generate_text(self, *_: object, **__: object) -> NoReturn:
            raise NotImplementedError("the judge is asynchronous")

        is_finished = generate_text

    return Bridge
