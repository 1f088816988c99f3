"""Keeps the judge full."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import partial

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Status
from samejudge.engine.book import Book
from samejudge.engine.observer import Observer
from samejudge.harmonise.tasks import Task
from samejudge.judge.client import Client
from samejudge.tools.adapter import Adapter
from samejudge.tools.judgement import Judgement

type Work = tuple[int, list[Task]]


def load(adapter: Adapter) -> None:
    try:
        adapter.load()
    except ImportError as error:
        raise InputError(f"{adapter.name} cannot be imported: {error}.") from None


class Crew:
    """Runs tasks in this process."""

    def __init__(self, client: Client) -> None:
        self.client = client

    def load(self, adapter: Adapter) -> None:
        load(adapter)

    async def run(self, task: Task, row: Row, index: int) -> Judgement:
        return await task.run(row, self.client, index)


async def judge_rows(work: Sequence[Work], book: Book, crew: Crew, observer: Observer) -> None:
    """Run the tasks, each tool in a lane of its own with a bounded window of rows.

    Importing a tool takes seconds, and the lanes that are ready use that time. The client serves
    the earliest row first, so a late lane catches up and rows finish in order.
    """
    job, client = book.job, crew.client
    left = {index: len(tasks) for index, tasks in work}

    async def run(task: Task, row: Row, index: int) -> None:
        judgement = await crew.run(task, row, index)
        book.keep(index, task, judgement)
        observer.advanced(client.calls, judgement.status == Status.FAILED)
        left[index] -= 1
        if not left[index]:
            observer.row_done(row, partial(book.cells, index))

    async def worker(lane: Iterator[Work]) -> None:
        for index, tasks in lane:
            if client.brake.reason:
                return
            row = job.dataset.rows[index]
            async with asyncio.TaskGroup() as group:
                for task in tasks:
                    group.create_task(run(task, row, index))

    async def start(*adapters: Adapter) -> None:
        for adapter in adapters:
            await asyncio.to_thread(crew.load, adapter)
        for lane in (_lane(work, adapter) for adapter in adapters):
            for _ in range(client.slots + 2):
                workers.create_task(worker(lane))

    needed = [adapter for adapter in job.adapters if any(_lane(work, adapter))]
    needed.sort(key=lambda adapter: adapter.package is not None)
    try:
        async with asyncio.TaskGroup() as workers:
            for adapter in needed:
                if not adapter.imports_late:
                    await start(adapter)
            # Two threads that import the same module can both fail, so a tool that imports as it
            # scores starts after every other import.
            await asyncio.to_thread(job.preload)
            await start(*(adapter for adapter in needed if adapter.imports_late))
    except BaseExceptionGroup as group:
        first: BaseException = group
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from None
    if client.fault:
        raise client.fault


def _lane(work: Sequence[Work], adapter: Adapter) -> Iterator[Work]:
    for index, tasks in work:
        if own := [task for task in tasks if task.adapter is adapter]:
            yield index, own
