"""A user's plain function as a tool."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, SupportsFloat, override

from samejudge.core.errors import InputError, choose
from samejudge.core.rows import Row
from samejudge.core.scores import Metric, Reason
from samejudge.judge.cell import Judge
from samejudge.tools.adapter import Adapter, Outcome

# Not the loop's own pool: a function that waits for the judge must not hold a thread that it needs.
_THREADS = ThreadPoolExecutor(64, "samejudge-function")


def as_tool(
    function: Callable[..., object], *, metric: str = "faithfulness", name: str | None = None
) -> Adapter:
    """A tool from `function(row)` or `function(row, judge)`, plain or async.

    It returns a number from 0 to 1, None when there is nothing to score, or an Outcome.
    """
    name = name or getattr(function, "__name__", type(function).__name__)
    signature = inspect.signature(function)
    takes_judge = "judge" in signature.parameters
    try:
        signature.bind(None, **{"judge": None} if takes_judge else {})
    except TypeError:
        raise InputError(f"{name} must take (row) or (row, judge), not {signature}.") from None
    scored_metric = choose(Metric, metric)
    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))

    @dataclass(frozen=True, kw_only=True)
    class Function(Adapter):
        metrics = (scored_metric,)
        asks_judge = embeds = takes_judge

        @override
        async def score(self, row: Row, metric: Metric, judge: Judge) -> Outcome:
            given = judge if is_async else _BlockingJudge(judge, asyncio.get_running_loop())
            call: Any = partial(function, row, **{"judge": given} if takes_judge else {})
            return _outcome(await (call() if is_async else _in_thread(call)))

    return Function(name=name)


async def _in_thread(call: Callable[[], object]) -> object:
    # A local class is pickled for Ray with the globals that it names, and a pool cannot be.
    return await asyncio.wrap_future(_THREADS.submit(call))


def _outcome(value: object) -> Outcome:
    match value:
        case Outcome():
            return value
        case None:
            return Outcome(None, reasons=[Reason.NO_CLAIMS.because("the function returned None")])
        case SupportsFloat():
            return Outcome(float(value))
    raise TypeError(f"the function returned {type(value).__name__}, not a number")


@dataclass(frozen=True)
class _BlockingJudge:
    """The judge for a function in a thread: the same methods, without `await`."""

    judge: Judge
    loop: asyncio.AbstractEventLoop

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.judge, name)
        if not inspect.iscoroutinefunction(member):
            return member
        return lambda *args, **options: asyncio.run_coroutine_threadsafe(
            member(*args, **options), self.loop
        ).result()
