"""samejudge check."""

import json

import pytest
from ferry import CLEAN
from loopback import between

import samejudge
from samejudge.data.cases import bundled_cases

CASES = bundled_cases().rows


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMEJUDGE_CACHE", str(tmp_path / "cache"))


def oracle(misleading="YES", unreadable=()):
    """A judge that knows the answers, for LlamaIndex and the reference."""

    def reply(call):
        if call.kind == "YesNo":
            answer = between(call.prompt, "Information: ", "\nContext: ")
            case = next(c for c in CASES if c.answer == answer and c.contexts[0] in call.prompt)
            words = {"supported": "YES", "misleading": misleading}
            return words.get(case.extra["expected_verdict"], "NO")
        if call.kind == "AnswerClaims":
            answer = json.loads(call.prompt)["answer"]
            return {"claims": [{"source": answer, "claim": answer}]}
        if call.kind == "ClaimVerdicts":
            data = json.loads(call.prompt)
            asked = (data["claims"]["1"], tuple(data["passages"]))
            case = next((c for c in CASES if (c.answer, c.contexts) == asked), None)
            if case is None or case.extra["language"] in unreadable:
                return "Unreadable."
            said = {"verdict": case.extra["expected_verdict"], "kind": "date"}
            return {"verdicts": [{"claim": 1, **said}]}
        return None

    return reply


@pytest.fixture
def check(judge_options, tmp_path):
    defaults = judge_options | {"tools": "llamaindex", "out": tmp_path / "check"}
    return lambda **options: samejudge.check(**defaults | options)


def test_a_judge_that_knows_the_answers_is_fit(server, check):
    server.override = oracle()
    found = check()
    assert found.fit
    assert found.result.right == {"llamaindex": 60, "reference": 60}
    named = found.decisions.query("kind_named == True")
    assert set(named["kind"]) == {"date"}
    assert "Llama" in repr(samejudge.load(found.path).explain("date-mismatch"))


def test_failing_a_misleading_claim_is_wrong_but_does_not_decide(server, check):
    server.override = oracle(misleading="NO")
    found = check(limit=12)
    assert found.fit
    assert list(found.decisions.query("not right")["verdict"]) == ["misleading"] * 3


def test_failures_are_wrong_and_show_where_they_fall(server, check):
    server.override = oracle(unreadable=["en"])
    found = check(limit=20)
    wrong = found.decisions.query("not right")
    assert not found.fit
    assert set(zip(wrong["tool"], wrong["language"], wrong["scored"], strict=True)) == {
        ("reference", "en", False)
    }
    assert "is not fit to use" in repr(found)


def test_a_judge_that_passes_everything_is_right_only_as_far_as_each_predicate_goes(server, check):
    replies = {
        "YesNo": "YES",
        "Claims": {"claims": ["A."]},
        "Verdicts": {"verdicts": [{"verdict": "yes"}]},
    }
    server.override = lambda call: replies.get(call.kind)
    found = check(limit=12, tools="llamaindex,deepeval")
    assert not found.fit
    assert (found.result.right["llamaindex"], found.result.right["deepeval"]) == (6, 9)


def test_runs_and_reports_under_the_pin_show_the_fullest_check(
    server, check, scored, judge_options, tmp_path
):
    options = {"tools": "llamaindex", "metrics": "faithfulness"}
    assert scored([CLEAN], **options).info.check is None
    server.override = oracle()
    result = check(limit=16).result
    assert "fuller check" in repr(check(limit=12))
    server.override = lambda call: None

    earlier = samejudge.load(judge_options["out"])
    assert "passed its check on 16" in earlier.report().read_text()
    assert scored([CLEAN], out=tmp_path / "b", embedder="openai:x", **options).info.check == result
    assert scored([CLEAN], out=tmp_path / "c", temperature=1, **options).info.check is None
    with pytest.raises(samejudge.InputError, match="holds a run"):
        check(out=earlier.path)


def test_an_unfinished_check_is_not_kept(tmp_path):
    with pytest.raises(samejudge.Unfinished):
        samejudge.check(judge="batch:m", tools="llamaindex", out=tmp_path / "check", quiet=True)
    assert not (tmp_path / "cache").exists()


def test_the_command_refuses_too_few_cases(command):
    done = command("check", "--limit", 3)
    assert done.returncode == 2
    assert "--limit 12 or more" in done.stderr
