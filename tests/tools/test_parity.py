"""Each tool, called directly through its own OpenAI client, sends the same prompts and gives the
same score as it does through samejudge."""

import asyncio
import json
from collections import Counter

import openai
import pytest
from ferry import CLEAN, INVENTED, MIXED, TOOLS, row
from loopback import Call, scripted

METRICS = ["faithfulness", "answer_relevancy", "context_relevancy"]
LONG = row("long", "Gate 7 is shut.", [" ".join(f"Gate {n} is shut." for n in range(700))])
ROWS = [CLEAN, MIXED, INVENTED, LONG]
WINDOW, MAX_TOKENS = 3000, 500


async def ragas_directly(client, case, metric):
    from ragas.embeddings import OpenAIEmbeddings
    from ragas.llms import llm_factory
    from ragas.metrics.collections import AnswerRelevancy, ContextRelevance, Faithfulness

    llm = llm_factory("scripted", client=client)
    question, answer, contexts = case["question"], case["answer"], case["contexts"]
    match metric:
        case "faithfulness":
            result = await Faithfulness(llm=llm).ascore(question, answer, contexts)
        case "answer_relevancy":
            embeddings = OpenAIEmbeddings(client=client, model="counts")
            result = await AnswerRelevancy(llm=llm, embeddings=embeddings).ascore(question, answer)
        case _:
            result = await ContextRelevance(llm=llm).ascore(question, contexts)
    return result.value


async def deepeval_directly(client, case, metric):
    from deepeval import metrics
    from deepeval.models import LocalModel
    from deepeval.test_case import LLMTestCase

    kind = {
        "faithfulness": metrics.FaithfulnessMetric,
        "answer_relevancy": metrics.AnswerRelevancyMetric,
        "context_relevancy": metrics.ContextualRelevancyMetric,
    }[metric]
    model = LocalModel(model="scripted", base_url=str(client.base_url), api_key="none")
    test_case = LLMTestCase(
        input=case["question"], actual_output=case["answer"], retrieval_context=case["contexts"]
    )
    return await kind(model=model, include_reason=False).a_measure(test_case, _show_indicator=False)


async def llamaindex_directly(client, case, metric):
    from llama_index.core import evaluation
    from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata

    class Plain(CustomLLM):
        """llama-index-core brings no OpenAI client of its own."""

        @property
        def metadata(self):
            return LLMMetadata(context_window=WINDOW, num_output=MAX_TOKENS)

        def complete(self, prompt, **_):
            with openai.OpenAI(base_url=client.base_url, api_key="none") as blocking:
                messages = [{"role": "user", "content": prompt}]
                reply = blocking.chat.completions.create(model="scripted", messages=messages)
            return CompletionResponse(text=reply.choices[0].message.content)

        stream_complete = complete

    kind = {
        "faithfulness": evaluation.FaithfulnessEvaluator,
        "answer_relevancy": evaluation.AnswerRelevancyEvaluator,
        "context_relevancy": evaluation.ContextRelevancyEvaluator,
    }[metric]
    result = await kind(llm=Plain()).aevaluate(case["question"], case["answer"], case["contexts"])
    return result.score


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("tool", TOOLS)
def test_score_and_prompts_equal_the_tool_called_directly(scored, server, tool, metric):
    # Above temperature 0 no two requests are merged, so even their number must match.
    settings = {"temperature": 0.5, "context_window": WINDOW, "max_tokens": MAX_TOKENS}
    run = scored(ROWS, tools=tool, metrics=metric, native_only=True, **settings)
    ours = Counter(call.prompt for call in server.chats)
    replies = {call.prompt: scripted(call) for call in server.chats}
    theirs = Counter()

    def same_reply(call: Call):
        if call.kind == "embedding":
            return None
        theirs[call.prompt] += 1
        reply = replies[call.prompt]
        return reply if isinstance(reply, str) else json.dumps(reply)

    async def directly():
        async with openai.AsyncOpenAI(base_url=server.url, api_key="none", max_retries=0) as client:
            return [await globals()[f"{tool}_directly"](client, case, metric) for case in ROWS]

    server.override = same_reply
    scores = asyncio.run(directly())

    assert theirs == ours
    assert list(run.scores.score) == pytest.approx(scores, abs=1e-11)
    assert len(set(scores)) > 1
