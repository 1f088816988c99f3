"""Starting and stopping llama.cpp's server inside this process."""

import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from samejudge.core.errors import InputError
from samejudge.judge.embedded.hub import Say
from samejudge.judge.embedded.models import BuiltIn, LocalModel
from samejudge.judge.embedded.prompting import read_prompting
from samejudge.judge.embedded.settings import HOST, SLOTS, server_settings

DEFAULT_WINDOW = 8192


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    key: str = field(repr=False)
    context_window: int
    """Tokens that one request may use, prompt and reply together."""
    slots: int
    """How many requests to keep in flight."""


@contextmanager
def serve(model: LocalModel, *, context_window: int | None, say: Say) -> Iterator[Endpoint]:
    """Serve the model on loopback, downloading and converting it first if need be."""
    llama = _runtime()
    path = model.fetch(say)
    prompting = model.prompting if isinstance(model, BuiltIn) else read_prompting(path)
    window = min(DEFAULT_WINDOW, prompting.longest) if context_window is None else context_window
    if not 0 < window <= prompting.longest:
        raise InputError(
            f"The context window of {model.name} must be from 1 to {prompting.longest} tokens, "
            f"not {window}."
        )
    key = secrets.token_urlsafe()
    settings = server_settings(
        path, name=model.name, template=prompting.template, window=window, key=key
    )
    try:
        server = llama.Server(settings)
    except RuntimeError as error:
        raise InputError(
            f"llama.cpp cannot load {path} with a window of {window} tokens. "
            "The file may be damaged, of an unknown architecture or too large for the memory."
        ) from error
    try:
        yield Endpoint(f"{server.listening_address}/v1", key, window, SLOTS)
    finally:
        _hang_up(urlsplit(server.listening_address).port)
        del server  # its destructor is the only way to stop it


def _hang_up(port: int | None) -> None:
    """End the server's open connections: it would wait on a half-answered one for ever."""
    for descriptor in Path("/dev/fd").glob("*"):
        with suppress(OSError):  # not a socket, not connected, or closed meanwhile
            borrowed = socket.socket(fileno=int(descriptor.name))
            try:
                if borrowed.getsockname() == (HOST, port) and borrowed.getpeername():
                    borrowed.shutdown(socket.SHUT_RDWR)
            finally:
                borrowed.detach()


def _runtime() -> Any:
    # OpenMP reads this on loading. Its default spins for milliseconds at every barrier,
    # which starves the thread that it waits for when the machine is busy. Sleeping at once
    # slows generation by two fifths.
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")
    try:
        import xllamacpp
    except ImportError as error:
        raise InputError(
            f"The embedded judge cannot start: {error}. On Linux it needs the system's OpenMP "
            "library (libgomp1 on Debian and Ubuntu). Install that, or name another judge."
        ) from error
    return xllamacpp
