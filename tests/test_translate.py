"""`samejudge translate`, from a run folder to a gate command that works."""

import shlex
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console
from synthetic import TOOLS, synthetic_run
from typer.testing import CliRunner

from samejudge.analysis.causes import Category
from samejudge.analysis.switching import DECLINED, THRESHOLDS, shorten
from samejudge.analysis.tables import RunTables
from samejudge.api.results import load
from samejudge.cli import app
from samejudge.core.errors import InputError
from samejudge.core.scores import Cell, Metric, View


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return synthetic_run(tmp_path_factory.mktemp("runs") / "it's [red]my $run", 240)


def translate(folder, source, target, **options):
    return load(folder.path).translate(source, target, **options)


def prose(result):
    return " ".join(str(result).split())


def first_colour(result):
    return next(iter(Console().render(result))).style.color.name


@pytest.mark.parametrize("view", ["native", "aligned"])
def test_the_printed_gate_command_passes_and_allows_no_more_than_it_must(run, view):
    options = ["--from", "deepeval:0.6", "--to", "ragas", "--view", view]
    printed = CliRunner().invoke(app, ["translate", str(run.path), *options])
    result = translate(run, "deepeval:0.6", "ragas", view=view)
    command = printed.output.splitlines()[-1]
    assert command == result.proposal.command == str(result).splitlines()[-1]

    words = shlex.split(command)[1:]
    assert ("--view" in words) == (view != "native")
    assert CliRunner().invoke(app, words).exit_code == 0
    words[words.index("--max-failing") + 1] = str(max(result.proposal.max_failing - 0.01, 0))
    assert CliRunner().invoke(app, words).exit_code == 1


def test_every_flipped_row_is_counted_under_one_cause(run):
    result = translate(run, "deepeval:0.8", "ragas")
    scores = RunTables(run).wide(Metric.FAITHFULNESS, View.NATIVE)[["deepeval", "ragas"]].dropna()
    before, after = scores.deepeval >= 0.8, scores.ragas >= result.proposal.threshold
    flips = result.proposal.flips
    assert sorted(i for f in flips for i in f.now_fail) == sorted(scores.index[before & ~after])
    assert sorted(i for f in flips for i in f.now_pass) == sorted(scores.index[~before & after])
    assert flips[0].cause == Category.DEFINITION and not flips[0].now_pass
    equal = set(scores.index[(before != after) & (scores.deepeval == scores.ragas)])
    assert equal <= {i for f in flips if f.cause == THRESHOLDS for i in f.now_fail + f.now_pass}
    assert f"{sum(before != after)} of {len(scores)} decisions would flip" in prose(result)


def test_a_step_already_taken_is_never_the_cause(run):
    result = translate(run, "deepeval:1", "ragas", view="aligned")
    assert [flips.cause for flips in result.proposal.flips] == [Category.VERDICTS]
    assert "DeepEval ≥ 1 translates to Ragas ≥ 1" in prose(result)
    assert first_colour(result) == "green"


def test_relevancy_takes_the_runs_threshold_and_sets_declined_answers_apart(run):
    result = translate(run, "ragas", "deepeval", metric="answer_relevancy")
    assert result.data.translation.threshold == 0.5
    assert DECLINED in [flips.cause for flips in result.proposal.flips]


def test_without_a_sound_translation_the_nearest_pass_rate_is_still_given(run):
    text = prose(translate(run, "deepeval:0.9", "llamaindex"))
    assert "no sound translation to LlamaIndex" in text
    assert "pass rate is LlamaIndex ≥ 1, and it fails different rows" in text
    assert "ragas-legacy" not in text


