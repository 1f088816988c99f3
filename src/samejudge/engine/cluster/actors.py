"""What runs on the nodes. Neither actor holds the user's key, or anything that must survive it."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import replace
from importlib.metadata import version
from itertools import starmap
from typing import cast

from samejudge.core.errors import InputError
from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.engine.scheduler import load
from samejudge.harmonise.tasks import Task
from samejudge.judge import embedded
from samejudge.judge.client import Client
from samejudge.judge.endpoint import Endpoint, Rejected
from samejudge.judge.messages import Reply, Request
from samejudge.judge.presets import Address
from samejudge.judge.slots import Slots
from samejudge.tools.judgement import Judgement

type Order = tuple[str, str, Row, int]
"""A ticket, a task's key, a row and its priority."""
type Question = tuple[str, Request, int]
"""The name of one of the client's sources, a request and its priority."""
type Answer = Reply | Exception | None

_REPEAT_SECONDS = 5


class Worker:
    """Runs tasks. It stands in for their client, and the driver collects its messages."""

    chat, embedder = "chat", "embedder"

    def __init__(self, pin: Pin, tasks: dict[str, Task], release: str) -> None:
        self.pin = pin
        self._tasks = tasks
        self._open: dict[str, tuple[Question | Judgement, asyncio.Future[Answer]]] = {}
        self._new: list[str] = []
        self._posted = asyncio.Event()
        for adapter in {task.adapter.name: task.adapter for task in tasks.values()}.values():
            here = replace(adapter).info  # the copy looks up this node's version
            if here.version != adapter.info.version or version("samejudge") != release:
                raise InputError(f"A node has another version of samejudge or {adapter.name}.")
            load(adapter)

    async def run(self, orders: list[Order]) -> None:
        """Lasts until the driver has every judgement, so Ray repeats it if this process dies."""

        async def run_one(ticket: str, key: str, row: Row, priority: int) -> None:
            await self._post(ticket, await self._tasks[key].run(row, cast(Client, self), priority))

        await asyncio.gather(*starmap(run_one, orders))

    async def reply(self, source: str, request: Request, priority: int) -> Reply:
        answer = await self._post(request.key, (source, request, priority))
        if isinstance(answer, Exception):
            raise answer
        return cast(Reply, answer)

    async def messages(self) -> dict[str, Question | Judgement]:
        """The new ones. After a lull, all that are open, in case the network lost a batch."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._posted.wait(), _REPEAT_SECONDS)
        self._posted.clear()
        new, self._new = self._new, []
        return {key: self._open[key][0] for key in new or self._open if key in self._open}

    async def answer(self, answers: dict[str, Answer]) -> None:
        for key, answer in answers.items():
            if key in self._open:  # else it was posted before a restart
                self._open.pop(key)[1].set_result(answer)

    async def _post(self, key: str, message: Question | Judgement) -> Answer:
        if key not in self._open:
            self._open[key] = (message, asyncio.Future())
            self._new.append(key)
            self._posted.set()
        return await asyncio.shield(self._open[key][1])


class Model:
    """The embedded judge, served on this node's loopback."""

    def __init__(self, pin: Pin, spec: str | None) -> None:
        model = embedded.find_model(spec)
        if model.revision != pin.revision:
            raise InputError(f"A node has another revision of {model.name}.")
        self._stack = ExitStack()
        serving = embedded.serve(model, context_window=pin.window, say=print)
        server = self._stack.enter_context(serving)
        self._address = Address(server.base_url, {"Authorization": f"Bearer {server.key}"})

    async def post(self, path: str, body: str) -> Reply | Rejected:
        """A refusal is returned, as Ray would wrap a raised one in an error of its own."""
        async with Endpoint.open(self._address, Slots(1), None) as endpoint:
            try:
                return await endpoint.post(path, body, Reply.from_completion)
            except Rejected as error:
                return error
