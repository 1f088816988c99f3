"""A user's function or adapter as a tool."""

import json
import re
import sys
from functools import partial
from pathlib import Path

import pytest
from ferry import CLEAN, MIXED, REFUSAL, distinct
from loopback import error

import samejudge
from samejudge import InputError
from samejudge.tools import Outcome, as_tool

PAGE = (Path(__file__).parents[2] / "docs/adding-a-tool.md").read_text(encoding="utf-8")
FUNCTIONS, ADAPTER = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def example(judge_options, tmp_path, monkeypatch):
    """Run an example as written, on the loopback judge."""

    def example(code):
        assert code.count("\n") < 30
        monkeypatch.chdir(tmp_path)
        Path("answers.jsonl").write_text("\n".join(map(json.dumps, [CLEAN, MIXED, REFUSAL])))
        monkeypatch.setattr(samejudge, "run", partial(samejudge.run, **judge_options))
        exec(code, names := {"__name__": __name__})
        scores = names["run"].scores.query("metric == 'faithfulness'")
        return scores.set_index(["tool", "view", "id"]).sort_index()

    return example


def test_the_documented_functions(example):
    scores = example(FUNCTIONS)
    assert list(scores.score["one_question", "native"]) == [1, 0, 0]
    assert list(scores.score["numbers_found", "native"].dropna()) == [1, 0]
    assert scores.status["numbers_found", "native", "refusal"] == "skipped"


def test_the_documented_adapter_joins_the_ladder(example):
    scores = example(ADAPTER).score
    assert scores["overlap", "aligned", "mixed"] == pytest.approx(1 / 3)
    assert scores["lenient", "aligned", "mixed"] == pytest.approx(2 / 3)


def test_entry_points_give_functions_and_adapters_with_variants(scored, tmp_path, monkeypatch):
    module = ADAPTER.partition("run = ")[0] + "def half(row):\n    return 0.5\n"
    (tmp_path / "my_metrics.py").write_text(module)
    (info := tmp_path / "my_metrics-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: my_metrics\nVersion: 1\n")
    points = "overlap = my_metrics:Overlap\nmine = my_metrics:half\ngone = my_metrics:gone"
    (info / "entry_points.txt").write_text(f"[samejudge.tools]\n{points}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "my_metrics", raising=False)

    run = scored([MIXED], tools="overlap,overlap+least=0.8,mine", native_only=True)
    assert dict(zip(run.scores.tool, run.scores.score, strict=True)) == pytest.approx(
        {"overlap": 1 / 3, "overlap+least=0.8": 2 / 3, "mine": 0.5}
    )
    with pytest.raises(InputError, match="Cannot load the tool gone"):
        scored([MIXED], tools="gone")


def test_a_plain_function_uses_the_judge_without_await(scored, server):
    def similar(row, judge):
        judge.text(row.answer)
        return judge.embed(row.answer) == judge.embed(row.answer)

    options = {"tools": [as_tool(similar, metric="answer_relevancy")], "native_only": True}
    scored(distinct(80), **options, seed=7, concurrency=100)
    run = scored(distinct(80), **options, seed=7)
    assert list(run.scores.score) == [1] * 80
    assert set(run.scores.metric) == {"answer_relevancy"}
    assert [call.body["seed"] for call in server.chats] == [7] * 80


def test_a_failed_call_fails_the_cell_even_when_the_function_hides_it(scored, server):
    def hopeful(row, judge):
        try:
            return len(judge.text("Well?"))
        except Exception:
            return 1

    server.override = lambda call: error(400, code="bad") if call.kind == "Other" else None
    assert scored([CLEAN], tools=[hopeful]).cell("clean", "hopeful").status == "failed"


@pytest.mark.parametrize(
    ("function", "status", "reason"),
    [
        (lambda row: 3, "flagged", "outside the scale"),
        (lambda row: Outcome(1, reasons=["a guess"]), "flagged", "a guess"),
        (lambda row: float("nan"), "failed", "no number"),
        (lambda row: "0.5", "failed", "returned str"),
        (lambda row: 1 / 0, "failed", "ZeroDivisionError"),
    ],
)
def test_what_a_function_can_return(scored, function, status, reason):
    run = scored([CLEAN], tools=[as_tool(function, name="mine")], native_only=True)
    assert run.cell("clean", "mine").status == status
    assert reason in run.cell("clean", "mine").reason


def reference(row):
    return 1


def positional(question, answer):
    return 1


@pytest.mark.parametrize(
    ("tool", "message"),
    [
        (lambda row: 1, "Name it with as_tool"),
        (reference, "cannot be called 'reference'"),
        (positional, r"must take \(row\) or \(row, judge\)"),
        (0.5, "not float"),
    ],
)
def test_an_unusable_tool_is_refused(scored, tool, message):
    with pytest.raises(InputError, match=message):
        scored([CLEAN], tools=[tool])


def test_a_tool_that_asks_no_judge_runs_without_one(scored, server):
    run = scored([CLEAN], tools=[as_tool(lambda row: 1, name="mine")], native_only=True)
    assert run.cell("clean", "mine").score == 1
    assert not server.calls
    assert run.info.pin is None
