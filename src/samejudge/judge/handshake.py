"""The check before a run: is the judge there, and what does it accept?"""

import re
from collections.abc import Awaitable, Callable
from contextlib import suppress

from pydantic import BaseModel

from samejudge.core.errors import InputError, Unfinished
from samejudge.core.pin import Dialect, Pin
from samejudge.judge.endpoint import Endpoint, Rejected, Unanswered
from samejudge.judge.messages import Reply, Request, chat_request

# The parameter is known and its value is wrong, which is for the user to mend.
_OUT_OF_RANGE = re.compile("between|too large|above|at most|less than|greater than|range|exceed")


class Ready(BaseModel):
    ready: bool


def greeting(pin: Pin) -> Request:
    """The smallest request that carries every pinned setting."""
    return chat_request(pin, 'Reply with this JSON and nothing else: {"ready": true}', Ready)


async def negotiate(
    pin: Pin, endpoint: Endpoint, send: Callable[[Request], Awaitable[Reply]]
) -> Pin:
    """The pin with the dialect that the endpoint accepts."""
    preset, tried = pin.dialect, [pin.dialect]

    async def greet(dialect: Dialect) -> Reply:
        return await send(greeting(pin.model_copy(update={"dialect": dialect})))

    while True:
        try:
            reply = await greet(dialect := tried[-1])
            break
        except (Rejected, Unanswered) as error:
            conceded = _conceded(tried[-1], error)
            if conceded is None or conceded in tried:
                raise diagnose(error, endpoint, f"the model {pin.model!r}") from None
            tried.append(conceded)
    # An error can echo the whole request, so a parameter dropped on the way may be innocent.
    for name in dialect.dropped[len(preset.dropped) : -1]:
        kept = dialect.model_copy(
            update={"dropped": tuple(n for n in dialect.dropped if n != name)}
        )
        with suppress(Rejected, Unanswered):
            await greet(kept)
            dialect = kept
    window = None if pin.context_window else await endpoint.context_window(pin.model)
    found = {"context_window": window, "reported_model": reply.model or None, "checked": True}
    return pin.model_copy(update={"dialect": dialect.model_copy(update=found)})


def diagnose(
    error: Rejected | Unanswered, endpoint: Endpoint, asked: str
) -> InputError | Unfinished:
    """One line that names what failed: the address, the key, or what was asked for."""
    url, variable = endpoint.address.public, endpoint.address.key_variable
    if isinstance(error, Unanswered):
        return Unfinished(f"No answer from the address {url} for {asked}: {error}")
    if error.status in (401, 403):
        if endpoint.address.headers:
            return InputError(f"{url} refused the key in {variable}: {error}")
        return InputError(f"{url} wants a key{f' in {variable}' if variable else ''}: {error}")
    if error.status < 400 or (error.status in (404, 405) and "model" not in str(error).lower()):
        return InputError(f"The address {url} does not serve {asked}: {error}")
    return InputError(f"{url} refused {asked}: {error}")


def _conceded(dialect: Dialect, error: Rejected | Unanswered) -> Dialect | None:
    """The dialect without the parameter that the error names."""
    if not isinstance(error, Rejected) or error.status not in (400, 422):
        return None
    message = str(error).lower().replace("json_schema", "response_format")
    if _OUT_OF_RANGE.search(message):
        return None
    for name in ("temperature", "seed", "response_format"):
        if name in message and name not in dialect.dropped:
            return dialect.model_copy(update={"dropped": (*dialect.dropped, name)})
    if dialect.limit_name in message:
        other = "max_completion_tokens" if dialect.limit_name == "max_tokens" else "max_tokens"
        return dialect.model_copy(update={"limit_name": other})
    return None
