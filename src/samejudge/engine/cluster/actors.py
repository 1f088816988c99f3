"""What runs on the nodes. Neither actor holds the user's key, or anything that must survive it."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import cast

from samejudge.core.errors import InputError
from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.harmonise.tasks import Task
from samejudge.judge import embedded
from samejudge.judge.client import Client
from samejudge.judge.endpoint import Endpoint, Rejected
from samejudge.judge.messages import Reply, Request
from samejudge.judge.presets import Address
from samejudge.judge.slots import Slots
from samejudge.tools.judgement import Judgement

type Question = tuple[str, Request, int]
"""The name of one of the client's sources, a request and its priority."""
type Answer = tuple[str, Reply | Exception]

_REPEAT_SECONDS = 5


class Worker:
    """Runs tasks. It stands in for their client, and the driver collects what they ask."""

    chat, embedder = "chat", "embedder"

    def __init__(self, pin: Pin, tasks: dict[str, Task]) -> None:
        self.pin = pin
        self._tasks = tasks
        self._open: dict[str, tuple[Question, asyncio.Future[Reply | Exception]]] = {}
        self._new: list[Question] = []
        self._asked = asyncio.Event()
        for key, task in tasks.items():
            if replace(task, adapter=replace(task.adapter)).key != key:
                raise InputError(f"A node has another version of samejudge or {task.adapter.name}.")
            task.adapter.load()

    async def run(self, key: str, row: Row, priority: int) -> Judgement:
        return await self._tasks[key].run(row, cast(Client, self), priority)

    async def reply(self, source: str, request: Request, priority: int) -> Reply:
        if request.key not in self._open:
            question = (source, request, priority)
            self._open[request.key] = (question, asyncio.Future())
            self._new.append(question)
            self._asked.set()
        outcome = await asyncio.shield(self._open[request.key][1])
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def questions(self) -> list[Question]:
        """The new ones. After a lull, all that are open, in case the network lost a batch."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._asked.wait(), _REPEAT_SECONDS)
        self._asked.clear()
        new, self._new = self._new, []
        return new or [question for question, _ in self._open.values()]

    async def answer(self, answers: list[Answer]) -> None:
        for key, outcome in answers:
            if key in self._open:  # else it was asked before a restart
                self._open.pop(key)[1].set_result(outcome)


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

    async def post(self, path: str, body: str) -> Reply | tuple[int, str]:
        """The reply, or the status and message of a refusal."""
        async with Endpoint.open(self._address, Slots(1), None) as endpoint:
            try:
                return await endpoint.post(path, body, Reply.from_completion)
            except Rejected as error:
                return error.status, str(error).partition(", ")[2]
