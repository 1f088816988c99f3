"""Ragas, through its collections API."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, override

from pydantic import BaseModel, PositiveInt

from samejudge.core.rows import Row
from samejudge.core.scores import Metric, Reason
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS
from samejudge.judge.cell import Judge
from samejudge.tools.adapter import Adapter, Outcome
from samejudge.tools.readings import read_questions, read_verdicts


@dataclass(frozen=True, kw_only=True)
class Ragas(Adapter):
    strictness: PositiveInt = 3
    """How many questions answer relevancy generates."""

    title = "Ragas"
    api = "ragas.metrics.collections"
    package = "ragas"
    tested = ">=0.4.3,<0.5"
    embeds = True
    labels = {"1": FOLLOWS, "0": DOES_NOT_FOLLOW}  # noqa: RUF012

    @override
    def load(self) -> None:
        import ragas.metrics.collections  # noqa: F401

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        match metric:
            case Metric.FAITHFULNESS:
                return await self._faithfulness(row, judge, None)
            case Metric.ANSWER_RELEVANCY:
                return await self._answer_relevancy(row, judge)
            case Metric.CONTEXT_RELEVANCY:
                return await self._context_relevancy(row, judge)

    @override
    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        return await self._faithfulness(row, judge, claims)

    async def _faithfulness(self, row: Row, judge: Judge, claims: Sequence[str] | None) -> Outcome:
        from ragas.metrics.collections import Faithfulness

        if not row.contexts:
            return Outcome(None, reasons=[Reason.NO_CONTEXT])
        llm = _bridge()(judge, claims=claims)
        metric = _made(Faithfulness, llm=llm)
        result = await metric.ascore(row.question, row.answer, list(row.contexts))
        split, *judged = llm.replies
        verdicts = judged[0].statements if judged else []
        return read_verdicts(self, result.value, split.statements, verdicts)

    async def _answer_relevancy(self, row: Row, judge: Judge) -> Outcome:
        from ragas.metrics.collections import AnswerRelevancy

        llm = _bridge()(judge, samples=self.strictness)
        metric = _made(AnswerRelevancy, llm=llm, embeddings=llm, strictness=self.strictness)
        result = await metric.ascore(row.question, row.answer)
        return read_questions(result.value, row, llm.replies)

    async def _context_relevancy(self, row: Row, judge: Judge) -> Outcome:
        from ragas.metrics.collections import ContextRelevance

        if not row.contexts:
            return Outcome(None, reasons=[Reason.NO_CONTEXT])
        llm = _bridge()(judge)
        result = await ContextRelevance(llm=llm).ascore(row.question, list(row.contexts))
        odd = [reply.rating for reply in llm.replies if reply.rating not in (0, 1, 2)]
        flags = [Reason.UNCLEAR_REPLY.because(f"rating {odd[0]}")] if odd else []
        return Outcome(result.value, reasons=flags)


def _made(kind: type[Any], **settings: object) -> Any:
    """A metric whose prompts reuse their JSON schema. Ragas would derive the same one for every
    request, which takes longer than the rest of its work."""
    metric = kind(**settings)
    for part in vars(metric).values():
        if hasattr(part, "output_model"):
            part.output_model = _with_cached_schema(part.output_model)
    return metric


@cache
def _with_cached_schema(model: type[BaseModel]) -> type:
    cached = staticmethod(cache(model.model_json_schema))
    return type(model.__name__, (model,), {"model_json_schema": cached, "__module__": __name__})


@cache
def _bridge() -> type[Any]:
    from ragas.embeddings.base import BaseRagasEmbedding
    from ragas.llms.base import InstructorBaseRagasLLM

    class Bridge(InstructorBaseRagasLLM, BaseRagasEmbedding):
        """Ragas's model and embedder. It keeps the replies, since the result holds no claims."""

        def __init__(
            self, judge: Judge, claims: Sequence[str] | None = None, samples: int = 1
        ) -> None:
            self.judge, self.claims, self.samples = judge, claims, samples
            self.replies: list[BaseModel] = []
            self._drawn: list[BaseModel] = []

        async def agenerate(self, prompt: str, response_model: type[BaseModel]) -> BaseModel:
            if self.claims is not None and response_model.__name__ == "StatementGeneratorOutput":
                self._drawn = [response_model(statements=self.claims)]
            elif self.samples == 1:
                self._drawn = [await self.judge.parse(prompt, response_model)]
            elif not self._drawn:
                # Ragas asks for its samples one by one. Drawn together, they need one round.
                draws = (self.judge.parse(prompt, response_model) for _ in range(self.samples))
                self._drawn = await asyncio.gather(*draws)
            self.replies.append(self._drawn.pop(0))
            return self.replies[-1]

        async def aembed_text(self, text: str, **_: object) -> list[float]:
            return await self.judge.embed(text)

        async def aembed_texts(self, texts: list[str], **_: object) -> list[list[float]]:
            return [await self.judge.embed(text) for text in texts]

        def generate(self, *_: object, **__: object) -> NoReturn:
            raise NotImplementedError("the judge is asynchronous")

        embed_text = generate

    return Bridge
