"""DeepEval."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn, Self, override

from pydantic import BaseModel, PositiveInt

from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Metric, Reason
from samejudge.core.verdicts import FOLLOWS, Predicate, Verdict
from samejudge.judge.cell import Judge
from samejudge.judge.messages import Json
from samejudge.tools.adapter import Adapter, Outcome, counted

# The closing reason costs a call and moves no score. Without eval_mode, an environment variable
# could hand the verdicts to another model.
_SETTINGS = {"include_reason": False, "eval_mode": "llm"}


@dataclass(frozen=True, kw_only=True)
class DeepEval(Adapter):
    penalize_ambiguous_claims: bool = False
    truths_extraction_limit: PositiveInt | None = None

    title = "DeepEval"
    api = "deepeval.metrics"
    package = "deepeval"
    tested = ">=4.3.1,<4.4"
    imports_late = False
    summarises_passages = True
    labels = {  # noqa: RUF012
        "yes": FOLLOWS,
        "borderline": (Verdict.UNSUPPORTED,),
        "no": (Verdict.CONTRADICTED,),
    }

    @property
    @override
    def predicate(self) -> Predicate:
        return Predicate.ENTAILED if self.penalize_ambiguous_claims else Predicate.UNCONTRADICTED

    @override
    def load(self) -> None:
        # One of its modules draws a SyntaxWarning whenever it is compiled.
        warnings.filterwarnings("ignore", "'return' in a 'finally' block", SyntaxWarning)
        import deepeval.metrics  # noqa: F401

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        from deepeval.metrics import AnswerRelevancyMetric, ContextualRelevancyMetric

        match metric:
            case Metric.FAITHFULNESS:
                return await self._faithfulness(row, judge)
            case Metric.ANSWER_RELEVANCY:
                done = await _measured(AnswerRelevancyMetric, row, _bridge()(judge))
                texts = done.statements
                claims = [_statement(*pair) for pair in _paired(texts, done.verdicts)]
                return counted(done.score, texts, claims)
            case Metric.CONTEXT_RELEVANCY:
                done = await _measured(ContextualRelevancyMetric, row, _bridge()(judge))
                claims = [
                    _statement(verdict.statement, verdict)
                    for passage in done.verdicts_list
                    for verdict in passage.verdicts
                ]
                return counted(done.score, [claim.text for claim in claims], claims)

    @override
    async def score_on_passages(self, row: Row, judge: Judge) -> Outcome:
        return await self._faithfulness(row, judge, truths=row.contexts)

    @override
    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        return await self._faithfulness(row, judge, truths=row.contexts, claims=claims)

    async def _faithfulness(self, row: Row, judge: Judge, **given: Sequence[str]) -> Outcome:
        from deepeval.metrics import FaithfulnessMetric

        done = await _measured(
            FaithfulnessMetric,
            row,
            _bridge()(judge, given),
            penalize_ambiguous_claims=self.penalize_ambiguous_claims,
            truths_extraction_limit=self.truths_extraction_limit,
        )
        claims = [
            self.claim(text, str(verdict.verdict), verdict.reason or "")
            for text, verdict in _paired(done.claims, done.verdicts)
        ]
        lost = not done.truths and any(map(str.strip, row.contexts))
        flags = [Reason.NO_CONTEXT.because("DeepEval extracted no truths")] if lost else []
        return counted(done.score, done.claims, claims, *flags)


async def _measured(kind: type[Any], row: Row, model: object, **settings: object) -> Any:
    """A metric that has measured the row. It stores results on itself, so none is shared."""
    from deepeval.test_case import LLMTestCase

    case = LLMTestCase(
        input=row.question, actual_output=row.answer, retrieval_context=list(row.contexts)
    )
    case.multimodal = False  # text that looks like DeepEval's image marker is still text
    metric = kind(model=model, **_SETTINGS, **settings)
    await metric.a_measure(case, _show_indicator=False)
    return metric


def _paired(texts: list[str], verdicts: list[Any]) -> list[tuple[str, Any]]:
    """Verdicts carry no text and match by position. Surplus ones keep their count."""
    return list(zip([*texts, *[""] * len(verdicts)], verdicts, strict=False))


def _statement(text: str, verdict: Any) -> Claim:
    return Claim(text=text, label=str(verdict.verdict), reason=verdict.reason or "")


def _spelled_as_deepeval(reply: Json) -> Json:
    """Read "Yes" and "idk" as DeepEval does. It would drop an unknown word; here that fails."""
    from deepeval.metrics.base_metric import YES_NO_BORDERLINE
    from deepeval.metrics.utils.qag import normalize_qag_verdict

    match reply:
        case {"verdicts": list(verdicts)}:
            for item in verdicts:
                match item:
                    case {"verdict": str(word)}:
                        item["verdict"] = normalize_qag_verdict(word, YES_NO_BORDERLINE) or word
    return reply


@cache
def _bridge() -> type[Any]:
    from deepeval.models import DeepEvalBaseLLM

    class Bridge(DeepEvalBaseLLM):
        """DeepEval's model. It answers the extraction of `given` truths or claims by itself."""

        def __init__(self, judge: Judge, given: dict[str, Sequence[str]] | None = None) -> None:
            self.judge, self.given = judge, given or {}
            super().__init__("samejudge")

        async def a_generate_with_schema(self, prompt: str, schema: type[BaseModel]) -> BaseModel:
            if (field := schema.__name__.lower()) in self.given:
                return schema(**{field: self.given[field]})
            return await self.judge.parse(prompt, schema, _spelled_as_deepeval)

        def load_model(self) -> Self:
            return self

        def get_model_name(self) -> str:
            return "samejudge"

        def generate(self, *_: object, **__: object) -> NoReturn:
            raise NotImplementedError("the judge is asynchronous and needs a schema")

        a_generate = generate

    return Bridge
