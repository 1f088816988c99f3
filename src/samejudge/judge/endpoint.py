"""HTTP to an OpenAI-compatible server, with bounded retries."""

import asyncio
import json
import random
import re
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import override
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import truststore

from samejudge.judge.messages import MALFORMED, Json, Reply, Waiting
from samejudge.judge.presets import Address
from samejudge.judge.slots import Brake, Quota, Slots

FIRST_DELAY = 0.5
"""Seconds before the first retry. The delay doubles up to _LONGEST_DELAY."""
_LONGEST_DELAY = 8
_LONGEST_RETRY_AFTER = 120
# A request gives up after six errors, three time-outs or twelve rate limits.
_PATIENCE = 12
_ERROR, _TIME_OUT, _RATE_LIMIT = 2, 4, 1
_ABOUT_THE_TEXT = re.compile(
    r"content.(filter|policy)|invalid_prompt|context.(length|size|window)|too long|^HTTP 413",
    re.IGNORECASE,
)


class Rejected(Exception):
    """The server refused the request, and would refuse it again."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)  # unpickling passes these again
        self.status = status

    @override
    def __str__(self) -> str:
        return "HTTP {}, {}".format(*self.args)


class Unanswered(Exception):
    """No reply came, though one still might."""

    def __init__(self, cause: str, wear: int = _ERROR, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.wear = wear
        self.retry_after = retry_after or 0
        self.maybe_billed = retry_after is None
        """No error status came back, so the judge may have done the work."""


class Endpoint:
    """A server at one address. It speaks plain HTTP, so no SDK reads settings or keys unasked."""

    def __init__(self, address: Address, slots: Slots, session: aiohttp.ClientSession) -> None:
        self.address = address
        self.slots = slots
        self._session = session
        # Retries keep their slot, so each attempt also passes this gate, which finds the quota.
        self._quota = Quota(slots.cap)
        self.brake = Brake()
        self.on_loss: Callable[[str], None] = lambda body: None
        """Told of each attempt that may have been billed and gave no reply."""

    @classmethod
    @asynccontextmanager
    async def open(
        cls, address: Address, slots: Slots, timeout_seconds: float | None
    ) -> AsyncIterator[Endpoint]:
        tls = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls),
            headers=address.headers | {"Content-Type": "application/json"},
            timeout=aiohttp.ClientTimeout(total=timeout_seconds, sock_connect=20),
            cookie_jar=aiohttp.DummyCookieJar(),
            proxy=_proxy_for(address.url),
        ) as session:
            yield cls(address, slots, session)

    async def post(
        self, path: str, body: str, read: Callable[[Json], Reply], *, greeting: bool = False
    ) -> Reply:
        """Send until a reply comes or patience runs out. The caller holds a slot throughout.

        A greeting goes first, as others wait for its verdict, and gives up if no server is there.
        """
        patience, delay = _PATIENCE, FIRST_DELAY
        while True:
            try:
                async with self._quota.held(0 if greeting else patience):
                    if self.brake.reason:
                        raise Waiting(self.brake.reason)
                    cuts = self._quota.cuts
                    reply = await self._attempt(path, body, read)
            except Unanswered as error:
                if error.wear != _ERROR:
                    self._quota.shrink(cuts)
                patience -= error.wear
                no_server = isinstance(error.__cause__, aiohttp.ClientConnectorError)
                if error.maybe_billed and not no_server:
                    self.on_loss(body)
                hopeless = error.retry_after > _LONGEST_RETRY_AFTER or (greeting and no_server)
                if patience <= 0 or hopeless:
                    raise
                await asyncio.sleep(max(error.retry_after, delay * random.uniform(0.5, 1)))
                delay = min(2 * delay, _LONGEST_DELAY)
            else:
                self._quota.grow()
                return reply

    async def context_window(self, model: str) -> int | None:
        """The model's window, from servers that list it: vLLM, OpenRouter and llama.cpp."""
        with suppress(aiohttp.ClientError, TimeoutError, *MALFORMED):
            url = self.address.route("models")
            async with asyncio.timeout(10), self._session.get(url, allow_redirects=False) as listed:
                for entry in json.loads(await listed.read())["data"]:
                    if entry["id"] == model:
                        size = entry.get("max_model_len") or entry.get("context_length")
                        return int(size or entry["meta"]["n_ctx"])
        return None

    async def _attempt(self, path: str, body: str, read: Callable[[Json], Reply]) -> Reply:
        try:
            # A redirect could carry the key to another host.
            async with self._session.post(
                self.address.route(path), data=body.encode(), allow_redirects=False
            ) as response:
                content = await response.read()
        except TimeoutError:
            raise Unanswered("timed out (see --timeout)", _TIME_OUT) from None
        except aiohttp.ClientError as error:
            raise Unanswered(self.address.redact(str(error) or type(error).__name__)) from error
        status = response.status
        if status == HTTPStatus.OK:
            try:
                return read(json.loads(content))
            except MALFORMED:
                raise Unanswered(f"not a whole reply: {self._message(content)}") from None
        if status < 500 and status not in (408, 409, 429):
            raise Rejected(status, self._message(content))
        wear = _RATE_LIMIT if status == HTTPStatus.TOO_MANY_REQUESTS else _ERROR
        raise Unanswered(f"HTTP {status}, {self._message(content)}", wear, _retry_after(response))

    def _message(self, content: bytes) -> str:
        try:
            body = json.loads(content)
        except ValueError:
            body = content.decode(errors="replace")
        return error_message(body, self.address.redact)


def is_lasting(error: str) -> bool:
    """Whether an error is about the request's own text. Any other may lie with the account."""
    return bool(_ABOUT_THE_TEXT.search(error))


def error_message(body: object, redact: Callable[[str], str] = str) -> str:
    """One short, printable line from an error body."""
    match body:
        case {"error": dict(error)} | [{"error": dict(error)}]:
            parts = (error.get(name) for name in ("code", "param", "message"))
            text = " ".join(str(part) for part in parts if part)
        case _:
            text = str(body)
    words = "".join(char if char.isprintable() else " " for char in redact(text)).split()
    return " ".join(words)[:300]


def _retry_after(response: aiohttp.ClientResponse) -> float:
    with suppress(KeyError, ValueError):
        return float(response.headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(response.headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(response.headers["retry-after"]).timestamp() - time.time()
    return 0


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    host = parts.hostname or ""
    if host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(host):
        return None
    return getproxies().get(parts.scheme)
