"""Each tool, called directly through its own OpenAI client, sends the same prompts and gives the
same score as it does through samejudge."""

import asyncio
import json
from collections import Counter

import openai
import pytest
from extras import installed
from ferry import CLEAN, INVENTED, MIXED, row
from loopback import Call, respond, scripted

from samejudge.tools.registry import BUILT_IN, adapters_for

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


async def ragas_legacy_directly(client, case, metric):
    import ragas
    from langchain_openai import ChatOpenAI, OpenAIEmbeddings
    from ragas.llms import LangchainLLMWrapper

    kind = {
        "faithfulness": "Faithfulness",
        "answer_relevancy": "AnswerRelevancy",
        "context_relevancy": "ContextRelevance",
    }[metric]
    address = {"base_url": str(client.base_url), "api_key": "none"}
    sample = ragas.SingleTurnSample(
        user_input=case["question"], response=case["answer"], retrieved_contexts=case["contexts"]
    )
    result = await ragas.aevaluate(
        ragas.EvaluationDataset([sample]),
        [getattr(ragas.metrics, kind)()],
        llm=LangchainLLMWrapper(ChatOpenAI(model="scripted", **address), bypass_n=True),
        embeddings=OpenAIEmbeddings(model="counts", check_embedding_ctx_length=False, **address),
        raise_exceptions=True,
        show_progress=False,
    )
    (score,) = result.scores[0].values()
    return score


async def autoevals_directly(client, case, metric):
    from autoevals.ragas import AnswerRelevancy, Faithfulness

    scorer = Faithfulness if metric == "faithfulness" else AnswerRelevancy
    result = await scorer(model="scripted", client=client).eval_async(
        input=case["question"], output=case["answer"], context=case["contexts"]
    )
    return result.score


async def azure_directly(client, case, metric):
    from azure.ai.evaluation import GroundednessEvaluator

    address = {"base_url": str(client.base_url), "api_key": "none"}
    result = await asyncio.to_thread(
        GroundednessEvaluator({"type": "openai", "model": "scripted", **address}),
        query=case["question"],
        response=case["answer"],
        context="\n\n".join(case["contexts"]),
    )
    return (result["groundedness"] - 1) / 4


CASES = [
    installed(tool.name, metric.value)
    for tool in adapters_for(BUILT_IN)
    if tool.asks_judge
    for metric in tool.metrics
]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("tool", "metric"), CASES)
def test_score_and_prompts_equal_the_tool_called_directly(scored, server, tool, metric):
    # Above temperature 0 no two requests are merged, so even their number must match.
    settings = {"temperature": 0.5, "context_window": WINDOW, "max_tokens": MAX_TOKENS}
    run = scored(ROWS, tools=tool, metrics=metric, native_only=True, **settings)
    ours = Counter(call.prompt for call in server.chats)
    replies = {call.prompt: scripted(call) for call in server.chats}
    theirs = Counter()
    system = {call.prompt: call.body["messages"][:-1] for call in server.chats}

    def same_reply(call: Call):
        if call.kind == "embedding":
            return None
        theirs[call.prompt] += 1
        if system[call.prompt]:
            assert call.body["messages"][:-1] == system[call.prompt]
        reply = replies[call.prompt]
        text = reply if isinstance(reply, str) else json.dumps(reply)
        if forced := call.body.get("tool_choice"):
            called = {"function": {**forced["function"], "arguments": text}, "type": "function"}
            return respond(call, "", choices=[{"message": {"tool_calls": [called]}}])
        return text

    async def directly():
        async with openai.AsyncOpenAI(base_url=server.url, api_key="none", max_retries=0) as client:
            call = globals()[f"{tool.replace('-', '_')}_directly"]
            return [await call(client, case, metric) for case in ROWS]

    server.override = same_reply
    scores = asyncio.run(directly())

    assert theirs == ours
    assert list(run.scores.score) == pytest.approx(scores, abs=1e-11)
    assert len(set(scores)) > 1
