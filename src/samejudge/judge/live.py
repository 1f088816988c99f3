"""Replies from a running server."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from samejudge.core.scores import Reason
from samejudge.judge.endpoint import Endpoint, Rejected, Unanswered
from samejudge.judge.handshake import diagnose
from samejudge.judge.messages import CallFailed, Json, Reply, Request, Waiting
from samejudge.judge.prices import Budget


@dataclass
class Brake:
    """Stops all new requests. Those in flight may finish."""

    reason: str | None = None

    def pull(self, reason: str) -> Waiting:
        self.reason = self.reason or reason
        return Waiting(self.reason)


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
    _replies: int = 0
    _examining: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def reply(self, request: Request, priority: int) -> Reply:
        async with self.endpoint.slots.held(priority):
            if self.brake.reason:
                raise Waiting(self.brake.reason)
            if self.budget is None:
                return await self._send(request)
            if not await self.budget.reserve(request):
                raise self.brake.pull(self.budget.reached)
            reply = None
            try:
                reply = await self._send(request)
                return reply
            finally:
                self.budget.settle(request, reply)

    async def _send(self, request: Request) -> Reply:
        try:
            reply = await self.endpoint.post(self.path, request.body, self.read)
        except Rejected as error:
            if "content_filter" not in str(error):
                await self._require_health()
            return Reply(str(error), "refused")
        except Unanswered as error:
            await self._require_health()
            raise CallFailed(Reason.NO_REPLY.because(str(error)), final=False) from None
        self._replies += 1
        return reply

    async def _require_health(self) -> None:
        """Stop the run unless the server has answered something since this failure."""
        replies = self._replies
        async with self._examining:
            if self._replies > replies:
                return
            if self.brake.reason:
                raise Waiting(self.brake.reason)
            try:
                await self.endpoint.post(
                    self.path, self.greeting.body, self.read, must_connect=True
                )
            except (Rejected, Unanswered) as error:
                raise self.brake.pull(str(diagnose(error, self.endpoint, self.name))) from None
            self._replies += 1
