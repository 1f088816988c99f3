"""Agreement statistics against libraries, published examples and their own invariants."""

import gc
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import kendalltau, pearsonr, spearmanr
from sklearn.metrics import cohen_kappa_score, roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from samejudge import stats
from samejudge.analysis.stats import bootstrap, moments, ranks
from samejudge.stats import Undefined

NAN = np.nan


def noisy(rows, steps=5, missing=0.05):
    rng = np.random.default_rng(rows)
    table = (rng.uniform(0.2, 1.3, (rows, 1)) + rng.normal(0, 0.2, (rows, 3))).clip(0, 1)
    table = np.round(table * steps) / steps
    return pd.DataFrame(table, columns=list("abc")).mask(rng.random(table.shape) < missing)


def from_counts(*counts):
    rows = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], counts, axis=0)
    return pd.DataFrame(rows, columns=["a", "b"])


@pytest.mark.parametrize(("rows", "steps"), [(7, 5), (200, 5), (9000, 10**9), (20000, 10**9)])
def test_pairs_match_the_libraries(rows, steps):
    frame = noisy(rows, steps)
    found = stats.agreement(frame, thresholds={"a": 0.8, "b": 0.6, "c": 1}, draws=0)
    p_values = []
    for pair in found.pairs:
        x, y = frame[[pair.a, pair.b]].dropna().to_numpy().T
        d = x - y
        assert pair.n == len(x)
        assert {name: each.value for name, each in vars(pair.scores).items()} == approx(
            {
                "mean_difference": d.mean(),
                "mean_absolute_gap": abs(d).mean(),
                "limit_low": d.mean() - 1.96 * d.std(ddof=1),
                "limit_high": d.mean() + 1.96 * d.std(ddof=1),
                "percentile_low": np.percentile(d, 2.5),
                "percentile_high": np.percentile(d, 97.5),
                "pearson": pearsonr(x, y).statistic,
                "spearman": spearmanr(x, y).statistic,
                "kendall": kendalltau(x, y).statistic,
                "concordance": 1 - (d**2).mean() / (x.var() + y.var() + d.mean() ** 2),
            },
            abs=1e-10,
        )
        p, q = x >= pair.decisions.threshold_a, y >= pair.decisions.threshold_b
        assert pair.decisions.kappa.value == approx(cohen_kappa_score(p, q))
        p_values.append(mcnemar([[0, sum(p & ~q)], [sum(~p & q), 0]]).pvalue)
    tests = [pair.decisions.mcnemar for pair in found.pairs]
    assert [test.p for test in tests] == approx(p_values)
    assert [test.p_holm for test in tests] == approx(multipletests(p_values, method="holm")[1])


def test_group_statistics_match_their_definitions():
    frame = noisy(60, missing=0.2)
    found = stats.agreement(frame, thresholds=0.8)
    passed = (frame.dropna() >= 0.8).to_numpy(int)
    assert found.group.n == len(passed)
    assert found.group.fleiss_kappa.value == approx(fleiss_kappa(aggregate_raters(passed)[0]))

    rows = [row[~np.isnan(row)] for row in frame.dropna(thresh=2).to_numpy()]
    values = np.concatenate(rows)
    within = sum((x - y) ** 2 / (len(row) - 1) for row in rows for x, y in permutations(row, 2))
    expected = np.mean([(x - y) ** 2 for x, y in permutations(values, 2)])
    assert found.group.alpha.value == approx(1 - within / len(values) / expected)

    a = found.tool("a")
    assert (a.n, a.lost) == (frame.a.count(), frame.a.isna().sum())
    assert a.mean.value == approx(frame.a.mean())
    assert a.share_at_one.value == (frame.a == 1).sum() / a.n
    assert a.pass_rate.value == (frame.a >= 0.8).sum() / a.n


def test_icc_of_shrout_and_fleiss_1979():
    judges = {
        1: [9, 6, 8, 7, 10, 6],
        2: [2, 1, 4, 1, 5, 2],
        3: [5, 3, 6, 2, 6, 4],
        4: [8, 2, 8, 6, 9, 7],
    }
    assert stats.agreement(pd.DataFrame(judges)).group.icc.value == approx(0.29, abs=0.005)


def test_the_kappa_paradox_of_gwet_2008():
    decisions = stats.agreement(from_counts(118, 5, 2, 0)).pairs[0].decisions
    assert decisions.raw_agreement.value == 0.944
    assert decisions.kappa.value == approx(-0.0234, abs=5e-5)
    assert decisions.ac1.value == approx(0.9408, abs=5e-5)


@pytest.mark.parametrize(("count", "n"), [(0, 5), (1, 1), (17, 20), (500, 1000)])
def test_wilson_matches_statsmodels(count, n):
    interval = stats.wilson(count, n).interval
    assert (interval.low, interval.high) == approx(proportion_confint(count, n, method="wilson"))


def all_statistics(table):
    a, b, c = table
    orders, passed = ranks.PairOrders({"a": a, "b": b}), np.floor(table)
    averages = moments.Averages()
    return bootstrap.together(
        moments.score_pair(averages, a, b),
        moments.decision_pair(averages, *passed[:2]),
        moments.icc(averages, table),
        moments.alpha(averages, table),
        moments.fleiss(averages, passed),
        orders.correlations("a", "b"),
        orders.percentiles("a", "b", low=0.025, high=0.975),
        ranks.auroc(a, np.floor(c)),
    )


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(*[st.sampled_from([0, 0.1, 1 / 3, 0.7, 1, NAN])] * 3, st.integers(0, 3)),
        min_size=1,
        max_size=20,
    )
)
def test_weights_equal_repeated_rows(rows):
    *table, weights = np.array(rows, float).T
    repeated = np.repeat(table, weights.astype(int), axis=1)
    with np.errstate(all="ignore"):
        weighted = all_statistics(np.array(table))(weights[:, None])
        plain = all_statistics(repeated)(np.ones((repeated.shape[1], 1)))
    for name, value in plain.items():
        np.testing.assert_allclose(weighted[name], value, atol=1e-9, err_msg=name)