def test_a_threshold_that_moves_the_pass_rate_says_so_first(tmp_path):
    folder = synthetic_run(tmp_path, 100, tools=("ragas", "deepeval"), native_only=True)
    # DeepEval passes 70 rows. Ragas can pass 100, 50 of those 70, or 25 of them.
    scores = {"deepeval": [1] * 70 + [0] * 30, "ragas": [1] * 25 + [0.8] * 25 + [0.2] * 50}
    folder.write_results(
        (
            row,
            [
                Cell(row.id, tool, "faithfulness", "native", 0, None, of[n], None, None, "ok", "")
                for tool, of in scores.items()
            ],
            [],
        )
        for n, row in enumerate(list(folder.rows()))
    )
    moved = translate(folder, "deepeval:0.5", "ragas")
    assert prose(moved).startswith(
        "Ragas ≥ 0.8 agrees best with DeepEval ≥ 0.5, but the pass rate falls from 70.0% to 50.0%."
    )
    assert first_colour(moved) == "yellow"
    opening = load(folder.path)._repr_html_()
    assert "In 1 of them it changes the pass rate, by 20 points." in opening


def test_it_names_the_api_and_the_judge_that_it_holds_for(run):
    text = prose(translate(run, "deepeval:0.8", "ragas"))
    assert "DeepEval 4.3.1, FaithfulnessMetric, judge openai:made-up" in text
    assert "--tools ragas-legacy" in text and "judges differ" not in text


def test_imported_names_stay_text_and_may_hold_colons(tmp_path):
    source = synthetic_run(tmp_path / "source", 50, native_only=True)
    names = {"ragas": "ragas@x:y", "deepeval": "[red]b\x1b[2J"}
    cells = source.scores().query("tool in @names").replace({"tool": names})
    cells.to_csv(source.path / "scores.csv", index=False)
    (source.path / "claims.jsonl").write_text("")
    tools = {
        new: TOOLS[old].model_copy(update={"title": new, "judge": old})
        for old, new in names.items()
    }
    source.write_info(source.info().model_copy(update={"tools": tools, "pin": None}))

    result = translate(source, "ragas@x:y:0.9", names["deepeval"])
    assert (result.data.translation.source, result.data.translation.threshold) == ("ragas@x:y", 0.9)
    assert "[red]b" in str(result) and "\x1b" not in str(result)
    assert "The judges differ" in prose(result)
    assert "<i>" not in replace(result, data=replace(result.data, metric="<i>"))._repr_html_()


def test_a_small_run_says_why_nothing_was_attempted(tmp_path):
    text = prose(translate(synthetic_run(tmp_path, 12), "deepeval:0.5", "ragas"))
    assert "fewer than 30" in text and "samejudge gate" not in text


@settings(derandomize=True, max_examples=100, database=None, deadline=None)
@given(st.lists(st.floats(0, 1) | st.floats(0.666, 0.667), min_size=1, max_size=8))
def test_a_printed_threshold_passes_the_same_rows(numbers):
    scores = pd.Series(numbers).round(12)
    printed = float(f"{shorten(float(scores[0]), scores):.12g}")
    assert (scores >= printed).equals(scores >= scores[0])


def test_two_thirds_is_cut_and_not_rounded_up():
    assert shorten(0.666666666667, pd.Series([0.5, 0.666666666667, 1])) == 0.66


@pytest.mark.parametrize(
    ("source", "target", "options", "message"),
    [
        ("deepval:0.5", "ragas", {}, "Did you mean 'deepeval'"),
        ("deepeval:half", "ragas", {}, "number from 0 to 1"),
        ("deepeval:50", "ragas", {}, "number from 0 to 1"),
        ("deepeval:0.5", "ragas:0.5", {}, "tool in --to"),
        ("ragas:0.5", "ragas", {}, "Give two tools"),
        ("deepeval", "ragas", {"metric": "context_relevancy"}, "no context_relevancy scores"),
        ("deepeval", "ragas", {"metric": "answer_relevancy", "view": "aligned"}, "native, resc"),
        ("deepeval", "ragas", {"view": "alined"}, "Unknown view 'alined'"),
    ],
)
def test_bad_options_are_named(run, source, target, options, message):
    with pytest.raises(InputError, match=message):
        translate(run, source, target, **options)
