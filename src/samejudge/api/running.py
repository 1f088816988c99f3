"""run and arun."""

from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial, wraps
from importlib import import_module
from typing import TYPE_CHECKING, Any

from samejudge.api.planning import plan
from samejudge.api.progress import ProgressBar
from samejudge.core.errors import InputError, Unfinished
from samejudge.engine.forecast import forecast
from samejudge.engine.job import Job
from samejudge.engine.observer import Observer
from samejudge.engine.runner import score
from samejudge.engine.thread import Background
from samejudge.store.folder import RunFolder

if TYPE_CHECKING:
    from samejudge.api.results import Run

PAIRS = "pairs.jsonl"
"""The file that marks a probe's folder."""
CHECK_DATA = "known-answer cases"
"""The name of the data in a check's folder."""


async def complete(
    job: Job, observer: Observer | None = None, write: Callable[[RunFolder], object] | None = None
) -> Run:
    """Score the job and `write` its report, which also covers a run that has work left.

    Without `write` it is a plain run, which cannot take over a probe's or a check's folder.
    """
    if job.dry_run:
        raise InputError("Only run has a dry run. Use --limit or --budget.")
    observer = observer or (Observer() if job.quiet else ProgressBar())
    # The judge does not wait for pandas and matplotlib: they load once it has work.
    job = replace(job, preload=partial(import_module, "samejudge.api.results"))
    try:
        with job.folder.claimed():
            if write is None:
                _require_plain(job.folder)
            left = await score(job, observer)
            from samejudge.api.results import Run
            from samejudge.report.writing import write_report

            (write or write_report)(job.folder)
    except OSError as error:
        raise Unfinished(
            f"Cannot write to {job.folder.path}: {error}. Finished calls are kept."
        ) from None
    if left:
        raise Unfinished(left)
    return Run(job.folder.path)


def _require_plain(folder: RunFolder) -> None:
    if (folder.path / PAIRS).exists():
        raise InputError(f"{folder.path} holds a probe. Give --out another folder.")
    if folder.started and folder.info().data == CHECK_DATA:
        raise InputError(f"{folder.path} holds a check. Give --out another folder.")


async def _result(job: Job) -> Any:
    if not job.dry_run:
        return await complete(job)
    import pandas as pd

    frame = pd.DataFrame(await forecast(job)).set_index("tool").astype(float)
    frame.loc["total"] = frame.sum(skipna=False)
    return frame.astype(dict.fromkeys(["calls", "input_tokens", "output_tokens"], int))


# Both take the planner's keywords. "| Any" stands for the frame of a dry run.
def _blocking[**P](planner: Callable[P, Job]) -> Callable[P, Run | Any]:
    @wraps(planner, assigned=["__doc__"])
    def run(*args: P.args, **options: P.kwargs) -> Any:
        return Background(_result(planner(*args, **options))).result()

    return run


def _awaitable[**P](planner: Callable[P, Job]) -> Callable[P, Coroutine[Any, Any, Run | Any]]:
    @wraps(planner, assigned=["__doc__"])
    async def arun(*args: P.args, **options: P.kwargs) -> Any:
        async def work() -> Any:
            return await _result(planner(*args, **options))

        return await Background(work()).awaited()

    return arun


run = _blocking(plan)
arun = _awaitable(plan)