def test_intervals_equal_those_of_a_loop_over_resampled_questions():
    frame, draws = noisy(150, steps=50, missing=0), 60
    questions, good = np.arange(150) * 7 % 40, frame.c >= 0.7
    members = [np.flatnonzero(questions == question) for question in pd.unique(questions)]
    picks = np.random.default_rng(3).spawn(1)[0].integers(40, size=(draws, 40))
    looped = []
    for pick in picks:
        x, y, z = frame.to_numpy()[np.concatenate([members[i] for i in pick])].T
        looped.append((kendalltau(x, y)[0], spearmanr(x, y)[0], roc_auc_score(z >= 0.7, x)))
    options = {"clusters": questions, "draws": draws, "seed": 3}
    scores = stats.agreement(frame, **options).pair("a", "b").scores
    auroc = stats.accuracy(frame, labels=good, **options).tools[0].auroc
    found = [(e.interval.low, e.interval.high) for e in (scores.kendall, scores.spearman, auroc)]
    np.testing.assert_allclose(found, np.percentile(looped, [2.5, 97.5], axis=0).T, atol=1e-10)


@pytest.mark.parametrize("step", [1, 7])
def test_chunk_size_changes_nothing(monkeypatch, step):
    frame = noisy(81, steps=1000)
    whole = stats.agreement(frame, draws=40)
    monkeypatch.setattr(bootstrap, "CHUNK_CELLS", 1)
    monkeypatch.setattr(bootstrap, "CHUNK_DRAWS", step)
    assert stats.agreement(frame, draws=40) == whole
    assert stats.agreement(frame, draws=40, seed=1).pairs != whole.pairs


def test_analyses_share_their_draws():
    frame = noisy(120)
    assert stats.means(frame[["b"]])["b"] == stats.agreement(frame).tool("b").mean


def test_copies_of_a_row_in_one_cluster_do_not_narrow_the_interval():
    frame = noisy(120)
    copies = frame.loc[frame.index.repeat(4)]
    plain = stats.agreement(frame).pairs[0].decisions
    clustered = stats.agreement(copies, clusters=copies.index).pairs[0].decisions
    assert clustered.kappa.interval == plain.kappa.interval
    assert clustered.mcnemar.ignores_clusters and clustered.flip_rate.interval.ignores_clusters
    assert not plain.mcnemar.ignores_clusters and not plain.flip_rate.interval.ignores_clusters


def test_small_samples_lose_their_intervals_by_degrees():
    def decisions(*counts):
        return stats.agreement(from_counts(*counts)).pairs[0].decisions

    assert "fewer than 30" in decisions(12, 3, 3, 11).kappa.interval.reason
    assert decisions(12, 3, 3, 11).raw_agreement.interval.method == "wilson"
    assert decisions(12, 3, 3, 12).kappa.interval.rough
    assert decisions(40, 10, 10, 39).kappa.interval.rough
    assert not decisions(40, 10, 10, 40).kappa.interval.rough
    assert decisions(200, 3, 4, 6).kappa.interval.rough
    assert "undefined in" in decisions(98, 1, 0, 1).kappa.interval.reason
    assert "same value" in decisions(50, 0, 0, 50).kappa.interval.reason


def test_a_constant_tool_has_no_correlation_and_no_agreement_beyond_chance():
    pair = stats.agreement(noisy(50).assign(b=0.9), thresholds=0.8).pair("a", "b")
    for value in (pair.scores.pearson, pair.scores.spearman, pair.scores.kendall):
        assert value == Undefined("b gave every row the same score")
    assert pair.scores.concordance.value == pair.decisions.kappa.value == 0
    assert "same verdict" in pair.decisions.kappa.note


def test_a_binary_tool_has_no_limits_and_the_group_is_given_without_it():
    frame = noisy(50)
    found = stats.agreement(frame.assign(c=np.floor(frame.c)))
    assert [tool.binary for tool in found.tools] == [False, False, True]
    assert found.pair("a", "c").scores.limit_low == Undefined("c scored only 0 or 1")
    assert found.graded == stats.agreement(frame[["a", "b"]]).group
    assert [(pair.a, pair.b) for pair in found.pairs] == list(combinations("abc", 2))


def test_equal_fractions_tie():
    frame = pd.DataFrame({"a": [0.1 + 0.2, 0.3], "b": [1 - 1 / 3, 2 / 3]})
    found = stats.agreement(frame, thresholds={"a": 0.1 + 0.2, "b": 2 / 3})
    assert found.pairs[0].decisions.counts.both_pass == 2
    assert isinstance(found.pairs[0].scores.spearman, Undefined)


def test_working_arrays_are_freed_without_a_garbage_collection():
    gc.collect()
    gc.disable()
    try:
        stats.agreement(noisy(40), draws=16)
        left = [o for o in gc.get_objects() if type(o) in (moments.Averages, ranks.PairOrders)]
    finally:
        gc.enable()
    assert left == []
