"""What the server sees."""

import json
import pickle
import time
from collections import Counter

import pytest
from aiohttp import web
from ferry import CLEAN, MIXED, distinct
from loopback import DROP, Loopback, error, respond

from samejudge import InputError, Unfinished
from samejudge.core.scores import Reason
from samejudge.judge.connection import JudgeOptions
from samejudge.judge.endpoint import Rejected
from samejudge.judge.prices import listed_price

QUICK = {"tools": "llamaindex", "metrics": "faithfulness", "native_only": True}


def test_every_request_carries_the_pin_and_nothing_else(scored, server):
    extra = {"reasoning_effort": "low"}
    metrics = "faithfulness,answer_relevancy,context_relevancy"
    scored([MIXED], seed=7, max_tokens=999, extra_body=extra, metrics=metrics)
    for call in server.chats:
        settings = {k: v for k, v in call.body.items() if k not in ("messages", "response_format")}
        assert (
            settings
            == {"model": "scripted", "temperature": 0, "seed": 7, "max_tokens": 999} | extra
        )
    assert len({call.kind for call in server.chats}) == 15


def test_schemas_are_in_the_strict_subset(scored, server):
    scored([MIXED])
    formats = [c.body["response_format"] for c in server.chats if "response_format" in c.body]
    schemas = [each["json_schema"]["schema"] for each in formats]
    for schema in (part for whole in schemas for part in (whole, *whole.get("$defs", {}).values())):
        if schema["type"] == "object":
            assert schema["additionalProperties"] is False
            assert schema["required"] == list(schema["properties"])
            assert not any("default" in field for field in schema["properties"].values())


def test_a_native_row_costs_ten_calls_and_a_second_run_none(scored, server):
    first = scored(distinct(5), native_only=True)
    assert len(server.chats) == 50 == sum(usage.calls for usage in first.info.usage)
    server.calls.clear()
    assert scored(distinct(5), native_only=True).scores.equals(first.scores)
    assert server.calls == []


def test_no_request_is_sent_twice_even_while_in_flight(scored, server):
    server.latency = 0.05
    scored([MIXED | {"id": name} for name in "abc"])
    assert max(Counter(json.dumps(call.body) for call in server.calls).values()) == 1


def test_separate_samples_get_separate_seeds(scored, server, tmp_path):
    options = {"tools": "ragas", "metrics": "answer_relevancy", "native_only": True}
    scored([CLEAN], **options, repeats=2, out=tmp_path / "cold")
    assert len({call.body["seed"] for call in server.chats}) == len(server.chats) == 2
    server.calls.clear()
    scored([CLEAN], **options, repeats=2, temperature=0.7)
    assert len({call.body["seed"] for call in server.chats}) == len(server.chats) == 6


def test_the_cap_is_reached_and_never_passed(scored, server):
    server.latency = 0.1
    scored(distinct(6), concurrency=7, native_only=True)
    assert server.peak == 7


@pytest.mark.parametrize(
    ("name", "rejection"),
    [
        ("temperature", {"param": "temperature", "code": "unsupported_value"}),
        ("seed", {"message": 'Unknown name "seed": Cannot find field.'}),
        ("response_format", {"message": "json_schema is not supported by this model"}),
        ("max_tokens", {"param": "max_tokens", "message": "Use max_completion_tokens."}),
    ],
)
def test_a_rejected_parameter_is_dropped_for_all_and_recorded(scored, server, name, rejection):
    server.override = lambda call: error(400, **rejection) if name in call.body else None
    run = scored([CLEAN, MIXED], **QUICK)
    assert list(run.scores.score) == [1, 0]
    assert [name in call.body for call in server.calls] == [True, False, False, False]
    dialect = run.info.pin.dialect
    assert name in dialect.dropped or dialect.limit_name == "max_completion_tokens"
    assert ("temp:unset" in run.info.signature) == (name == "temperature")


@pytest.mark.parametrize(
    ("provider", "variable", "limit", "absent"),
    [
        ("openai", "OPENAI_API_KEY", "max_tokens", None),
        ("anthropic", "ANTHROPIC_API_KEY", "max_tokens", "seed"),
        ("gemini", "GEMINI_API_KEY", "max_tokens", None),
        ("openrouter", "OPENROUTER_API_KEY", "max_tokens", None),
        ("vllm", "VLLM_API_KEY", "max_tokens", None),
        ("llamacpp", "LLAMA_API_KEY", "max_tokens", None),
        ("ollama", None, "max_tokens", None),
    ],
)
def test_each_preset_sends_its_own_key_and_no_other(
    scored, server, monkeypatch, provider, variable, limit, absent
):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", variable or "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, f"secret-{name}")
    scored([CLEAN], judge=f"{provider}:m", **QUICK)
    (call,) = server.chats
    assert call.path == "/v1/chat/completions"
    secrets = [value for value in call.headers.values() if "secret" in value]
    assert secrets == ([f"Bearer secret-{variable}"] if variable else [])
    assert limit in call.body
    assert absent not in call.body


