"""Braintrust's autoevals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, override

from pydantic import BaseModel, PositiveInt, ValidationError

from samejudge.core.rows import Row
from samejudge.core.scores import Metric, Reason
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed, Json
from samejudge.tools.adapter import Adapter, Outcome
from samejudge.tools.readings import read_questions, read_verdicts, vectors_for

# A neutral name: the default, like any "gpt-5", would select the Responses API.
_MODEL = "samejudge"


class _Statements(BaseModel):
    statements: list[str]


class _Verdict(BaseModel):
    statement: str
    verdict: int
    reason: str = ""


class _Verdicts(BaseModel):
    faithfulness: list[_Verdict]


class _Question(BaseModel):
    question: str
    noncommittal: int


# autoevals checks no reply, so each is checked here, by the name of the function that it forces.
_SHAPES: dict[str, type[BaseModel]] = {
    "extract_statements": _Statements,
    "judge_statements": _Verdicts,
    "generate_question": _Question,
}


@dataclass(frozen=True, kw_only=True)
class Autoevals(Adapter):
    strictness: PositiveInt = 3
    """How many questions answer relevancy generates."""

    title = "autoevals"
    api = "autoevals.ragas"
    package = "autoevals"
    tested = ">=0.6.2,<0.7"
    extra = "autoevals"
    metrics = (Metric.FAITHFULNESS, Metric.ANSWER_RELEVANCY)
    embeds = True
    labels = {"1": FOLLOWS, "0": DOES_NOT_FOLLOW}  # noqa: RUF012

    @override
    def load(self) -> None:
        import autoevals.ragas  # noqa: F401
        import openai  # noqa: F401

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        from autoevals.ragas import AnswerRelevancy

        bridge = _Bridge(row, judge)
        if metric == Metric.FAITHFULNESS:
            return await self._faithfulness(bridge)
        score = await bridge.scored(AnswerRelevancy, strictness=self.strictness)
        return read_questions(score, row, bridge.replies)

    @override
    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        return await self._faithfulness(_Bridge(row, judge, claims))

    async def _faithfulness(self, bridge: _Bridge) -> Outcome:
        from autoevals.ragas import Faithfulness

        try:
            score = await bridge.scored(Faithfulness)
        except ZeroDivisionError:  # no verdicts
            score = math.nan
        split, judged = bridge.replies
        return read_verdicts(self, score, split.statements, judged.faithfulness)


@dataclass
class _Bridge:
    """The client that autoevals gets. Without one it would call Braintrust's gateway."""

    row: Row
    judge: Judge
    claims: Sequence[str] | None = None
    replies: list[Any] = field(default_factory=list)
    vectors: dict[str, list[float]] = field(default_factory=dict)

    async def scored(self, kind: type[Any], **settings: object) -> float:
        from autoevals.oai import LLMClient

        absent = SimpleNamespace(create=None)
        sdk = SimpleNamespace(
            chat=SimpleNamespace(completions=SimpleNamespace(create=self._complete)),
            embeddings=SimpleNamespace(create=self._embed),
            responses=absent,
            moderations=absent,
        )
        # Giving `complete` keeps Braintrust's tracing, where installed, from wrapping the client.
        client = LLMClient(sdk, complete=self._complete, is_async=True)
        _forget_embeddings(client)
        try:
            result = await kind(model=_MODEL, client=client, **settings).eval_async(
                input=self.row.question, output=self.row.answer, context=list(self.row.contexts)
            )
        finally:
            _forget_embeddings(client)
        return float(result.score)

    async def _complete(
        self, messages: list[dict[str, str]], tools: list[Json], **_: object
    ) -> Json:
        """Answer a forced function call, asked as JSON with the function's parameters as schema."""
        function = tools[0]["function"]
        shape, schema = _SHAPES[function["name"]], function["parameters"]
        if shape is _Statements and self.claims is not None:
            fields: Json = {"statements": self.claims}
        else:
            fields = await self.judge.json(messages, schema | {"required": [*schema["properties"]]})
        try:
            self.replies.append(reply := shape.model_validate(fields))
        except ValidationError:
            raise CallFailed(
                Reason.BAD_REPLY.because(f"it fits no {function['name']} call")
            ) from None
        if shape is _Question:
            # Fetched now, since a failure between autoevals' two embeddings strands a coroutine.
            self.vectors |= await vectors_for(self.judge, self.row.question or "", [reply])
        call = {"function": {"arguments": reply.model_dump_json()}}
        return {"choices": [{"message": {"tool_calls": [call]}}]}

    async def _embed(self, input: str, **_: object) -> Json:
        return {"data": [{"embedding": self.vectors[input]}]}


def _forget_embeddings(client: object) -> None:
    """autoevals keeps them for ever under the client's id, which a later client can inherit."""
    from autoevals.string import EmbeddingSimilarity

    with EmbeddingSimilarity._CACHE_LOCK:
        for key in [key for key in EmbeddingSimilarity._CACHE if id(client) in key]:
            del EmbeddingSimilarity._CACHE[key]
