"""An event loop of the run's own, so that the caller's loop is neither needed nor patched."""

import asyncio
import gc
import sys
import threading
from _asyncio import Task
from collections.abc import Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any


class Background[T]:
    """A coroutine on its own thread."""

    def __init__(self, work: Coroutine[Any, Any, T]) -> None:
        self._done: Future[T] = Future()
        # nest_asyncio, which Ragas applies in notebooks, swaps asyncio's Task for one that breaks
        # asyncio.timeout in every thread. This loop keeps the real one.
        self._loop = asyncio.new_event_loop()
        self._loop.set_task_factory(lambda loop, coro, **options: Task(coro, loop=loop, **options))
        self._task = self._loop.create_task(work)
        threading.Thread(target=self._run, name="samejudge", daemon=True).start()

    def result(self) -> T:
        """Wait for the result. Ctrl-C winds the work down and is then raised again."""
        try:
            while not wait([self._done], timeout=0.2).done:  # Windows cannot interrupt a lock
                pass
        except KeyboardInterrupt:
            self._stop()
            wait([self._done])
            raise
        return self._done.result()

    async def awaited(self) -> T:
        try:
            await asyncio.to_thread(wait, [self._done])
        except asyncio.CancelledError:
            self._stop()
            await asyncio.to_thread(wait, [self._done])
            raise
        return self._done.result()

    def _stop(self) -> None:
        with suppress(RuntimeError):  # it has just finished
            self._loop.call_soon_threadsafe(self._task.cancel)

    def _run(self) -> None:
        self._task.add_done_callback(lambda _: self._loop.stop())
        with _tuned_interpreter():
            while not self._task.done():
                # These two break out of the loop, and also reach whatever awaits their task.
                with suppress(SystemExit, KeyboardInterrupt):
                    self._loop.run_forever()
        self._loop.close()
        try:
            self._done.set_result(self._task.result())
        except BaseException as error:
            self._done.set_exception(error)


@contextmanager
def _tuned_interpreter() -> Iterator[None]:
    """The tools' imports make a million lasting objects, which the collector would keep scanning,
    and would hold up each step of the loop for the five milliseconds of a thread's turn."""
    tuned = (50_000, 0.0005)
    before = gc.get_threshold()[0], sys.getswitchinterval()
    gc.set_threshold(tuned[0])
    sys.setswitchinterval(tuned[1])
    try:
        yield
    finally:
        if before[0] != tuned[0]:  # else another run is under way, and will put them back
            gc.set_threshold(before[0])
            sys.setswitchinterval(before[1])