@pytest.mark.parametrize(
    ("variable", "header", "value"),
    [
        ("AZURE_OPENAI_API_KEY", "api-key", "k3y"),
        ("AZURE_OPENAI_AD_TOKEN", "Authorization", "Bearer k3y"),
    ],
)
def test_azure_takes_a_key_or_an_entra_token(scored, server, monkeypatch, variable, header, value):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.origin + "/")
    monkeypatch.setenv(variable, "k3y")
    scored([CLEAN], judge="azure:my-deployment", embedder="azure:small", base_url=None)
    assert {call.path for call in server.calls} == {
        "/openai/v1/chat/completions",
        "/openai/v1/embeddings",
    }
    assert all(call.headers[header] == value for call in server.calls)
    assert server.chats[0].body["max_completion_tokens"] == 4096


def test_the_older_azure_route_keeps_its_query(scored, server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "k3y")
    url = f"{server.origin}/openai/deployments/d?api-version=2024-10-21"
    assert scored([CLEAN], judge="azure:d", base_url=url, **QUICK).info.pin.base_url == url
    assert server.chats[0].path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("kind", "reply", "message"),
    [
        ("Ready", lambda: error(401, message="no"), "wants a key in OPENAI_API_KEY"),
        ("Ready", lambda: error(404, code="model_not_found"), "refused the model 'scripted'"),
        ("Ready", lambda: web.Response(status=404, text="Not found"), "The address"),
        ("Ready", lambda: web.Response(status=307, headers={"Location": "/x"}), "The address"),
        ("embedding", lambda: error(404), "embeddings from 'counts'"),
    ],
)
def test_the_check_names_what_failed_in_one_line(scored, server, kind, reply, message):
    server.override = lambda call: reply() if call.kind == kind else None
    with pytest.raises(InputError, match=message) as raised:
        scored([CLEAN])
    assert "\n" not in str(raised.value)
    assert server.chats == []
    server.override = lambda call: None
    assert scored([CLEAN], judge="openai:corrected").left is None


def test_a_dead_address_and_a_missing_key_are_named(scored, server):
    server.close()
    with pytest.raises(Unfinished, match=f"No answer from the address {server.url}"):
        scored([CLEAN])
    with pytest.raises(InputError, match="No key for anthropic: set ANTHROPIC_API_KEY"):
        scored([CLEAN], judge="anthropic:m", **QUICK)


