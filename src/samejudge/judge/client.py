"""The one client: no request goes out twice."""

import asyncio
from dataclasses import dataclass, field

from samejudge.core.errors import InputError, Unfinished
from samejudge.core.pin import Pin
from samejudge.judge.ledger import Ledger
from samejudge.judge.messages import CallFailed, Reply, Request, Source, Waiting
from samejudge.judge.slots import Brake


@dataclass
class Client:
    pin: Pin
    ledger: Ledger
    chat: Source
    embedder: Source
    brake: Brake
    slots: int
    calls: int = 0
    """Chat replies received so far, not counting those found in the ledger."""
    fault: Exception | None = None
    """An error of ours, such as a full disk. It ends the run instead of failing a cell."""
    _in_flight: dict[str, asyncio.Task[Reply]] = field(default_factory=dict)

    async def reply(self, source: Source, request: Request, priority: int) -> Reply:
        """The ledger's reply, that of an identical request in flight, or a new one."""
        try:
            if (task := self._in_flight.get(request.key)) is None:
                if known := self.ledger.reply(request.key):
                    return known
                task = asyncio.create_task(self._fetch(source, request, priority))
                self._in_flight[request.key] = task
            return await asyncio.shield(task)  # another cell may be waiting for it too
        except CallFailed, Waiting:
            raise
        except Exception as error:
            self.fault = self.fault or error
            known_kind = isinstance(error, InputError | Unfinished)
            raise self.brake.pull(str(error) if known_kind else repr(error)) from None

    async def close(self) -> None:
        """Give up the requests that nothing waits for any more."""
        tasks = list(self._in_flight.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _fetch(self, source: Source, request: Request, priority: int) -> Reply:
        try:
            reply = await source.reply(request, priority)
            self.ledger.record(request, reply)
            self.calls += source is self.chat
            return reply
        finally:
            del self._in_flight[request.key]
