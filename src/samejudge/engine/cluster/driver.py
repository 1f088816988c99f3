"""Places workers and models on the nodes, and hands out the work."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from importlib.metadata import version
from typing import Any, override

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.engine.cluster.actors import Model, Worker
from samejudge.engine.cluster.link import Link, Remote, cause_of
from samejudge.engine.cluster.session import joined
from samejudge.engine.job import Job
from samejudge.engine.scheduler import Crew
from samejudge.harmonise.tasks import Task
from samejudge.judge import embedded
from samejudge.judge.client import Client
from samejudge.judge.endpoint import Endpoint, Unanswered
from samejudge.judge.messages import Json, Reply
from samejudge.judge.presets import Address
from samejudge.judge.slots import Slots
from samejudge.tools.adapter import Adapter
from samejudge.tools.judgement import Judgement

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
        cap = job.judge.slots_for(pin)
        if pin.provider == "local":
            cap = job.judge.concurrency or embedded.SLOTS * len(cpus)

        def start(kind: type, node: str, *arguments: object) -> Remote:
            place = NodeAffinitySchedulingStrategy(node, soft=True)
            actor = Remote(ray.remote(**_ACTOR, scheduling_strategy=place)(kind).remote(*arguments))
            stack.callback(actor.dismiss)
            return actor

        def models(slots: Slots) -> Endpoint:
            spec = job.judge.judge.partition(":")[2] or None
            return _Models(
                _Pool([start(Model, node, pin, spec) for node in list(cpus)[:cap]]), slots
            )

        options = replace(job.judge, concurrency=cap)
        client = await stack.enter_async_context(connect(options, models=models))
        # One worker for each CPU, node by node in turn, but no more than there are slots.
        seats = sorted((seat, node) for node, count in cpus.items() for seat in range(count))
        travelling = {adapter.name for adapter in job.adapters if _travels(adapter)}
        tasks = {task.key: task for task in job.tasks if task.adapter.name in travelling}
        brief = (client.pin, tasks, version("samejudge"))
        links = [Link(start(Worker, node, *brief), client) for _, node in seats[:cap]]
        for link in links:
            stack.push_async_callback(link.close)
        yield _RemoteCrew(client, _Pool(links), tasks)


def _travels(adapter: Adapter) -> bool:
    """A tool that cannot be pickled, say for a lock that it holds, runs on the driver."""
    try:
        ray.cloudpickle.dumps(adapter)
    except Exception:  # each object refuses in a way of its own
        return False
    return True


class _Pool[T]:
    def __init__(self, members: list[T]) -> None:
        self._members = members
        self._load = [0] * len(members)

    @contextmanager
    def idlest(self) -> Iterator[T]:
        index = self._load.index(min(self._load))
        self._load[index] += 1
        try:
            yield self._members[index]
        finally:
            self._load[index] -= 1


class _Models(Endpoint):
    """The nodes' embedded judges as one endpoint."""

    def __init__(self, models: _Pool[Remote], slots: Slots) -> None:
        self.address, self.slots, self._models = Address("ray://nodes", {}), slots, models

    @override
    async def post(
        self, path: str, body: str, read: Callable[[Json], Reply], *, greeting: bool = False
    ) -> Reply:
        with self._models.idlest() as model:
            try:
                outcome = await model.call("post", path, body)
            except RayError as error:
                raise Unanswered(cause_of(error)) from None
        if isinstance(outcome, Reply):
            return outcome
        raise outcome


class _RemoteCrew(Crew):
    def __init__(self, client: Client, links: _Pool[Link], tasks: dict[str, Task]) -> None:
        super().__init__(client)
        self._links, self._tasks = links, tasks

    @override
    def load(self, adapter: Adapter) -> None:
        if all(task.adapter.name != adapter.name for task in self._tasks.values()):
            super().load(adapter)

    @override
    async def run(self, task: Task, row: Row, index: int) -> Judgement:
        if task.key not in self._tasks:
            return await super().run(task, row, index)
        with self._links.idlest() as link:
            return await link.run(task, row, index)