def test_a_key_that_the_server_echoes_is_written_nowhere(scored, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-hush")
    server.override = lambda c: error(400, message="bad sk-hush") if c.kind == "YesNo" else None
    run = scored([CLEAN], base_url=f"{server.url}?token=tok-hush", **QUICK)
    assert run.cell("clean", "llamaindex").reason.endswith("bad [key]")
    assert not any(b"-hush" in path.read_bytes() for path in run.folder.path.iterdir())
    server.override = lambda call: error(401, message="bad sk-hush")
    with pytest.raises(InputError, match=r"refused the key in OPENAI_API_KEY: .* bad \[key\]"):
        scored([CLEAN], out=tmp_path / "other")


@pytest.mark.parametrize("headers", [{"Retry-After": "0.4"}, {"retry-after-ms": "400"}])
def test_retry_after_is_honoured(scored, server, headers):
    times = []

    def limited(call):
        if call.kind == "YesNo":
            times.append(time.monotonic())
        return error(429, headers) if len(times) == 1 else None

    server.override = limited
    assert scored([CLEAN], **QUICK).cell("clean", "llamaindex").score == 1
    assert times[1] - times[0] >= 0.4


def test_time_in_the_queue_is_no_time_out(scored, server):
    server.latency = 0.1
    run = scored(distinct(25), concurrency=1, timeout=2, **QUICK)
    assert set(run.scores.status) == {"ok"}
    assert len(server.chats) == 25


def test_only_calls_without_a_reply_are_tried_again(scored, server):
    def faulty(call):
        if call.kind == "YesNo":
            return error(503) if "Dogs" in call.prompt else ""
        return None

    server.override = faulty
    assert set(scored([CLEAN, MIXED], **QUICK).scores.status) == {"failed"}
    assert sum("Dogs" in call.prompt for call in server.chats) == 6
    server.override = lambda call: None
    server.calls.clear()
    assert list(scored([CLEAN, MIXED], **QUICK).scores.status) == ["failed", "ok"]
    assert len(server.calls) == 1


@pytest.mark.parametrize("finish", [None, "eos", "END_TURN"])
def test_a_reply_may_end_in_the_servers_own_word(scored, server, finish):
    server.override = lambda call: respond(call, "YES", finish)
    assert list(scored([CLEAN], **QUICK).scores.score) == [1]


@pytest.mark.parametrize(
    ("finish", "reason", "later"),
    [
        ("abort", Reason.NO_REPLY, "ok"),
        ("error", Reason.NO_REPLY, "ok"),
        ("insufficient_system_resource", Reason.NO_REPLY, "ok"),
        ("model_length", Reason.CUT_OFF, "failed"),
        ("content_filter: RECITATION", Reason.REFUSED, "failed"),
    ],
)
def test_a_reply_that_the_server_broke_off_is_no_score(scored, server, finish, reason, later):
    server.override = lambda call: respond(call, "The", finish) if call.kind == "YesNo" else None
    cell = scored([CLEAN], **QUICK).cell("clean", "llamaindex")
    assert cell.status == "failed"
    assert cell.reason.startswith(reason)
    server.override = lambda call: None
    assert list(scored([CLEAN], **QUICK).scores.status) == [later]


@pytest.mark.parametrize("finish", [None, "eos_token", "end_turn", "a word of its own"])
def test_any_other_ending_is_a_whole_reply(scored, server, finish):
    server.override = lambda call: respond(call, "YES", finish) if call.kind == "YesNo" else None
    assert scored([CLEAN], **QUICK).cell("clean", "llamaindex").score == 1


def test_only_a_providers_own_address_has_a_listed_price(server):
    def price(**options):
        return listed_price(JudgeOptions(**options).pin(1))

    full = price(judge="openai:gpt-4.1-mini")
    assert (full.input, full.output) == pytest.approx((0.4, 1.6))
    assert price(judge="batch:gpt-4.1-mini").input == pytest.approx(0.2)
    assert price(judge="openai:gpt-4.1-mini", base_url=server.url) is None


def test_another_pin_is_refused_with_the_difference_named(scored, server):
    scored([CLEAN], **QUICK)
    with pytest.raises(InputError, match=r"model 'scripted', not 'other'; seed 0, not 3"):
        scored([CLEAN], judge="openai:other", seed=3, **QUICK)
    elsewhere = Loopback()
    with pytest.raises(InputError, match="base_url"):
        scored([CLEAN], base_url=elsewhere.url, **QUICK)
    elsewhere.close()


@pytest.mark.parametrize("status", [402, 403, 400])
def test_a_refusal_that_is_not_about_the_text_is_not_kept(scored, server, status):
    server.latency = 0.02
    server.override = lambda call: error(status) if "Ferry 3 " in json.dumps(call.body) else None
    first = scored(distinct(8), **QUICK).cell("row-3", "llamaindex")
    assert first.status == ("pending" if status == 402 else "failed")
    server.override = lambda call: None
    assert set(scored(distinct(8), **QUICK).scores.status) == {"ok"}


def test_a_judge_that_answers_only_the_greeting_is_down(scored, server):
    server.override = lambda call: None if call.kind == "Ready" else error(500)
    assert scored(distinct(200), concurrency=4, **QUICK).info.status == "unfinished"
    assert len(server.chats) < 100


def test_attempts_that_may_have_been_billed_count_against_the_budget(scored, server):
    server.override = lambda call: DROP if call.kind == "YesNo" else None
    run = scored(distinct(20), budget=0.01, price=(1, 1), max_tokens=100, **QUICK)
    assert "budget" in run.left
    assert 0 < sum(len(json.dumps(call.body)) + 100 for call in server.chats) / 1e6 <= 0.01


def test_the_check_drops_only_the_parameter_at_fault(scored, server, tmp_path):
    def echoing(call):
        return error(422, message=f"bad input {list(call.body)}") if "seed" in call.body else None

    server.override = echoing
    assert scored([CLEAN], **QUICK).info.pin.dialect.dropped == ("seed",)
    server.override = lambda call: error(400, message="temperature must be between 0 and 2")
    with pytest.raises(InputError, match="between 0 and 2"):
        scored([CLEAN], temperature=7, out=tmp_path / "hot", **QUICK)


def test_an_encoded_key_in_the_address_is_removed_from_errors(scored, server):
    server.override = lambda c: error(400, message=c.path) if c.kind == "YesNo" else None
    run = scored([CLEAN], base_url=f"{server.url}?code=hush%3D%3D", **QUICK)
    assert run.cell("clean", "llamaindex").reason.endswith("?code=[key]")


def test_a_placeholder_key_does_not_garble_the_servers_errors(scored, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    rejection = {"param": "max_tokens", "message": "Use max_completion_tokens."}
    server.override = lambda call: error(400, **rejection) if "max_tokens" in call.body else None
    assert list(scored([CLEAN], **QUICK).scores.score) == [1]


def test_a_refusal_survives_the_journey_from_a_ray_node():
    arrived = pickle.loads(pickle.dumps(Rejected(400, "too long, by far")))
    assert (arrived.status, str(arrived)) == (400, "HTTP 400, too long, by far")


def test_a_local_embedder_is_checked_before_any_call(scored, server, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises((InputError, Unfinished), match="nobody/nothing"):
        scored([CLEAN], embedder="local:nobody/nothing")
    assert server.calls == []
