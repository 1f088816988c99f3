"""Naming, downloading and converting models. Downloads come from a hub on loopback."""

import hashlib
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import gguf
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors import safe_open

from samejudge.core.errors import InputError, Unfinished
from samejudge.judge.embedded import convert, find_model, hub
from samejudge.judge.embedded.models import TINY

COMMIT = "c" * 40
CONTENT = b"GGUF" + bytes(2_000_000)
SPEC = "owner/repo/q4/model.gguf"


@pytest.fixture
def local_hub(tmp_path, monkeypatch):
    state = SimpleNamespace(requests=[], refusing=False)

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.requests.append((self.command, self.headers["Range"]))
            start = int((self.headers["Range"] or "0").strip("bytes=-"))
            if not self.path.endswith("q4/model.gguf"):
                self.send_response(404)
                self.send_header("X-Error-Code", "EntryNotFound")
            elif state.refusing and self.command == "GET":
                self.send_response(403)
            else:
                self.send_response(206 if start else 200)
                self.send_header("X-Repo-Commit", COMMIT)
                self.send_header("ETag", '"blob"')
                self.send_header("Content-Length", str(len(CONTENT) - start))
                if start:
                    whole = len(CONTENT)
                    self.send_header("Content-Range", f"bytes {start}-{whole - 1}/{whole}")
            self.end_headers()
            return start

        def do_GET(self):
            start = self.do_HEAD()
            if not state.refusing:
                self.wfile.write(CONTENT[start:])

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.chdir(tmp_path)
        yield state
        server.shutdown()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMEJUDGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_naming_a_built_in_model_imports_nothing_heavy():
    code = (
        "import sys, samejudge.judge.onnx_embedder, samejudge.judge.embedded as embedded;"
        "print(embedded.find_model(None).name);"
        "print({'xllamacpp', 'gguf', 'onnxruntime', 'huggingface_hub'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["HuggingFaceTB/SmolLM3-3B", "set()"]


def test_a_file_is_known_by_its_name_and_content(tmp_path):
    (tmp_path / "mine.gguf").write_bytes(CONTENT)
    model = find_model(str(tmp_path / "mine.gguf"))
    assert (model.name, model.revision) == ("mine.gguf", hashlib.sha256(CONTENT).hexdigest())


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("", "no model file"),
        ("absent.gguf", "no model file"),
        ("owner/repo", "no model file"),
        ("~nobody-at-all/a.gguf", "no model file"),
        ("notes.gguf", "not a GGUF file"),
        ("owner/repo/absent.gguf", "Cannot get owner/repo"),
    ],
)
def test_bad_names_are_bad_input(local_hub, tmp_path, spec, cause):
    (tmp_path / "notes.gguf").write_text("hello")
    with pytest.raises(InputError, match=cause):
        find_model(spec)


def test_a_hub_file_is_announced_then_needs_no_network(local_hub):
    said = []
    model = find_model(SPEC)
    assert (model.name, model.revision) == (SPEC, COMMIT)
    path = model.fetch(lambda line: said.append((line, set(local_hub.requests))))
    [(line, before)] = said
    assert "owner/repo (2 MB)" in line
    assert before == {("HEAD", None)}
    assert path.read_bytes() == CONTENT

    local_hub.requests.clear()
    assert find_model(SPEC).fetch(pytest.fail) == path
    assert local_hub.requests == []


def test_a_failed_download_is_one_line_and_resumes(local_hub, tmp_path):
    local_hub.refusing = True
    with pytest.raises(Unfinished, match=r"\ACould not download owner/repo.*403.*resume\.\Z"):
        find_model(SPEC).fetch(print)

    [partial] = tmp_path.glob("hub/*/blobs/*.incomplete")
    partial.write_bytes(CONTENT[:1000])
    local_hub.refusing = False
    assert find_model(SPEC).fetch(print).read_bytes() == CONTENT
    assert local_hub.requests[-1] == ("GET", "bytes=1000-")


def test_a_full_disk_stops_the_download_before_it_starts(local_hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with pytest.raises(Unfinished, match=r"needs 2 MB .* has 1 MB free"):
        find_model(SPEC).fetch(print)
    assert ("GET", None) not in local_hub.requests


def test_an_interrupted_conversion_leaves_no_model(cache, monkeypatch):
    def interrupted(*arguments):
        arguments[-1].write_bytes(b"GGUF")
        raise KeyboardInterrupt

    monkeypatch.setattr(convert, "convert", interrupted)
    with pytest.raises(KeyboardInterrupt):
        TINY.fetch(print)
    assert {path.suffix for path in cache.iterdir()} <= {".lock"}


def test_a_cache_that_cannot_be_written_is_named(cache):
    cache.write_text("a file, not a folder")
    with pytest.raises(Unfinished, match="SAMEJUDGE_CACHE"):
        TINY.fetch(print)


def test_two_starts_at_once_convert_once(cache):
    said = []
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(TINY.fetch, [said.append] * 2)
    assert first == second
    assert first.parent == cache
    assert first.stat().st_size <= TINY.size
    assert sum(line.startswith("Converting") for line in said) == 1


def test_query_rows_are_reordered_and_rounded_closely():
    [shard] = hub.download(TINY.name, TINY.revision, TINY.shards, print)
    key = "model.layers.0.self_attn.q_proj.weight"
    with safe_open(shard, "numpy") as file:
        original = file.get_tensor(key).astype(np.float32)
    quantised = convert._Tensor(shard, key, original.shape).quantised(head_size=64)
    restored = gguf.dequantize(quantised, gguf.GGMLQuantizationType.Q4_0)
    expected = original[[0, 32, 1, 33]]
    assert np.linalg.norm(restored[:4] - expected) < 0.15 * np.linalg.norm(expected)
