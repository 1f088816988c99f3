"""Labels, noise, translation and ranking, and what every analysis does with poor input."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from pytest import approx
from scipy.stats import kendalltau
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score, f1_score, roc_auc_score

from samejudge import stats
from samejudge.core.errors import InputError
from samejudge.stats import Undefined

NAN = np.nan


def judged(rows=300, seed=0):
    """A sharp tool, a blunt one, and whether each answer is good."""
    rng = np.random.default_rng(seed)
    quality = rng.uniform(0.2, 1.2, rows)
    noise = {"sharp": 0.1, "blunt": 0.5}
    frame = pd.DataFrame({tool: rng.normal(quality, sd) for tool, sd in noise.items()})
    return frame.clip(0, 1).round(1), pd.Series(quality > 0.6)


def test_accuracy_matches_scikit_learn_on_the_rows_that_each_figure_can_use():
    frame, good = judged()
    frame.loc[:19, "blunt"] = NAN
    labels = good.astype("boolean").mask(good.index >= 250)
    found = stats.accuracy(frame, labels=labels[::-1], thresholds=0.7)
    assert (found.good + found.bad, found.unlabelled) == (250, 50)
    for tool in found.tools:
        scores = frame[tool.tool][:250].dropna()
        bad, failed = ~good[scores.index], scores < 0.7
        assert tool.auroc.value == approx(roc_auc_score(bad, -scores))
        assert tool.balanced_accuracy.value == approx(balanced_accuracy_score(bad, failed))
        assert tool.f1.value == approx(f1_score(bad, failed))
        assert tool.prevalence.value == bad.mean()
        assert (tool.caught, tool.false_alarms) == (sum(bad & failed), sum(~bad & failed))
    sharp, blunt = (roc_auc_score(good[20:250], frame[tool][20:250]) for tool in frame)
    difference = found.differences[0].auroc
    assert (difference.value, difference.n, difference.sign) == (approx(sharp - blunt), 230, 1)


def test_an_auroc_difference_uses_the_same_draws_for_both_columns():
    frame, good = judged()
    frame["halved"] = frame.blunt / 2
    (difference,) = stats.accuracy(frame, labels=good, pairs=[("halved", "blunt")]).differences
    assert difference.auroc.value == 0
    assert "same value" in difference.auroc.interval.reason


def test_one_class_leaves_accuracy_undefined():
    tool = stats.accuracy(judged()[0], labels=[False] * 300).tools[0]
    assert all(isinstance(v, Undefined) for v in (tool.auroc, tool.balanced_accuracy, tool.f1))


def test_a_prediction_powered_rate_follows_its_formula_and_narrows_the_interval():
    frame, good = judged(2000)
    frame["constant"] = 1.0
    labels = good.where(good.index % 10 == 0)
    assert "random sample" in stats.prediction_powered(frame, labels=labels).reason
    assert "unlabelled" in stats.prediction_powered(frame, labels=good, labels_random=True).reason

    found = stats.prediction_powered(frame, labels=labels, labels_random=True, thresholds=0.7)
    sharp, _, constant = found.tools
    f, seen = frame.sharp >= 0.7, labels.notna()
    weight = np.cov(good[seen], f[seen], ddof=0)[0, 1] / ((1 + 200 / 1800) * f.var(ddof=0))
    assert sharp.weight == approx(weight)
    shift = weight * (f[~seen].mean() - f[seen].mean())
    assert sharp.rate.value == approx(good[seen].mean() + shift)
    assert sharp.rate.interval.low < good.mean() < sharp.rate.interval.high
    powered, plain = sharp.rate.interval, found.labels_only.interval
    assert powered.high - powered.low < 0.8 * (plain.high - plain.low)
    assert (constant.weight, constant.rate.value) == (0, found.labels_only.value)


def test_rerun_noise_sets_the_gap_against_each_tools_own():
    first = pd.DataFrame({"a": [1, 1, 0.5, 1], "b": [0.5, 0, 0.5, NAN]})
    again = pd.DataFrame({"b": [0.5, 0, NAN, 1], "a": [0.8, 1, 0.5, 1]})
    found = stats.rerun_noise(first, [again[::-1]])
    a, b = found.tools
    assert (a.gap.value, a.flip_rate.value, b.gap.value, b.gap.n) == (0.05, 0.25, 0, 2)
    (pair,) = found.pairs
    assert (pair.gap.value, pair.self_gap.value, pair.excess.value) == (0.75, 0.05, 0.7)
    assert stats.rerun_noise(first, [again, first]).tools[0].gap.value == approx(0.4 / 3 / 4)
    assert isinstance(stats.rerun_noise(first, []), Undefined)


def test_judge_or_tool_finds_the_larger_effect():
    base = judged()[0].sharp
    columns = {
        f"{tool}@{judge}": base * by_tool * by_judge
        for tool, by_tool in (("a", 1), ("b", 0.5))
        for judge, by_judge in (("big@v1", 1), ("small", 0.9))
    }
    found = stats.judge_or_tool(pd.DataFrame(columns))
    assert (found.tools, found.judges) == (("a", "b"), ("big@v1", "small"))
    assert found.tool_gap.value == approx(base.mean() * (0.5 + 0.45) / 2)
    assert found.judge_gap.value == approx(base.mean() * (0.1 + 0.05) / 2)
    assert found.difference.sign == 1
    assert isinstance(stats.judge_or_tool(pd.DataFrame(columns).iloc[:, :2]), Undefined)


@settings(derandomize=True, max_examples=10, deadline=None, database=None)
@given(st.integers(0, 999), st.sampled_from([0.5, 0.8]))
def test_translation_matches_a_search_of_every_candidate(seed, threshold):
    frame, _ = judged(40, seed)
    found = stats.translate(frame, "sharp", "blunt", threshold=threshold, draws=20)
    passed, candidates = frame.sharp >= threshold, sorted(set(frame.blunt))
    nearest = min(candidates, key=lambda c: abs(sum(frame.blunt >= c) - sum(passed)))
    best = max(candidates, key=lambda c: round(cohen_kappa_score(passed, frame.blunt >= c), 12))
    assert found.equal_rate.threshold.value == nearest
    assert found.best_agreement.threshold.value == best
    assert found.equal_rate.rate_gap == approx((frame.blunt >= nearest).mean() - passed.mean())


def test_a_rescaled_tool_translates_exactly():
    frame, _ = judged()
    found = stats.translate(frame.assign(half=frame.sharp / 2), "sharp", "half", threshold=0.7)
    assert (found.sound.threshold.value, found.sound.counts.flips) == (0.35, 0)


def test_held_out_agreement_is_not_flattered_by_the_fit_or_by_copies():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.random((40, 2)), columns=["a", "b"])
    copies = frame.loc[frame.index.repeat(5)]
    plain = stats.translate(frame, "a", "b", threshold=0.5).best_agreement
    whole = stats.translate(copies, "a", "b", threshold=0.5, clusters=copies.index).best_agreement
    fitted = cohen_kappa_score(frame.a >= 0.5, frame.b >= plain.threshold.value)
    assert whole.held_out_kappa.value == plain.held_out_kappa.value < fitted


@pytest.mark.parametrize(
    ("target", "threshold", "problem"),
    [
        (lambda f: f.blunt, 0, "passes every row"),
        (lambda f: 0.5, 0.7, "same score"),
        (lambda f: (f.sharp >= 0.7) * 1.0, 0.7, "only 0 or 1"),
        (lambda f: 1 - f.sharp, 0.7, "better than chance"),
        (lambda f: f.sharp.where(f.sharp < 0.5, 1), 0.8, "within 5 points"),
    ],
)
def test_an_unsound_translation_says_why_and_keeps_its_threshold(target, threshold, problem):
    frame = judged()[0].assign(target=target)
    found = stats.translate(frame, "sharp", "target", threshold=threshold)
    assert problem in found.equal_rate.problem
    assert found.equal_rate.threshold.value in set(frame.target.round(12))
    assert found.sound is not found.equal_rate


def test_no_translation_is_attempted_below_thirty_questions():
    found = stats.translate(judged()[0], "sharp", "blunt", clusters=np.arange(300) % 29)
    assert found.sound is None and "fewer than 30" in found.equal_rate.reason


def test_systems_reverse_only_when_both_intervals_exclude_zero():
    rng = np.random.default_rng(0)
    levels = {"a": [0.8, 0.6, 0.601, 0.1], "b": [0.6, 0.8, 0.799, 0.1]}
    frame = pd.DataFrame({t: rng.normal(np.tile(at, 100), 0.05) for t, at in levels.items()})
    frame.loc[0, "b"] = NAN
    systems, questions = np.tile(list("wxyz"), 100), np.arange(400) // 4
    found = stats.rank_systems(frame, systems=systems, questions=questions)
    means = frame[4:].groupby(systems[4:]).mean()
    assert (found.questions, found.lost) == (99, 1)
    assert {s: m.value for s, m in found.tools[0].means.items()} == approx(means.a.to_dict())
    assert found.tools[0].wins["w"] == 1 == approx(sum(found.tools[1].wins.values()))
    assert found.pairs[0].kendall.value == approx(kendalltau(means.a, means.b).statistic)
    reversals = [(r.a, r.b, r.favour_a, r.favour_b) for r in found.reversals]
    assert reversals == [("w", "x", ("a",), ("b",)), ("w", "y", ("a",), ("b",))]

    tied = stats.rank_systems(frame * 0, systems=systems, questions=questions)
    assert set(tied.tools[0].wins.values()) == {0.25}
    assert isinstance(tied.pairs[0].kendall, Undefined)


POOR = {
    "no rows": pd.DataFrame({"a": [], "b": []}),
    "one row": pd.DataFrame({"a": [0.5], "b": [1.0]}),
    "one tool": pd.DataFrame({"a": np.linspace(0, 1, 40)}),
    "constant": pd.DataFrame({"a": [1.0] * 40, "b": 1.0}),
    "all missing": pd.DataFrame({"a": [None] * 40, "b": NAN}),
    "no row shared": pd.DataFrame({"a": [0.2, NAN] * 40, "b": [NAN, 1] * 40}, dtype="Float64"),
}


def every_analysis(frame):
    rows, options = np.arange(len(frame)), {"draws": 50}
    labels = pd.Series(rows % 3 == 0).where(rows % 4 > 0)
    judges = pd.concat([frame.add_suffix("@x"), frame.add_suffix("@y")], axis=1)
    return [
        stats.agreement(frame, **options),
        stats.means(frame, **options),
        stats.accuracy(frame, labels=labels, **options),
        stats.prediction_powered(frame, labels=labels, labels_random=True, **options),
        stats.rerun_noise(frame, [frame], **options),
        stats.judge_or_tool(judges, **options),
        stats.translate(frame, frame.columns[0], frame.columns[-1], **options),
        stats.rank_systems(frame, systems=rows % 3, questions=rows // 3, **options),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("frame", [*POOR.values(), judged()[0]], ids=[*POOR, "sound"])
def test_results_hold_no_nan_and_survive_json(frame):
    for result in every_analysis(frame):
        adapter = TypeAdapter(type(result))
        json.dumps(adapter.dump_python(result), allow_nan=False)
        assert adapter.validate_json(adapter.dump_json(result)) == result
        table = result.to_frame()
        assert (table["value"].notna() | (table["note"] != "")).all()


@pytest.mark.parametrize("frame", POOR.values(), ids=POOR)
def test_poor_input_leaves_agreement_undefined_with_a_reason(frame):
    found = stats.agreement(frame)
    values = [v for pair in found.pairs for v in (pair.scores.kendall, pair.decisions.kappa)]
    values += [found.group.icc, found.group.alpha] if found.pairs else [found.group]
    assert all(value.reason for value in values)


def test_a_notebook_shows_names_as_text():
    page = stats.means(pd.DataFrame({"<b>x</b>": [0.25]}))._repr_html_()
    assert "&lt;b&gt;x" in page and "0.25" in page and "fewer than 30" in page


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: stats.agreement(f.assign(c="high")), "'c', row 0: 'high' is not a score"),
        (lambda f: stats.agreement(f.assign(c=np.inf)), "'inf' is not a score"),
        (lambda f: stats.agreement(f[["sharp", "sharp"]]), "Two columns"),
        (
            lambda f: stats.agreement(f, thresholds={"sharp": 1}),
            "No threshold is given for 'blunt'",
        ),
        (lambda f: stats.agreement(f, clusters=[1, 2]), "each of the 300 rows"),
        (lambda f: stats.agreement(f, clusters=pd.Series({"x": 1})), "index of the clusters"),
        (lambda f: stats.agreement(f, draws=-1), "negative"),
        (lambda f: stats.accuracy(f, labels=["yes"] * 300), "not 'yes'"),
        (lambda f: stats.translate(f, "sharp", "blunk"), "Did you mean 'blunt'"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call(judged()[0])
