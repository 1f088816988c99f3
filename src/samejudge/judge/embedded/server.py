"""llama.cpp's server inside this process, set up for a pinned judge."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from samejudge.core.errors import InputError
from samejudge.judge.embedded.hub import Say
from samejudge.judge.embedded.models import BuiltIn, LocalModel

DEFAULT_WINDOW = 8192
SLOTS = 2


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
    path = model.fetch(say)
    window = context_window or DEFAULT_WINDOW
    key = secrets.token_urlsafe()
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    import xllamacpp

    params = _params(path, window, key)
    params.model_alias = {model.name}  # replies would otherwise report the path
    params.chat_template = model.template if isinstance(model, BuiltIn) else ""
    try:
        server = xllamacpp.Server(params)
    except RuntimeError as error:
        raise InputError(f"llama.cpp cannot load {path}.") from error
    try:
        yield Endpoint(f"{server.listening_address}/v1", key, window, SLOTS)
    finally:
        del server


def _params(path: Path, window: int, key: str) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.hostnames = ["127.0.0.1"]
    params.api_keys = [key]
    params.ui = params.endpoint_slots = params.cors_credentials = False
    params.cors_origins = ""
    params.verbosity = -1
    params.enable_reasoning = 0
    params.n_parallel = SLOTS
    params.n_ctx = window * SLOTS
    params.cache_ram_mib = 2048
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads = os.process_cpu_count() or 1
        cpu.poll = 0
    return params
