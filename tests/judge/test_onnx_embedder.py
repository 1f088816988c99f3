import socket

import numpy as np
import pytest

from samejudge.core.errors import InputError
from samejudge.judge import onnx_embedder
from samejudge.judge.onnx_embedder import DEFAULT_MODEL, DEFAULT_REVISION, OnnxEmbedder


@pytest.fixture(scope="module")
def embedder():
    return OnnxEmbedder(DEFAULT_MODEL, DEFAULT_REVISION, print)


@pytest.mark.parametrize("text", ["", " \n", "Who wrote it?", "東京 🙂 [SEP]", "word " * 600])
def test_any_text_gives_a_unit_vector(embedder, text):
    vector = embedder.embed(text)
    assert (vector.shape, vector.dtype) == ((384,), np.float32)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-6)


def test_a_paraphrase_is_nearer_than_another_subject(embedder):
    question = embedder.embed("Who composed The Four Seasons?")
    assert question @ embedder.embed("Which composer wrote The Four Seasons?") > 0.8
    assert question @ embedder.embed("How do I reset my router?") < 0.2


@pytest.mark.parametrize("sentences", [20, 80])
def test_the_end_of_a_long_text_counts(embedder, sentences):
    opening = "The committee met again on Tuesday. " * sentences
    ending = "Volcanoes erupt with molten lava. "
    topic = embedder.embed(ending)
    gain = topic @ embedder.embed(opening + ending * 12) - topic @ embedder.embed(opening)
    assert gain > 0.05


def test_a_cached_model_loads_in_silence_and_repeats_itself(embedder, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("asked"))
    again = OnnxEmbedder(DEFAULT_MODEL, DEFAULT_REVISION, pytest.fail)
    assert again.revision == DEFAULT_REVISION
    assert np.array_equal(again.embed("Same text."), embedder.embed("Same text."))


def test_files_that_are_no_encoder_are_bad_input(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("{}")
    monkeypatch.setattr(onnx_embedder, "download", lambda *_: [tmp_path / "file"] * 2)
    with pytest.raises(InputError, match="owner/repo cannot serve as an embedder"):
        OnnxEmbedder("owner/repo", None, print)
