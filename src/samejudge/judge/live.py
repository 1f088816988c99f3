"""Replies from a running server."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from samejudge.core.scores import Reason
from samejudge.judge.endpoint import Endpoint, Rejected, Unanswered, is_lasting
from samejudge.judge.handshake import diagnose
from samejudge.judge.messages import CallFailed, Json, Reply, Request, Waiting
from samejudge.judge.prices import Budget
from samejudge.judge.slots import Brake

_SILENT_ROWS = 10
"""When this many rows in turn get no reply, the judge is down even if it answers a greeting."""


@dataclass
class LiveRoute:
    """One route of an endpoint. It tells a request that fails from a judge that is down."""

    endpoint: Endpoint
    path: str
    read: Callable[[Json], Reply]
    greeting: Request
    """A request that a healthy server answers."""
    name: str
    brake: Brake
    budget: Budget | None = None
    unanswered_before: int = 0
    """This many rows got no reply last time. They come first again, and must not block the rest."""
    _replies: int = 0
    _silent_rows: set[int] = field(default_factory=set)
    _examining: asyncio.Lock = field(default_factory=asyncio.Lock)

    def __post_init__(self) -> None:
        self.endpoint.brake = self.brake
        if self.budget:
            self.endpoint.on_loss = self._charge_loss

    async def reply(self, request: Request, priority: int) -> Reply:
        async with self.endpoint.slots.held(priority):
            if self.brake.reason:
                raise Waiting(self.brake.reason)
            try:
                reply = await self._post(request)
            except Rejected as error:
                if is_lasting(str(error)):
                    return Reply(str(error), "refused")
                if error.status in (401, 402):
                    raise self._stop(error) from None
                await self._require_health()
                raise CallFailed(Reason.REFUSED.because(str(error)), final=False) from None
            except Unanswered as error:
                self._silent_rows.add(priority)  # which is the row's position
                if len(self._silent_rows) >= _SILENT_ROWS + self.unanswered_before:
                    raise self._stop(error) from None
                await self._require_health()
                raise CallFailed(Reason.NO_REPLY.because(str(error)), final=False) from None
            self._replies += 1
            self._silent_rows.clear()
            return reply

    async def greet(self, greeting: Request) -> Reply:
        """Try the server out. That needs no slot, but is paid for like any request."""
        return await self._post(greeting, greeting=True)

    async def _post(self, request: Request, *, greeting: bool = False) -> Reply:
        if self.budget and not await self.budget.reserve(request):
            raise self.brake.pull(self.budget.reached)
        reply = None
        try:
            reply = await self.endpoint.post(self.path, request.body, self.read, greeting=greeting)
            return reply
        finally:
            if self.budget:
                self.budget.settle(request, reply)

    def _stop(self, error: Rejected | Unanswered) -> Waiting:
        return self.brake.pull(str(diagnose(error, self.endpoint, self.name)))

    def _charge_loss(self, body: str) -> None:
        if self.budget and not self.budget.charge_loss(body):
            raise self.brake.pull(self.budget.reached)

    async def _require_health(self) -> None:
        """Stop the run unless the server has answered something since this failure."""
        replies = self._replies
        async with self._examining:
            if self.brake.reason:
                raise Waiting(self.brake.reason)
            if self._replies > replies:
                return
            try:
                await self.greet(self.greeting)
            except (Rejected, Unanswered) as error:
                raise self._stop(error) from None
            self._replies += 1
