"""Keeps the judge full."""

import asyncio
from collections import Counter, defaultdict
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
    lanes: dict[str, list[Work]] = defaultdict(list)
    left: Counter[int] = Counter()
    for index, tasks in work:
        left[index] = len(tasks)
        for name in dict.fromkeys(task.adapter.name for task in tasks):
            lanes[name].append((index, [task for task in tasks if task.adapter.name == name]))
    rows, client = book.job.dataset.rows, crew.client

    async def run(index: int, task: Task) -> None:
        judgement = await crew.run(task, rows[index], index)
        book.keep(index, task, judgement)
        observer.advanced(client.calls, judgement.status == Status.FAILED)
        left[index] -= 1
        if not left[index]:
            observer.row_done(rows[index], partial(book.cells, index))

    async def worker(lane: Iterator[Work]) -> None:
        for index, tasks in lane:
            if client.brake.reason:
                return
            async with asyncio.TaskGroup() as row:
                for task in tasks:
                    row.create_task(run(index, task))

    try:
        async with asyncio.TaskGroup() as workers:
            for wave in _waves([tool for tool in book.job.adapters if tool.name in lanes]):
                for adapter in wave:
                    await asyncio.to_thread(crew.load, adapter)
                for lane in (iter(lanes[adapter.name]) for adapter in wave):
                    for _ in range(client.slots + 2):
                        workers.create_task(worker(lane))
    except BaseExceptionGroup as group:
        first: BaseException = group
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        raise first from None
    if client.fault:
        raise client.fault


def _waves(adapters: Sequence[Adapter]) -> list[list[Adapter]]:
    """The tools that start together. Two threads that import the same module can both fail, so
    a tool that imports as it scores waits until every other has been loaded."""
    early = [[tool] for tool in adapters if not tool.imports_late]
    early.sort(key=lambda wave: wave[0].package is not None)
    return [*early, [tool for tool in adapters if tool.imports_late]]
