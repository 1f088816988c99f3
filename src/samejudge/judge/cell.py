"""The judge as one cell sees it."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from pydantic import BaseModel, ValidationError

from samejudge.core.scores import Reason
from samejudge.judge.client import Client
from samejudge.judge.embeddings import vector_of
from samejudge.judge.messages import (
    CallFailed,
    Json,
    Prompt,
    Reply,
    Waiting,
    chat_request,
    embedding_request,
)
from samejudge.judge.tokens import least_tokens

_SMALLEST_WINDOW = 2000


class Judge:
    """Asks the pinned judge on behalf of one cell, and remembers how each request went.

    Tools swallow errors, so the cell's status comes from `errors`, whatever the tool returns.
    """

    def __init__(self, client: Client, cell: tuple[str, ...], repeat: int, priority: int) -> None:
        self.pin = client.pin
        self.errors: list[CallFailed | Waiting] = []
        self.flags: list[str] = []
        self.tokens: dict[str, tuple[int, int]] = {}
        """Input and output tokens of each chat request, by its key."""
        self.unwrapped = 0
        self._client = client
        self._cell = cell
        self._repeat = repeat
        self._priority = priority
        self._asked: Counter[str] = Counter()
        self._failed: dict[str, CallFailed | Waiting] = {}
        self._open = 0
        self._idle = asyncio.Event()
        self._idle.set()

    async def text(self, prompt: Prompt, grammar: str | None = None) -> str:
        """The reply as free text, without the model's thinking. A grammar is in GBNF."""
        async with self._asking(prompt):
            reply = await self._chat(prompt, None, grammar)
            if not (text := _after_thinking(reply)).strip():
                raise CallFailed(Reason.BAD_REPLY.because("it is empty"))
            self.unwrapped += text != reply
            return text

    async def json(self, prompt: Prompt, schema: Json) -> Json:
        """The reply as an object, asked for with a JSON schema and not checked against it."""
        async with self._asking(prompt):
            return self._object_in(await self._chat(prompt, schema))

    async def parse[M: BaseModel](
        self, prompt: Prompt, schema: type[M], tidy: Callable[[Json], Json] = dict
    ) -> M:
        """The reply as a validated instance of `schema`."""
        async with self._asking(prompt):
            fields = tidy(self._object_in(await self._chat(prompt, schema)))
            try:
                return schema.model_validate(fields)
            except ValidationError as error:
                first = error.errors()[0]
                where = ".".join(map(str, first["loc"]))
                raise CallFailed(Reason.BAD_REPLY.because(f"{where}, {first['msg']}")) from None

    async def embed(self, text: str) -> list[float]:
        async with self._asking(text):
            request = embedding_request(self.pin, text)
            reply = await self._client.reply(self._client.embedder, request, self._priority)
            if reply.finish == "refused":
                raise CallFailed(Reason.REFUSED.because(f"embeddings, {reply.text}"))
            return vector_of(reply)

    def on_behalf_of(self, tool: str) -> Judge:
        """A judge whose requests are the same draws as another tool's, for this row and metric."""
        row, _, metric = self._cell
        return Judge(self._client, (row, tool, metric), self._repeat, self._priority)

    async def settle(self) -> None:
        """Wait for requests that a tool left running when their sibling failed."""
        await self._idle.wait()

    @asynccontextmanager
    async def _asking(self, prompt: Prompt) -> AsyncIterator[None]:
        if self._failed and str(prompt) in self._failed:
            raise self._failed[str(prompt)]  # a tool's own retry cannot save the cell
        self._open += 1
        self._idle.clear()
        try:
            yield
        except (CallFailed, Waiting) as error:
            self.errors.append(error)
            self._failed[str(prompt)] = error
            raise
        finally:
            self._open -= 1
            if not self._open:
                self._idle.set()

    async def _chat(
        self, prompt: Prompt, schema: type[BaseModel] | Json | None, grammar: str | None = None
    ) -> str:
        text = prompt if isinstance(prompt, str) else "\n".join(m["content"] for m in prompt)
        request = chat_request(self.pin, prompt, schema, self._sample(text), grammar)
        reply = await self._client.reply(self._client.chat, request, self._priority)
        self.tokens[request.key[:12]] = (reply.input_tokens, reply.output_tokens)
        if reply.finish == "refused":
            raise CallFailed(Reason.REFUSED.because(reply.text))
        if reply.finish == "length":
            raise CallFailed(Reason.CUT_OFF.because(f"--max-tokens is {self.pin.max_tokens}"))
        self.flags += self._doubts(text, reply)
        return reply.text

    def _sample(self, prompt: str) -> tuple[object, ...]:
        """What sets this draw apart. At temperature 0 identical requests are the same draw."""
        if self.pin.sent_temperature == 0:
            return (self._repeat,) if self._repeat else ()
        self._asked[prompt] += 1
        return (self._repeat, *self._cell, self._asked[prompt])

    def _doubts(self, prompt: str, reply: Reply) -> list[str]:
        doubts = []
        expected = self.pin.dialect.reported_model
        if expected and reply.model and reply.model != expected:
            doubts.append(Reason.MODEL_CHANGED.because(f"{reply.model}, not {expected}"))
        if reply.input_tokens and len(prompt) > 2 * _SMALLEST_WINDOW:
            pieces = least_tokens(prompt)
            if pieces > _SMALLEST_WINDOW and reply.input_tokens < 0.8 * pieces:
                detail = f"the judge read {reply.input_tokens} tokens of about {pieces}"
                doubts.append(Reason.TRIMMED.because(detail))
        return doubts

    def _object_in(self, reply: str) -> Json:
        """The reply's JSON object, taken out of thinking, a code fence or prose if need be."""
        rest = _after_thinking(reply)
        for candidate in (reply, rest[rest.find("{") : rest.rfind("}") + 1]):
            with suppress(ValueError, RecursionError):
                found: Any = json.loads(candidate, strict=False)
                if isinstance(found, dict):
                    json.dumps(found, ensure_ascii=False).encode()  # refuses half a surrogate pair
                    self.unwrapped += candidate is not reply
                    return found
        raise CallFailed(Reason.BAD_REPLY.because("it holds no JSON object"))


def _after_thinking(reply: str) -> str:
    _, closed, rest = reply.partition("</think>")
    if closed:
        return rest.strip()
    return "" if reply.lstrip().startswith("<think>") else reply
