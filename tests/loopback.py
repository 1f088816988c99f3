"""A scripted judge behind an OpenAI-compatible server on loopback. It proves plumbing only.

The script applies one rule to every tool's prompt. A claim is a sentence. It is supported when
the evidence holds it, contradicted when the evidence holds it with other digits, and otherwise
unsupported.
"""

import ast
import asyncio
import hashlib
import json
import re
import threading
from dataclasses import dataclass

from aiohttp import web


def sentences(text):
    found = re.findall(r"(?:[^.!?。]|\.(?=\S))+[.!?。]*", text)
    return [s.strip() for s in found if s.strip() and "does not say" not in s]


def verdict(claim, evidence):
    if claim in evidence:
        return "supported"
    undigited = re.sub(r"\d+", "#", claim) in re.sub(r"\d+", "#", evidence)
    return "contradicted" if undigited else "unsupported"


def vector(text):
    counts = [0.0] * 16
    for word in text.lower().split():
        counts[hashlib.sha256(word.encode()).digest()[0] % 16] += 1
    return counts


def between(text, start, end):
    return text.rpartition(start)[2].rpartition(end)[0].strip()


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def kind(self):
        """Which prompt this is: its schema's name, or a name for LlamaIndex's free text."""
        if "input" in self.body:
            return "embedding"
        prompt = self.prompt
        if '{"ready": true}' in prompt:
            return "Ready"
        if schema := self.body.get("response_format", {}).get("json_schema"):
            if schema["name"] == "Reply" and "Your actual task:" in prompt:
                return schema["schema"].get("title", "GeneratedQuestion")  # autoevals
            relevancy = "AnswerRelevancyVerdict" in json.dumps(schema)
            return "RelevancyVerdicts" if relevancy else schema["name"]
        if "the Relevance score is" in prompt:
            return "Rating"
        if "[RESULT]" in prompt or "existing evaluation score" in prompt:
            return "Rubric"
        return "YesNo" if "YES" in prompt else "Other"


def scripted(call):
    """The reply to a call: an object for a schema, else text."""
    prompt = call.prompt
    match call.kind:
        case "StatementGeneratorOutput":
            return {"statements": sentences(_ragas_input(prompt)["answer"])}
        case "NLIStatementOutput":
            given = _ragas_input(prompt)
            return {
                "statements": [
                    {
                        "statement": claim,
                        "reason": "By rule.",
                        "verdict": int(verdict(claim, given["context"]) == "supported"),
                    }
                    for claim in given["statements"]
                ]
            }
        case "AnswerRelevanceOutput" | "ResponseRelevanceOutput":
            answer = _ragas_input(prompt)["response"]
            return {
                "question": f"Is it so that {answer}",
                "noncommittal": int(not sentences(answer)),
            }
        case "ContextRelevanceOutput":
            return {"rating": 2 if "ferry" in _ragas_input(prompt)["context"] else 0}
        case "Truths":
            return {"truths": sentences(between(prompt, "Text:\n", "JSON:"))}
        case "Claims":
            return {"claims": sentences(between(prompt, "AI Output:\n", "JSON:"))}
        case "Statements":
            return {"statements": sentences(between(prompt, "Text:\n", "JSON:"))}
        case "Verdicts":
            evidence = between(prompt, "Retrieval Contexts:\n", "Claims:")
            words = {"supported": "yes", "unsupported": "borderline", "contradicted": "no"}
            claims = ast.literal_eval(between(prompt, "Claims:\n", "JSON:"))
            return {"verdicts": [{"verdict": words[verdict(c, evidence)]} for c in claims]}
        case "RelevancyVerdicts":
            listed = ast.literal_eval(between(prompt, "Statements:\n", "JSON:"))
            return {"verdicts": [{"verdict": "no" if "free" in s else "yes"} for s in listed]}
        case "ContextualRelevancyVerdicts":
            listed = sentences(between(prompt, "Context:\n", "JSON:"))
            return {
                "verdicts": [
                    {"statement": s, "verdict": "no" if "free" in s else "yes"} for s in listed
                ]
            }
        case "YesNo":
            claims = sentences(between(prompt, "Information: ", "\nContext: "))
            evidence = between(prompt, "\nContext: ", "Answer:")
            passes = claims and all(verdict(c, evidence) == "supported" for c in claims)
            return "YES" if passes else "NO"
        case "Rubric":
            return f"On topic. [RESULT] {1 if 'free' in prompt else 2}"
        case "Rating":
            return "2" if "ferry" in prompt.rpartition("### Context:")[2] else "0"
        case "ExtractedStatements":
            return {"statements": sentences(between(prompt, "\nanswer: ", "\nstatements:"))}
        case "StatementFaithfulness":
            evidence = between(prompt, "\ncontext: ", "\nstatements:")
            claims = ast.literal_eval(between(prompt, "\nstatements: ", "\nanswer:") or "[]")
            passes = [int(verdict(claim, evidence) == "supported") for claim in claims]
            return {
                "faithfulness": [
                    {"statement": claim, "verdict": passed, "reason": "By rule."}
                    for claim, passed in zip(claims, passes, strict=True)
                ]
            }
        case "GeneratedQuestion":
            answer = between(prompt, "\nanswer: ", "\ncontext:")
            return {
                "question": f"When does it say {answer}",
                "noncommittal": int(not sentences(answer)),
            }
        case "Groundedness":
            evidence = between(prompt, "\nCONTEXT: ", "\nRESPONSE: ")
            claims = sentences(between(prompt, "\nRESPONSE: ", "# Tasks"))
            passes = all(verdict(claim, evidence) == "supported" for claim in claims)
            rating = 3 if not claims else 5 if passes else 2
            return {"reason": "By rule.", "score": rating, "status": "completed"}
        case "AnswerClaims":
            return {"claims": [{"source": s, "claim": s} for s in sentences(_data(call, "answer"))]}
        case "ClaimVerdicts":
            passages = _data(call, "passages")
            claims = _data(call, "claims").items()
            return {"verdicts": [_four_way(int(n), claim, passages) for n, claim in claims]}
        case "Relevancy":
            rating = "fully" if sentences(_data(call, "answer")) else "declined"
            return {"reason": "By rule.", "rating": rating}
    return {"ready": True}


