"""Hands out tasks, and puts every request that they make through the one client."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from pickle import PicklingError
from typing import Any, override

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.engine.cluster.actors import Answer, Model, Worker
from samejudge.engine.cluster.session import joined
from samejudge.engine.job import Job
from samejudge.engine.scheduler import Crew
from samejudge.harmonise.tasks import Task
from samejudge.judge import embedded
from samejudge.judge.client import Client
from samejudge.judge.endpoint import Endpoint, Rejected, Unanswered
from samejudge.judge.messages import CallFailed, Json, Reply, Request, Waiting
from samejudge.judge.presets import Address
from samejudge.judge.slots import Slots
from samejudge.tools.adapter import Adapter
from samejudge.tools.judgement import PENDING, Judgement

_ACTOR = {
    "num_cpus": 0,  # so that the actors of a lost node find room on another
    "memory": 2**20,  # Ray places an actor that reserves nothing at random
    "max_restarts": -1,
    "max_task_retries": 5,
    "max_concurrency": 1_000_000,  # waiting tasks must not keep out the call that answers them
}


@asynccontextmanager
async def on_cluster(job: Job, pin: Pin, connect: Callable[..., Any]) -> AsyncIterator[Crew]:
    """A crew on the job's cluster, around the client that `connect` gives."""
    async with AsyncExitStack() as stack:
        cpus = await asyncio.to_thread(stack.enter_context, joined(str(job.ray)))

        def start(kind: type, nodes: list[str], *arguments: object) -> _Pool:
            actors = []
            for node in nodes:
                place = NodeAffinitySchedulingStrategy(node, soft=True)
                remote = ray.remote(**_ACTOR, scheduling_strategy=place)(kind)
                actors.append(remote.remote(*arguments))
                stack.callback(ray.kill, actors[-1])
            return _Pool(actors)

        def models(slots: Slots) -> Endpoint:
            spec = job.judge.judge.partition(":")[2] or None
            return _Models(start(Model, list(cpus)[:cap], pin, spec), slots)

        cap = job.judge.slots_for(pin)
        if pin.provider == "local":
            cap = job.judge.concurrency or embedded.SLOTS * len(cpus)
        options = replace(job.judge, concurrency=cap)
        client = await stack.enter_async_context(connect(options, models=models))
        # One worker for each CPU, node by node in turn, but no more than there are slots.
        seats = sorted((seat, node) for node, count in cpus.items() for seat in range(count))
        tasks = {task.key: task for task in job.tasks if _travels(task.adapter)}
        workers = start(Worker, [node for _, node in seats[:cap]], client.pin, tasks)
        crew = _RemoteCrew(client, workers, tasks)
        stack.push_async_callback(crew.stop)
        yield crew


def _travels(adapter: Adapter) -> bool:
    """A tool that cannot be pickled, say for a lock that it holds, runs on the driver."""
    try:
        ray.cloudpickle.dumps(adapter)
    except TypeError, ValueError, PicklingError:
        return False
    return True


def _cause(error: RayError) -> str:
    return str(error).strip().rpartition("\n")[2]


class _Pool:
    def __init__(self, actors: list[Any]) -> None:
        self.actors = actors
        self._load = [0] * len(actors)

    @contextmanager
    def idlest(self) -> Iterator[Any]:
        index = self._load.index(min(self._load))
        self._load[index] += 1
        try:
            yield self.actors[index]
        finally:
            self._load[index] -= 1


class _Models(Endpoint):
    """The nodes' embedded judges as one endpoint."""

    def __init__(self, models: _Pool, slots: Slots) -> None:
        self.address, self.slots, self._models = Address("ray://nodes", {}), slots, models

    @override
    async def post(
        self, path: str, body: str, read: Callable[[Json], Reply], *, must_connect: bool = False
    ) -> Reply:
        with self._models.idlest() as model:
            try:
                outcome = await model.post.remote(path, body)
            except RayError as error:
                raise Unanswered(_cause(error)) from None
        if isinstance(outcome, Reply):
            return outcome
        raise Rejected(*outcome)


class _RemoteCrew(Crew):
    """Ray restarts a dead worker and repeats its tasks, whose calls the ledger then answers."""

    def __init__(self, client: Client, workers: _Pool, tasks: dict[str, Task]) -> None:
        super().__init__(client)
        self._workers, self._tasks = workers, tasks
        self._serving = [asyncio.create_task(self._serve(worker)) for worker in workers.actors]

    @override
    def load(self, adapter: Adapter) -> None:
        if all(task.adapter.name != adapter.name for task in self._tasks.values()):
            super().load(adapter)

    @override
    async def run(self, task: Task, row: Row, index: int) -> Judgement:
        if task.key not in self._tasks:
            return await super().run(task, row, index)
        with self._workers.idlest() as worker, self._braking():
            judgement: Judgement = await worker.run.remote(task.key, row, index)
            return judgement
        return PENDING

    async def stop(self) -> None:
        for serving in self._serving:
            serving.cancel()
        await asyncio.wait(self._serving)

    async def _serve(self, worker: Any) -> None:
        """Answer a worker's requests, in batches both ways."""
        ready: asyncio.Queue[Answer] = asyncio.Queue()
        taken: set[str] = set()

        async def ask(source: str, request: Request, priority: int) -> None:
            outcome: Reply | Exception
            try:
                outcome = await self.client.reply(getattr(self.client, source), request, priority)
            except (CallFailed, Waiting) as error:
                outcome = error
            taken.remove(request.key)
            ready.put_nowait((request.key, outcome))

        async def send() -> None:
            while True:
                answers = [await ready.get(), *(ready.get_nowait() for _ in range(ready.qsize()))]
                with self._braking():
                    await worker.answer.remote(answers)

        async with asyncio.TaskGroup() as group:
            group.create_task(send())
            with self._braking():
                while True:
                    for source, request, priority in await worker.questions.remote():
                        if request.key not in taken:
                            taken.add(request.key)
                            group.create_task(ask(source, request, priority))
            ray.kill(worker)  # its tasks would wait for ever

    @contextmanager
    def _braking(self) -> Iterator[None]:
        """When Ray gives up on a worker, the run stops with that work pending."""
        try:
            yield
        except RayError as error:
            self.client.brake.pull(f"A Ray worker failed: {_cause(error)}")
