"""How llama.cpp is set up: private, pinned, and quick on prompts with long fixed openings."""

from pathlib import Path
from typing import Any

HOST = "127.0.0.1"

SLOTS = 1
"""Two requests that share an opening would each compute it if they ran side by side."""

_PROMPT_CACHE_MIB = 2048
"""About 28,000 tokens of the default model. The tools' openings take a fifth of that."""


def server_settings(path: Path, *, name: str, template: str, window: int, key: str) -> Any:
    import xllamacpp

    settings = xllamacpp.CommonParams()
    settings.model.path = str(path)
    settings.model_alias = {name}  # replies would otherwise report the path
    settings.verbosity = -1

    settings.hostnames = [HOST]
    settings.api_keys = [key]
    settings.ui = settings.endpoint_slots = settings.cors_credentials = False
    settings.cors_origins = ""

    settings.chat_template = template
    settings.enable_reasoning = 0
    settings.ctx_shift = False
    # Each slot owns a whole window, so no request can run another out of room.
    settings.n_parallel = SLOTS
    settings.n_ctx = window * SLOTS
    settings.kv_unified_per_slot = window  # n_ctx alone is rounded up

    settings.cache_ram_mib = _PROMPT_CACHE_MIB
    # Always look in the cache, even when the slot's last prompt starts the same way.
    settings.slot_prompt_similarity = 0

    # Replies quote their prompts, so guess three tokens from the last two. With the token
    # in hand that makes four, the width of the matrix kernels.
    speculation = settings.speculative
    speculation.types = [xllamacpp.common_speculative_type.COMMON_SPECULATIVE_TYPE_NGRAM_SIMPLE]
    speculation.ngram_simple.size_n = 2
    speculation.ngram_simple.size_m = 3

    _fit_to_machine(settings)
    return settings


def _fit_to_machine(settings: Any) -> None:
    """A GPU needs nothing: llama.cpp gives it as many layers as fit."""
    import joblib  # type: ignore[import-untyped]
    import xllamacpp

    for cpu in (settings.cpuparams, settings.cpuparams_batch):
        cpu.n_threads = joblib.cpu_count(only_physical_cores=True)  # within affinity and quota
        cpu.poll = 0
    kind = xllamacpp.ggml_backend_dev_type
    gpus = (kind.GGML_BACKEND_DEVICE_TYPE_GPU, kind.GGML_BACKEND_DEVICE_TYPE_IGPU)
    if not any(device["type"] in gpus for device in xllamacpp.get_device_info()):
        # Stopping waits for the batch in hand, and a CPU gains nothing from a larger one.
        settings.n_batch = settings.n_ubatch = 64
