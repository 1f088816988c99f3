"""Faithfulness and answer relevancy in the three tools, without samejudge.

python baselines.py runners|script DATA URL SLOTS
"""

import asyncio
import json
import os
import sys
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

os.environ.update(
    RAGAS_DO_NOT_TRACK="true", DEEPEVAL_TELEMETRY_OPT_OUT="1", DEEPEVAL_DISABLE_TIMEOUTS="1"
)

import deepeval
from deepeval.metrics import AnswerRelevancyMetric, FaithfulnessMetric
from deepeval.test_case import LLMTestCase
from llama_index.core import evaluation
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from openai import AsyncOpenAI

type Row = dict[str, Any]
type Ask = Callable[[str], Awaitable[str]]
MODEL = "judge"


def asker(client: AsyncOpenAI) -> Ask:
    async def ask(prompt: str) -> str:
        messages = [{"role": "user", "content": prompt}]
        reply = await client.chat.completions.create(model=MODEL, messages=messages, temperature=0)
        return reply.choices[0].message.content

    return ask


def llamaindex_evaluators(ask: Ask) -> dict[str, Any]:
    class Llm(CustomLLM):
        @property
        def metadata(self) -> LLMMetadata:
            return LLMMetadata(context_window=128_000)

        async def acomplete(self, prompt: str, **_: object) -> CompletionResponse:
            return CompletionResponse(text=await ask(prompt))

        def complete(self, *_: object, **__: object) -> None:
            raise NotImplementedError

        stream_complete = complete

    return {
        "faithfulness": evaluation.FaithfulnessEvaluator(llm=Llm()),
        "relevancy": evaluation.AnswerRelevancyEvaluator(llm=Llm()),
    }


def test_case(row: Row) -> LLMTestCase:
    return LLMTestCase(
        input=row["question"], actual_output=row["answer"], retrieval_context=row["contexts"]
    )


def runners(rows: list[Row], url: str, _slots: int) -> list[float]:
    """Each tool's own runner with its default settings, one after another."""
    import ragas
    from deepeval.models import LocalModel
    from langchain_openai import ChatOpenAI, OpenAIEmbeddings
    from ragas.metrics import AnswerRelevancy, Faithfulness

    questions, answers, contexts = (
        [row[name] for row in rows] for name in ("question", "answer", "contexts")
    )
    evaluators = llamaindex_evaluators(asker(AsyncOpenAI(base_url=url, api_key="none")))
    batch = evaluation.BatchEvalRunner(evaluators).aevaluate_response_strs(
        queries=questions, response_strs=answers, contexts_list=contexts
    )
    scores = [each.score for results in asyncio.run(batch).values() for each in results]

    model = LocalModel(model=MODEL, base_url=url, api_key="none")
    metrics = [FaithfulnessMetric(model=model), AnswerRelevancyMetric(model=model)]
    tested = deepeval.evaluate([test_case(row) for row in rows], metrics)
    scores += [data.score for result in tested.test_results for data in result.metrics_data]

    samples = [
        {"user_input": question, "response": answer, "retrieved_contexts": passages}
        for question, answer, passages in zip(questions, answers, contexts, strict=True)
    ]
    result = ragas.evaluate(
        ragas.EvaluationDataset.from_list(samples),
        [Faithfulness(), AnswerRelevancy()],
        llm=ChatOpenAI(model=MODEL, base_url=url, api_key="none"),
        embeddings=OpenAIEmbeddings(base_url=url, api_key="none", check_embedding_ctx_length=False),
    )
    return scores + [score for row in result.scores for score in row.values()]


async def _script(rows: list[Row], url: str, slots: int) -> list[float]:
    from deepeval.models import DeepEvalBaseLLM
    from ragas.embeddings import OpenAIEmbeddings
    from ragas.llms import llm_factory
    from ragas.metrics.collections import AnswerRelevancy, Faithfulness

    client = AsyncOpenAI(base_url=url, api_key="none")
    ask = asker(client)

    class Model(DeepEvalBaseLLM):
        async def a_generate(self, prompt: str, schema: Any) -> Any:
            return schema.model_validate_json(await ask(prompt))

        def get_model_name(self) -> str:
            return MODEL

        load_model = generate = get_model_name

    llm, model = llm_factory(MODEL, client=client), Model()
    faithfulness = Faithfulness(llm=llm)
    relevancy = AnswerRelevancy(llm=llm, embeddings=OpenAIEmbeddings(client=client))
    evaluators = llamaindex_evaluators(ask).values()
    window = asyncio.Semaphore(slots)

    async def score(row: Row) -> list[float]:
        question, answer, contexts = row["question"], row["answer"], row["contexts"]
        async with window:
            results = await asyncio.gather(
                faithfulness.ascore(question, answer, contexts),
                relevancy.ascore(question, answer),
                *(each.aevaluate(question, answer, contexts) for each in evaluators),
                *(
                    kind(model=model, include_reason=False).a_measure(test_case(row), False)
                    for kind in (FaithfulnessMetric, AnswerRelevancyMetric)
                ),
            )
        return [
            results[0].value,
            results[1].value,
            results[2].score,
            results[3].score,
            *results[4:],
        ]

    return [each for scores in await asyncio.gather(*map(score, rows)) for each in scores]


def script(rows: list[Row], url: str, slots: int) -> list[float]:
    """One shared client, every metric of a row at once, and no closing reasons."""
    return asyncio.run(_script(rows, url, slots))


if __name__ == "__main__":
    name, data, address, slot_count = sys.argv[1:]
    given = [json.loads(line) for line in Path(data).read_text().splitlines()]
    found = {"runners": runners, "script": script}[name](given, address, int(slot_count))
    if sum(score is not None and 0 <= score <= 1.001 for score in found) != 6 * len(given):
        sys.exit("The baseline left cells without a score.")