def _ragas_input(prompt):
    return json.loads(between(prompt, "\ninput: ", "Output:"))


def _data(call, field):
    return json.loads(call.prompt)[field]


def _four_way(number, claim, passages):
    said = verdict(claim, " ".join(passages))
    sources = (s for passage in passages for s in sentences(passage))
    return {
        "claim": number,
        "quotation": next((s for s in sources if verdict(claim, s) == said != "unsupported"), ""),
        "reason": "By rule.",
        "verdict": said,
        "kind": {"contradicted": "number", "unsupported": "unstated detail"}.get(said),
    }


def completion(call, reply, finish="stop", **fields):
    text = reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
    size = sum(len(message["content"]) for message in call.body["messages"])
    return {
        "model": call.body["model"],
        "choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}],
        "usage": {"prompt_tokens": size // 3, "completion_tokens": len(text) // 3 + 1},
    } | fields


def respond(call, reply, finish="stop", **fields):
    return web.json_response(completion(call, reply, finish, **fields))


def error(status, headers=None, **fields):
    return web.json_response({"error": fields}, status=status, headers=headers)


DROP, HANG = object(), object()


class Loopback:
    """Set `override` to a function of a Call. It returns None to leave the call to the script, or
    a reply, a response, DROP or HANG."""

    def __init__(self):
        self.calls = []
        self.override = lambda call: None
        self.latency = 0
        self.models = []
        self.in_flight = self.peak = 0
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._runner = self._wait(self._start())
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    @property
    def chats(self):
        """The chat calls, without the check before a run."""
        return [call for call in self.calls if call.kind not in ("embedding", "Ready")]

    def close(self):
        if self._loop.is_running():
            self._wait(self._runner.cleanup())
            self._loop.call_soon_threadsafe(self._loop.stop)

    def _wait(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=10**8)
        app.router.add_route("*", "/{path:.*}", self._handle)
        runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        return runner

    async def _handle(self, request):
        if request.method == "GET":
            return web.json_response({"data": self.models})
        call = Call(request.path_qs, dict(request.headers), await request.json())
        self.calls.append(call)
        self.in_flight += 1
        self.peak = max(self.peak, self.in_flight)
        try:
            await asyncio.sleep(self.latency)
            reply = self.override(call)
            if reply is HANG:
                await asyncio.sleep(60)
        finally:
            self.in_flight -= 1
        if reply is DROP:
            request.transport.abort()
            return web.Response()
        if isinstance(reply, web.Response):
            return reply
        if call.kind == "embedding":
            texts = call.body["input"]
            texts = [texts] if isinstance(texts, str) else texts
            return web.json_response({"data": [{"embedding": vector(text)} for text in texts]})
        return respond(call, scripted(call) if reply is None else reply)
