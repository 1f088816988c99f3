"""The driver's end of one worker. A call through Ray is dear, so everything goes in batches."""

import asyncio
from typing import Any
from uuid import uuid4

import ray

from samejudge.core.rows import Row
from samejudge.engine.cluster.actors import Answer, Order
from samejudge.harmonise.tasks import Task
from samejudge.judge.client import Client
from samejudge.judge.messages import CallFailed, Request, Waiting
from samejudge.tools.judgement import PENDING, Judgement


def cause_of(error: Exception) -> str:
    return str(error).strip().rpartition("\n")[2]


class Remote:
    """An actor, and the calls to it that have not returned."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor
        self._open: set[Any] = set()

    async def call(self, method: str, *arguments: object) -> Any:
        self._open.add(reference := getattr(self._actor, method).remote(*arguments))
        result = await reference
        self._open.remove(reference)
        return result

    def dismiss(self) -> None:
        """Its calls must end first: one that fails during ray.shutdown can kill this process."""
        ray.kill(self._actor)
        ray.wait(list(self._open), num_returns=len(self._open), timeout=10)


class Link:
    """Ray restarts a dead worker and repeats its orders, whose calls the ledger then answers."""

    def __init__(self, worker: Remote, client: Client) -> None:
        self._worker, self._client = worker, client
        self._orders: list[Order] = []
        self._answers: dict[str, Answer] = {}
        self._due = asyncio.Event()
        self._tickets: dict[str, asyncio.Future[Judgement]] = {}
        self._asking: set[str] = set()
        self._failed = False
        self._serving = asyncio.create_task(self._serve())

    async def run(self, task: Task, row: Row, index: int) -> Judgement:
        if self._failed:
            return PENDING
        ticket = uuid4().hex
        self._tickets[ticket] = asyncio.Future()
        self._orders.append((ticket, task.key, row, index))
        self._due.set()
        return await self._tickets[ticket]

    async def close(self) -> None:
        self._serving.cancel()
        await asyncio.wait([self._serving])

    async def _serve(self) -> None:
        """When Ray gives up on the worker, the run stops with its work pending."""
        async with asyncio.TaskGroup() as calls:  # these outlive it: other workers may share them
            try:
                async with asyncio.TaskGroup() as group:
                    group.create_task(self._send(group))
                    group.create_task(self._receive(calls))
            except* Exception as errors:
                self._failed = True
                self._client.brake.pull(f"A Ray worker failed: {cause_of(errors.exceptions[0])}")
                for ticket in list(self._tickets):
                    self._settle(ticket, PENDING)

    async def _receive(self, calls: asyncio.TaskGroup) -> None:
        while True:
            for key, message in (await self._worker.call("messages")).items():
                if isinstance(message, Judgement):
                    self._settle(key, message)
                    self._answer(key, None)
                elif key not in self._asking:
                    self._asking.add(key)
                    calls.create_task(self._ask(*message))

    async def _send(self, group: asyncio.TaskGroup) -> None:
        while await self._due.wait():
            self._due.clear()
            orders, answers = self._orders, self._answers
            self._orders, self._answers = [], {}
            if orders:
                group.create_task(self._worker.call("run", orders))
            await self._worker.call("answer", answers)  # meanwhile the next batch gathers

    async def _ask(self, source: str, request: Request, priority: int) -> None:
        answer: Answer
        try:
            answer = await self._client.reply(getattr(self._client, source), request, priority)
        except (CallFailed, Waiting) as error:
            answer = error
        self._asking.remove(request.key)
        self._answer(request.key, answer)

    def _answer(self, key: str, answer: Answer) -> None:
        self._answers[key] = answer
        self._due.set()

    def _settle(self, ticket: str, judgement: Judgement) -> None:
        # A repeated order brings judgements that have been here before.
        if (waiting := self._tickets.pop(ticket, None)) and not waiting.cancelled():
            waiting.set_result(judgement)
