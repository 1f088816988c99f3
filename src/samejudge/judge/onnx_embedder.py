"""The local embedder: a sentence encoder on ONNX Runtime."""

import json
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from samejudge.core.errors import InputError
from samejudge.judge.embedded.hub import Say, download

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"

_WINDOW = 256
"""Tokens read at once, markers included: the default model's limit in sentence-transformers."""


class OnnxEmbedder:
    """Any hub repository with `tokenizer.json` and a mean-pooled encoder in `onnx/model.onnx`."""

    def __init__(self, repo: str, revision: str | None, say: Say) -> None:
        tokeniser, model = download(repo, revision, ["tokenizer.json", "onnx/model.onnx"], say)
        self.revision = tokeniser.parent.name
        """The commit in use."""
        try:
            self._tokeniser = _whole_text_tokeniser(tokeniser)
            self._session = _session(model)
            self._inputs = [node.name for node in self._session.get_inputs()]
            # What the tokeniser puts before a text, such as [CLS], and after it.
            marked, bare = self._tokeniser.encode("a").ids, self._tokens("a")
            start = marked.index(bare[0])
            self._before, self._after = marked[:start], marked[start + len(bare) :]
            self.embed("a")
        except Exception as error:  # both libraries raise bare exceptions
            cause = str(error).partition("\n")[0]
            raise InputError(f"{repo} cannot serve as an embedder: {cause}") from error

    def embed(self, text: str) -> NDArray[np.float32]:
        """The unit vector along the mean of all token states. Long text is read in even windows."""
        import numpy as np

        tokens = np.array(self._tokens(text), dtype=np.int64)
        room = _WINDOW - len(self._before) - len(self._after)
        windows = np.array_split(tokens, max(1, math.ceil(len(tokens) / room)))
        total = np.sum([self._states(window.tolist()).sum(axis=0) for window in windows], axis=0)
        return np.asarray(total / np.linalg.norm(total), dtype=np.float32)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokeniser.encode(text, add_special_tokens=False).ids)

    def _states(self, window: list[int]) -> NDArray[np.float32]:
        import numpy as np

        ids = np.array([[*self._before, *window, *self._after]], dtype=np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0]
        return np.reshape(states, (ids.size, states.shape[2]))


def _whole_text_tokeniser(path: Path) -> Any:
    from tokenizers import Tokenizer

    # The default model's file pads to 128 tokens and cuts there.
    settings = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
    tokeniser = Tokenizer.from_str(json.dumps(settings))
    return tokeniser.compile() if hasattr(tokeniser, "compile") else tokeniser  # new in 1.0


def _session(model: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # the user may have imported it already
    # One quiet thread: the judge needs the cores, and sums then never depend on their number.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
