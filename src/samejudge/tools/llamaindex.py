"""LlamaIndex's evaluators."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn, override

from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Metric, Reason
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS
from samejudge.judge.cell import Judge
from samejudge.judge.messages import CallFailed
from samejudge.tools.adapter import Adapter, Outcome, all_or_none

_OPENING = re.compile(r"\W*(?:answer\W*)?(yes|no)\b", re.IGNORECASE)
_CAPITALS = re.compile(r"\b(?:YES|NO)\b")
# The form that the rubric prompts ask for. Left to itself, the embedded judge writes "[Yes] 2".
_RUBRIC = r'root ::= [^\[]{1,900} "[RESULT] " [0-9] ("." [0-9])?'
# Declared when the window is unknown, so that passages go whole. The library would assume 3,900.
_NO_WINDOW = 100_000_000


@dataclass(frozen=True, kw_only=True)
class LlamaIndex(Adapter):
    relevancy_evaluator: bool = False
    """Score answer relevancy with RelevancyEvaluator, which in fact checks groundedness."""

    title = "LlamaIndex"
    api = "llama_index.core.evaluation"
    package = "llama-index-core"
    tested = ">=0.14.26,<0.15"
    whole_answer = True
    labels = {"YES": FOLLOWS, "NO": DOES_NOT_FOLLOW}  # noqa: RUF012

    @override
    def load(self) -> None:
        import llama_index.core.evaluation  # noqa: F401
        from llama_index.core.llms.utils import resolve_llm
        from llama_index.core.utils import get_tokenizer

        # The first row would otherwise stall every other for a second.
        resolve_llm(_bridge()(judge=None))
        get_tokenizer()
        _load_stopwords()

    @override
    async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
        from llama_index.core import evaluation

        match metric:
            case Metric.FAITHFULNESS:
                return await self._yes_or_no(
                    evaluation.FaithfulnessEvaluator, row, row.answer, judge
                )
            case Metric.ANSWER_RELEVANCY if self.relevancy_evaluator:
                return await self._yes_or_no(evaluation.RelevancyEvaluator, row, row.answer, judge)
            case Metric.ANSWER_RELEVANCY:
                return await _rated(evaluation.AnswerRelevancyEvaluator, row, judge)
            case Metric.CONTEXT_RELEVANCY:
                return await _rated(evaluation.ContextRelevancyEvaluator, row, judge)

    @override
    async def score_claims(self, row: Row, claims: Sequence[str], judge: Judge) -> Outcome:
        from llama_index.core.evaluation import FaithfulnessEvaluator

        return await all_or_none(
            self._yes_or_no(FaithfulnessEvaluator, row, claim, judge) for claim in claims
        )

    async def _yes_or_no(self, kind: type[Any], row: Row, text: str, judge: Judge) -> Outcome:
        result = await _evaluated(kind, row, text, judge)
        label = "YES" if result.passing else "NO"
        claims = [self.claim(text, label, result.feedback)]
        if not any(map(str.strip, row.contexts)):
            return Outcome(result.score, claims, [Reason.NO_CONTEXT])
        # The tool passes any reply that contains "yes", such as "NO. Yesterday...".
        opening = _OPENING.match(result.feedback)
        said = {opening[1].upper()} if opening else set(_CAPITALS.findall(result.feedback))
        if said == {label}:
            return Outcome(result.score, claims)
        # The native score stays the tool's. No recount may rest on its guess.
        guessed = [replace(claims[0], verdicts=())]
        return Outcome(result.score, guessed, [Reason.UNCLEAR_REPLY.because(f"read as {label}")])


async def _rated(kind: type[Any], row: Row, judge: Judge) -> Outcome:
    result = await _evaluated(kind, row, row.answer, judge, _RUBRIC)
    if result.score is not None:
        return Outcome(result.score, [Claim(text="", reason=result.feedback)])
    if not judge.tokens:
        return Outcome(None, reasons=[Reason.NO_CONTEXT])
    raise CallFailed(Reason.BAD_REPLY.because("LlamaIndex found no [RESULT] and number in it"))


async def _evaluated(
    kind: type[Any], row: Row, response: str, judge: Judge, grammar: str | None = None
) -> Any:
    evaluator = kind(llm=_bridge()(judge=judge, grammar=grammar))
    return await evaluator.aevaluate(query=row.question, response=response, contexts=row.contexts)


@cache
def _load_stopwords() -> None:
    """Load the sentence splitter's data from a copy. NLTK refuses the hard links that uv makes."""
    from llama_index.core import utils

    bundled = Path(utils.__file__).parent / "_static/nltk_cache"
    english = bundled / "corpora/stopwords/english"
    if "NLTK_DATA" in os.environ or not english.exists() or english.stat().st_nlink == 1:
        return
    with TemporaryDirectory() as copy:
        shutil.copytree(bundled, copy, dirs_exist_ok=True)
        os.environ["NLTK_DATA"] = copy
        try:
            _ = utils.globals_helper.stopwords
        finally:
            del os.environ["NLTK_DATA"]


@cache
def _bridge() -> type[Any]:
    from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata

    class Bridge(CustomLLM):
        judge: Any
        grammar: str | None = None

        @property
        def metadata(self) -> Any:
            # A neutral name: "llama3:8b" would select a template that omits answer and context.
            return LLMMetadata(
                model_name="samejudge",
                context_window=self.judge.pin.window or _NO_WINDOW,
                num_output=self.judge.pin.max_tokens,
            )

        async def acomplete(self, prompt: str, formatted: bool = False, **_: object) -> Any:
            return CompletionResponse(text=await self.judge.text(prompt, self.grammar))

        def complete(self, *_: object, **__: object) -> NoReturn:
            raise NotImplementedError("the judge is asynchronous")

        stream_complete = complete

    return Bridge
