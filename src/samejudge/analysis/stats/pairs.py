"""How two tools agree, in scores and in decisions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from samejudge.analysis.stats.bootstrap import NO_ROWS, Basis, Replicates
from samejudge.analysis.stats.results import Counts, Pair, Result, Undefined, Value

ONE_ROW = "only one row"
ALL_EQUAL = "all scores are equal"
ONE_VERDICT = "every verdict is a pass, or every verdict is a fail"


@dataclass(frozen=True, kw_only=True)
class ScoreAgreement(Result):
    mean_difference: Value
    mean_absolute_gap: Value
    limit_low: Value
    """Bland-Altman limits: the mean difference ± 1.96 SD. Withheld for a binary tool."""
    limit_high: Value
    percentile_low: Value
    """The 2.5th percentile of the differences, which are far from normal."""
    percentile_high: Value
    pearson: Value
    spearman: Value
    """Pearson's correlation of average ranks."""
    kendall: Value
    """Tau-b."""
    concordance: Value
    """Lin's (1989): 2 cov / (var a + var b + mean difference²), with divisor n."""


@dataclass(frozen=True, kw_only=True)
class McNemar(Result):
    """The exact test of whether one tool is stricter."""

    p: float
    p_holm: float
    """Corrected for all the pairs of the table."""
    ignores_clusters: bool
    """If so, conclude from `pass_rate_difference` instead."""


@dataclass(frozen=True, kw_only=True)
class DecisionAgreement(Result):
    threshold_a: float
    threshold_b: float
    counts: Counts
    raw_agreement: Value
    flip_rate: Value
    """One minus the raw agreement."""
    pass_rate_difference: Value
    kappa: Value
    """Cohen's. Low when nearly all rows pass, however high the raw agreement."""
    ac1: Value
    """Gwet's (2008). High even with no shared fail, so show it only beside kappa."""
    mcnemar: McNemar | Undefined


@dataclass(frozen=True, kw_only=True)
class PairAgreement(Pair):
    n: int
    """The rows that both tools scored."""
    scores: ScoreAgreement
    decisions: DecisionAgreement


def mcnemar(counts: Counts) -> float:
    """The two-sided exact p-value. 1 when the tools never disagree."""
    fewer = min(counts.only_a_passes, counts.only_b_passes)
    return min(1.0, 2 * float(bdtr(fewer, counts.flips, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) step-down correction, in the order given."""
    order = np.argsort(p_values)
    scaled = np.sort(p_values) * np.arange(len(order), 0, -1)
    return [min(1.0, float(p)) for p in np.maximum.accumulate(scaled)[np.argsort(order)]]


def of_several(basis: Basis, found: Replicates, name: str, undefined: str, note: str = "") -> Value:
    """A statistic that compares rows, and so says nothing about a single one."""
    if basis.n == 1:
        return Undefined(ONE_ROW)
    return basis.estimate(found[name], undefined, note=note)


def score_agreement(
    basis: Basis, found: Replicates, constant: list[str], binary: list[str]
) -> ScoreAgreement:
    flat = f"{' and '.join(constant)} gave every row the same score" if constant else ""

    def limit(name: str) -> Value:
        if binary and basis.n:
            return Undefined(f"{' and '.join(binary)} scored only 0 or 1")
        return of_several(basis, found, name, ONE_ROW)

    return ScoreAgreement(
        mean_difference=basis.estimate(found["mean_difference"]),
        mean_absolute_gap=basis.estimate(found["mean_absolute_gap"]),
        limit_low=limit("limit_low"),
        limit_high=limit("limit_high"),
        percentile_low=of_several(basis, found, "percentile_low", ONE_ROW),
        percentile_high=of_several(basis, found, "percentile_high", ONE_ROW),
        pearson=of_several(basis, found, "pearson", flat or "the scores barely vary"),
        spearman=of_several(basis, found, "spearman", flat),
        kendall=of_several(basis, found, "kendall", flat),
        concordance=of_several(basis, found, "concordance", ALL_EQUAL, flat),
    )


def decision_agreement(
    basis: Basis, found: Replicates, counts: Counts, thresholds: Sequence[float], p_holm: float
) -> DecisionAgreement:
    note = "" if counts.rarer else "one tool gave every row the same verdict"
    test = McNemar(p=mcnemar(counts), p_holm=p_holm, ignores_clusters=basis.units < basis.n)
    return DecisionAgreement(
        threshold_a=thresholds[0],
        threshold_b=thresholds[1],
        counts=counts,
        raw_agreement=basis.share(basis.n - counts.flips),
        flip_rate=basis.share(counts.flips),
        pass_rate_difference=basis.estimate(found["pass_rate_difference"]),
        kappa=of_several(basis, found, "kappa", ONE_VERDICT, note),
        ac1=of_several(basis, found, "ac1", ONE_ROW),
        mcnemar=test if basis.n else Undefined(NO_ROWS),
    )
