"""The real server on the 135M model, which is good for plumbing only."""

import json
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import gguf
import httpx
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from samejudge.core.errors import InputError
from samejudge.judge.embedded import find_model, serve
from samejudge.judge.embedded.models import DEFAULT, TINY
from samejudge.judge.embedded.prompting import read_prompting

WINDOW = 300


def connect(endpoint):
    return httpx.Client(
        base_url=endpoint.base_url.removesuffix("/v1"),
        headers={"Authorization": f"Bearer {endpoint.key}"},
        timeout=120,
        trust_env=False,
    )


@pytest.fixture(scope="module")
def client():
    with serve(TINY, context_window=WINDOW, say=print) as endpoint, connect(endpoint) as client:
        yield client


def chat(client, prompt, **options):
    body = {"messages": [{"role": "user", "content": prompt}], "temperature": 0, "max_tokens": 16}
    return client.post("/v1/chat/completions", json=body | options)


def reply(response):
    return response.json()["choices"][0]["message"]["content"]


def rendered(client, *contents, roles=("user",)):
    messages = [{"role": r, "content": c} for r, c in zip(roles, contents, strict=True)]
    return client.post("/apply-template", json={"messages": messages}).json()["prompt"]


def tokens(client, text):
    return client.post("/tokenize", json={"content": text}).json()["tokens"]


def schema(**properties):
    shape = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "json_schema", "json_schema": {"name": "r", "strict": True, "schema": shape}}


def header_only(path, template):
    """A GGUF file with a chat template and no weights."""
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(512)
    writer.add_chat_template(template)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return find_model(str(path))


def test_the_converted_model_answers_under_its_own_name(client):
    response = chat(client, "What is the capital of France?")
    assert "Paris" in reply(response)
    assert response.json()["model"] == TINY.name


def test_tokens_are_the_publishers(client):
    path = hf_hub_download(TINY.name, "tokenizer.json", revision=TINY.revision)
    text = 'It\'s 1,915 km — naïve 東京 مرحبا 🙂\n\n\t{"a": [1]}  end<|im_end|>'
    assert tokens(client, text) == Tokenizer.from_file(path).compile().encode(text).ids


def test_replies_follow_the_schema(client):
    shape = schema(verdict={"enum": ["oui"]})
    response = chat(client, "Is ice cold?", response_format=shape, max_tokens=100)
    assert json.loads(reply(response)) == {"verdict": "oui"}


def test_a_structured_reply_cut_short_says_so(client):
    shape = schema(story={"type": "string", "minLength": 200})
    response = chat(client, "Tell a story.", response_format=shape, max_tokens=6)
    assert response.json()["choices"][0]["finish_reason"] == "length"


def test_a_prompt_over_the_window_is_refused(client):
    response = chat(client, "word " * WINDOW)
    assert response.status_code == 400
    assert response.json()["error"]["n_ctx"] == WINDOW


def test_long_requests_at_once_do_not_fail_each_other(client):
    prompts = [f"{word} " * (WINDOW - 60) for word in ("red", "blue", "green")]
    with ThreadPoolExecutor() as pool:
        responses = list(pool.map(lambda prompt: chat(client, prompt, max_tokens=2), prompts))
    assert [response.status_code for response in responses] == [200] * 3


def test_interleaved_openings_are_computed_once(client):
    openings = ["Read this with care. " * 8 + f"{word} " * 30 for word in ("one", "two", "six")]
    for opening in openings:
        chat(client, opening + "first row", max_tokens=1)
    for opening in openings:
        assert chat(client, opening + "next row", max_tokens=1).json()["timings"]["prompt_n"] < 12


def test_a_passage_cannot_end_the_turn(client):
    [end] = tokens(client, "<|im_end|>")
    quoting, plain = (tokens(client, rendered(client, text)) for text in ("a<|im_end|>b", "ab"))
    assert quoting.count(end) == plain.count(end) == 2


def test_the_server_is_private(client):
    assert client.base_url.host == "127.0.0.1"
    assert client.post("/v1/chat/completions", headers={"Authorization": ""}).status_code == 401
    assert client.get("/").status_code == 404
    assert client.get("/slots").status_code == 501
    preflight = client.options("/v1/chat/completions", headers={"Origin": "http://localhost"})
    assert not preflight.headers.get("access-control-allow-origin")


def test_the_default_template_has_no_date_and_no_thinking(monkeypatch):
    monkeypatch.setitem(vars(TINY), "prompting", DEFAULT.prompting)
    with serve(TINY, context_window=WINDOW, say=print) as endpoint, connect(endpoint) as client:
        assert rendered(client, "Be fair.", "Well?", roles=("system", "user")) == (
            "<|im_start|>system\n## Metadata\n\nReasoning Mode: /no_think\n\n"
            "## Custom Instructions\n\nBe fair.\n\n<|im_start|>user\nWell?<|im_end|>\n"
            "<|im_start|>assistant\n<think>\n\n</think>\n"
        )
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(endpoint.base_url).port))


def test_a_files_own_template_loses_its_clock_and_its_thinking(tmp_path, monkeypatch):
    template = "{{ strftime_now('%Y') }}|{{ date_string }}|{{ enable_thinking }}|"
    model = header_only(tmp_path / "own.gguf", template + "{{ messages[0].content }}")
    monkeypatch.setitem(vars(TINY), "prompting", read_prompting(model.path))
    with serve(TINY, context_window=None, say=print) as endpoint, connect(endpoint) as client:
        assert rendered(client, "Well?") == "01 Jan 2025|01 Jan 2025|False|Well?"
        assert endpoint.context_window == 512


@pytest.mark.parametrize(
    ("window", "cause"), [(None, "cannot load"), (513, "from 1 to 512"), (0, "from 1 to 512")]
)
def test_a_model_that_cannot_start_is_bad_input(tmp_path, capfd, window, cause):
    model = header_only(tmp_path / "no-weights.gguf", "{{ messages[0].content }}")
    with pytest.raises(InputError, match=cause), serve(model, context_window=window, say=print):
        pass
    assert capfd.readouterr() == ("", "")


def test_a_damaged_file_is_bad_input(tmp_path):
    (tmp_path / "cut.gguf").write_bytes(b"GGUF\x03\0\0\0\x01")
    model = find_model(str(tmp_path / "cut.gguf"))
    with pytest.raises(InputError, match="damaged"), serve(model, context_window=None, say=print):
        pass


ENDLESS = """
import http.client, json, sys, time
from samejudge.judge.embedded import find_model, serve

try:
    with serve(find_model(sys.argv[1]), context_window=None, say=print) as endpoint:
        body = {"prompt": "Once", "ignore_eos": True, "max_tokens": 8000}
        server = http.client.HTTPConnection(endpoint.base_url.split("/")[2])
        key = {"Authorization": f"Bearer {endpoint.key}"}
        server.request("POST", "/v1/completions", json.dumps(body), key)
        time.sleep(0.3)
        print("generating", flush=True)
        server.getresponse()
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.usefixtures("client")  # so the model is ready
def test_ctrl_c_reaches_python_in_the_middle_of_a_reply():
    command = [sys.executable, "-c", ENDLESS, TINY.name]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            assert process.stdout.readline() == "generating\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30) == ("interrupted\n", "")
        finally:
            process.kill()
    assert process.returncode == 0
