"""The embedded judge: a small model served by llama.cpp inside this process."""

from samejudge.judge.embedded.models import LocalModel, find_model
from samejudge.judge.embedded.server import DEFAULT_WINDOW, Endpoint, serve
from samejudge.judge.embedded.settings import SLOTS

__all__ = ["DEFAULT_WINDOW", "SLOTS", "Endpoint", "LocalModel", "find_model", "serve"]
