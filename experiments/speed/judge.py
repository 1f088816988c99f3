"""A loopback judge with set latency and slots. It gives well-formed replies and judges nothing.

Each reply holds a digest of its prompt, so distinct rows stay distinct at every stage.
"""

import asyncio
import json
import sys
import zlib
from typing import Any

from aiohttp import web

CLAIMS = 3


def reply_to(prompt: str) -> str:
    """One object with the keys that this prompt's tool looks for, or free text."""
    if "[RESULT]" in prompt:
        return "The response is on topic. [RESULT] 2"
    if "YES or NO" in prompt:
        return "YES"
    mark = zlib.crc32(prompt.encode())
    texts = [f"Ferry {mark} stops at pier {n} on weekdays." for n in range(CLAIMS)]
    fields: dict[str, Any] = {
        "statements": texts,
        "truths": texts,
        "claims": texts,
        "verdicts": [{"verdict": "no" if (mark + n) % 7 == 0 else "yes"} for n in range(CLAIMS)],
        "question": f"Where does ferry {mark} stop?",
        "noncommittal": 0,
        "reason": "It follows.",
        "rating": "fully",
    }
    if "StatementFaithfulnessAnswer" in prompt:
        fields["statements"] = [
            {"statement": text, "reason": "It follows.", "verdict": int((mark + n) % 5 > 0)}
            for n, text in enumerate(texts)
        ]
    elif prompt.startswith("Split an answer"):
        fields["claims"] = [{"source": "Ferry", "claim": text} for text in texts]
    elif prompt.startswith("Judge each claim"):
        fields["verdicts"] = [
            {"claim": n + 1, "quotation": "Ferry", "verdict": "supported"} for n in range(CLAIMS)
        ]
    return json.dumps(fields)


def application(latency: float, slot_count: int) -> web.Application:
    slots, calls = asyncio.Semaphore(slot_count), 0

    async def chat(request: web.Request) -> web.Response:
        nonlocal calls
        body = await request.json()
        calls += 1
        async with slots:
            await asyncio.sleep(latency)
        text = reply_to("\n".join(str(message["content"]) for message in body["messages"]))
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 800, "completion_tokens": 50, "total_tokens": 850}
        choices = [choice | {"index": n} for n in range(body.get("n") or 1)]
        return web.json_response({"model": body["model"], "choices": choices, "usage": usage})

    async def embeddings(request: web.Request) -> web.Response:
        given = (await request.json())["input"]
        texts = [given] if isinstance(given, str) else given
        vectors = [[1.0, zlib.crc32(str(text).encode()) % 100 / 100] for text in texts]
        data = [{"embedding": vector, "index": n} for n, vector in enumerate(vectors)]
        return web.json_response({"data": data})

    async def count(_: web.Request) -> web.Response:
        return web.json_response(calls)

    app = web.Application()
    app.router.add_post("/v1/chat/completions", chat)
    app.router.add_post("/v1/embeddings", embeddings)
    app.router.add_get("/calls", count)
    return app


async def serve(latency: float, slots: int) -> None:
    runner = web.AppRunner(application(latency, slots), access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(float(sys.argv[1]), int(sys.argv[2])))
