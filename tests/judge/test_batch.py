"""The judge as batch files."""

import json
import random
import re

import pytest
from ferry import CLEAN, MIXED, REFUSAL, distinct
from loopback import Call, completion, scripted

from samejudge import InputError
from samejudge.judge import batch

BATCH = {"judge": "batch:scripted"}


def requests_in(run):
    files = sorted((run.folder.path / "batch").glob("requests-*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def answered(request):
    call = Call("", {}, request["body"])
    response = {"status_code": 200, "body": completion(call, scripted(call))}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def write(path, results):
    random.Random(0).shuffle(results)
    path.write_text("".join(json.dumps(result) + "\n" for result in results))
    return path


@pytest.mark.parametrize("temperature", [0, 0.5])
def test_two_rounds_give_the_scores_of_a_live_run(scored, tmp_path, temperature):
    rows = [CLEAN, MIXED, REFUSAL]
    options = {"metrics": "faithfulness,answer_relevancy,context_relevancy"}
    options["temperature"] = temperature
    live = scored(rows, out=tmp_path / "live", **options)
    run = scored(rows, **BATCH, **options)
    assert "--batch-results" in run.left
    assert set(run.scores.status) == {"pending"}
    for request in requests_in(run):
        assert re.fullmatch("[0-9a-f]{32}", request["custom_id"])
        assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
    for _ in range(2):
        results = write(tmp_path / "results.jsonl", [answered(r) for r in requests_in(run)])
        run = scored(rows, batch_results=results, **BATCH, **options)
    assert run.left is None
    assert requests_in(run) == []
    assert run.scores.equals(live.scores)


def test_missing_and_failed_results_go_out_again_but_filtered_ones_do_not(scored, tmp_path):
    options = {"tools": "llamaindex", "metrics": "faithfulness", "native_only": True, **BATCH}
    broken, good, missing, expired, busy, filtered = requests_in(scored(distinct(6), **options))

    def failed(request, status, code):
        response = {"status_code": status, "body": {"error": {"code": code}}}
        return {"custom_id": request["custom_id"], "response": response}

    results = [
        answered(good),
        failed(broken, 200, "no choices"),
        {"custom_id": expired["custom_id"], "response": None, "error": {"code": "batch_expired"}},
        failed(busy, 500, "server_error"),
        failed(filtered, 400, "content_filter"),
    ]
    run = scored(distinct(6), batch_results=write(tmp_path / "r.jsonl", results), **options)
    assert requests_in(run) == [broken, missing, expired, busy]
    assert run.scores.status.value_counts().to_dict() == {"pending": 4, "ok": 1, "failed": 1}


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 4), ("MAX_BYTES", 7000)])
def test_files_are_split_at_the_limits(scored, monkeypatch, limit, value):
    monkeypatch.setattr(batch, limit, value)
    run = scored(
        distinct(10), tools="llamaindex", metrics="faithfulness", native_only=True, **BATCH
    )
    files = list((run.folder.path / "batch").iterdir())
    assert len(files) == 3
    assert len(requests_in(run)) == 10
    assert all(file.stat().st_size <= 7000 for file in files)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n{"custom_id": "a", "resp', "line 2: not JSON"),
        ('{"custom_id": "a", "body": {}}', "line 1: not a batch result"),
        ('{"custom_id": "a", "response": {}}', "answers none of this run's requests"),
    ],
)
def test_a_wrong_results_file_is_named(scored, tmp_path, text, message):
    (tmp_path / "r.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        scored([CLEAN], batch_results=tmp_path / "r.jsonl", **BATCH)
