"""One run, from an open folder to its scores."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from functools import partial

from samejudge.core.errors import InputError
from samejudge.core.pin import Pin
from samejudge.core.scores import Metric
from samejudge.engine.book import Book
from samejudge.engine.job import Job
from samejudge.engine.observer import Observer
from samejudge.engine.scheduler import Crew, Work, judge_rows
from samejudge.harmonise import prompts
from samejudge.judge.batch import Batch, take_results
from samejudge.judge.connection import connect
from samejudge.judge.ledger import Ledger
from samejudge.judge.recording import RECORDED, replay
from samejudge.store.checks import find_check
from samejudge.store.info import RunInfo
from samejudge.tools.judgement import NO_QUESTION


async def score(job: Job, observer: Observer) -> str | None:
    """Judge what the claimed folder lacks and write its scores. Returns why work is left, if any.

    Cancelling it stops the judging. What is finished by then is still written.
    """
    earlier = job.folder.info() if job.folder.started else None
    pin = pin_for(job, earlier)
    price = job.judge.price_for(pin)
    chats = job.asks_judge
    pinned = chats or bool(earlier and earlier.pin)  # a folder that never asked a judge names none
    # Until the new scores are written, run.json goes on describing the old ones.
    info = earlier or _info(job, None)
    if earlier is None:
        job.folder.write_info(info)

    def mark_running() -> None:
        running = {"pin": pin if pinned else None, "status": "running"}
        job.folder.write_info(info.model_copy(update=running))

    with Ledger.open(job.folder.path / "calls.sqlite") as ledger:
        if job.recording:
            replay(job.recording, ledger)
        for path in job.batch_results:
            observer.say(take_results(path, ledger))
        reach = partial(
            connect,
            pin=pin,
            ledger=ledger,
            chats=chats,
            embeds=_embeds(job, pin),
            unanswered_before=ledger.unanswered_rows(),
            say=observer.say,
        )
        ledger.forget_unfinished()
        book = Book(job, ledger)
        stop = None
        crew: Crew | None = None
        async with AsyncExitStack() as stack:
            for work in book.stages():
                if job.ray and not crew:
                    from samejudge.engine.cluster.driver import on_cluster

                    crew = await stack.enter_async_context(on_cluster(job, pin, reach))
                crew = crew or Crew(await stack.enter_async_context(reach(job.judge)))
                pin = crew.client.pin
                mark_running()
                stop = await _judge(work, book, crew, observer)
        mark_running()  # even with nothing to judge, the scores may become other rows'
        job.folder.write_results(book.results())
    closing = {
        "status": "unfinished" if book.pending else "finished",
        "usage": book.usage(price),
        "notes": tuple(_notes(book, pin)),
    }
    job.folder.write_info(_info(book.job, pin if pinned else None).model_copy(update=closing))
    return (stop or "Some cells are still pending.") if book.pending else None


async def _judge(work: Sequence[Work], book: Book, crew: Crew, observer: Observer) -> str:
    client = crew.client
    observer.started(
        client.pin if book.job.asks_judge else None, len(work), sum(len(tasks) for _, tasks in work)
    )
    try:
        await judge_rows(work, book, crew, observer)
    except asyncio.CancelledError:
        client.brake.pull("Interrupted.")
    finally:
        observer.stopped()
    if isinstance(client.chat, Batch) and not book.job.recording:
        files = client.chat.write(book.job.folder.path / "batch")
        if files:
            return (
                f"{len(client.chat.keys):,} requests are ready in {', '.join(map(str, files))}. "
                "Have them answered as a batch, then repeat this command with "
                f"--batch-results FILE. {client.brake.reason or ''}"
            ).strip()
    if book.job.recording and not client.brake.reason:
        return "The recording lacks replies to these settings or to these versions of the tools."
    cause = client.brake.reason or "Some cells are pending."
    return f"{cause} Finished calls are kept: repeat the command to go on."


def _embeds(job: Job, pin: Pin) -> bool:
    """Whether to check the embedder first. A local one that is not checked loads when needed."""
    hosted = not pin.embedder.startswith("local")
    return not job.recording and any(
        task.metric == Metric.ANSWER_RELEVANCY or (hosted and task.adapter.package is None)
        for task in job.tasks
        if task.adapter.embeds
    )


def pin_for(job: Job, earlier: RunInfo | None) -> Pin:
    """The folder's pin, which must be the one asked for."""
    asked = job.judge.pin(prompts.VERSION)
    if job.batch_results and asked.provider != "batch":
        raise InputError("--batch-results needs the run's own --judge batch:MODEL.")
    if earlier and earlier.imported:
        raise InputError(f"{job.folder.path} holds imported scores. Give another --out.")
    if earlier is None or earlier.pin is None:
        return asked
    if differences := earlier.pin.differences(asked):
        raise InputError(
            f"{job.folder.path} is pinned to another judge: {'; '.join(differences)}. "
            "Give the same settings, or another --out."
        )
    return earlier.pin


def _info(job: Job, pin: Pin | None) -> RunInfo:
    return RunInfo(
        status="running",
        data=job.dataset.name,
        data_hash=job.data_hash,
        rows=len(job.dataset.rows),
        pin=pin,
        tools={task.adapter.name: task.adapter.info for task in job.tasks},
        metrics=job.metrics,
        predicate=job.predicate,
        repeats=job.repeats,
        thresholds=job.thresholds,
        no_text=job.no_text,
        label_source=job.dataset.label_source,
        labels_random=job.labels_random,
        replies=RECORDED if job.recording else None,
        check=find_check(pin),
    )


def _notes(book: Book, pin: Pin) -> Iterator[str]:
    dataset = book.job.dataset
    yield from dataset.notes
    if unasked := sum(not (row.question or "").strip() for row in dataset.rows):
        yield (
            f"Rows without a question: {unasked:,}. Their faithfulness was judged with the "
            f"placeholder {NO_QUESTION!r}, and their relevancy was skipped."
        )
    if dropped := pin.dialect.dropped:
        yield f"Left out for every tool, as the judge does not take them: {', '.join(dropped)}."
    if book.unwrapped:
        yield (
            f"Replies taken out of thinking tags, code fences or prose: {book.unwrapped:,}. "
            "The ledger keeps them as they came."
        )
