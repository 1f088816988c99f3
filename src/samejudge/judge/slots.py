"""When a request may go out: the one concurrency cap, and the brake."""

import asyncio
import heapq
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count

from samejudge.judge.messages import Waiting

_BACK_OFF = 0.7


@dataclass
class Brake:
    """Stops all new requests and retries. Attempts in flight may finish."""

    reason: str | None = None

    def pull(self, reason: str) -> Waiting:
        self.reason = self.reason or reason
        return Waiting(self.reason)


class Slots:
    """A semaphore that serves the lowest priority first, so that rows finish in order."""

    def __init__(self, cap: int) -> None:
        self.cap = cap
        self._limit = float(cap)
        self._busy = 0
        self._queue: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()

    @asynccontextmanager
    async def held(self, priority: int) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (priority, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._busy -= 1
                self._admit()

    def _admit(self) -> None:
        while self._queue and self._busy < int(self._limit):
            *_, turn = heapq.heappop(self._queue)
            if not turn.cancelled():
                self._busy += 1
                turn.set_result(None)


class Quota(Slots):
    """Shrinks when the judge is overloaded, and grows back by about one slot per round trip."""

    cuts = 0
    """How often it has shrunk."""

    def grow(self) -> None:
        self._limit = min(self.cap, self._limit + 1 / self._limit)

    def shrink(self, cuts_when_sent: int) -> None:
        """Back off, once for all the requests that were sent under the same limit."""
        if cuts_when_sent == self.cuts:
            self._limit = max(1, self._limit * _BACK_OFF)
            self.cuts += 1
