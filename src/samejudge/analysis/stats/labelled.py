"""Tools against labels. The positive class is the bad answer, and a low score predicts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from samejudge.analysis.stats.bootstrap import (
    DRAWS,
    Basis,
    Replicates,
    Sample,
    Statistic,
    together,
)
from samejudge.analysis.stats.inputs import (
    Column,
    Thresholds,
    read_labels,
    read_scores,
    read_thresholds,
    read_units,
    require,
    verdicts,
)
from samejudge.analysis.stats.moments import Averages, present, ratio, variance
from samejudge.analysis.stats.ranks import auroc
from samejudge.analysis.stats.results import Array, OfTool, Pair, Result, Undefined, Value

_ONE_CLASS = "the labels hold only good answers, or only bad ones"
_LABEL = None
"""The key of the labels among a sample's columns, which no tool's name can equal."""


@dataclass(frozen=True, kw_only=True)
class ToolAccuracy(OfTool):
    n: int
    """The labelled rows that it scored."""
    threshold: float
    caught: int
    """Bad answers that it failed."""
    missed: int
    false_alarms: int
    cleared: int
    """Good answers that it passed."""
    prevalence: Value
    """The share of bad answers."""
    auroc: Value
    """For a binary tool this equals the balanced accuracy."""
    balanced_accuracy: Value
    f1: Value


@dataclass(frozen=True, kw_only=True)
class AccuracyDifference(Pair):
    """On the labelled rows that both scored, and on the same draws."""

    auroc: Value
    balanced_accuracy: Value


@dataclass(frozen=True, kw_only=True)
class Accuracy(Result):
    good: int
    bad: int
    unlabelled: int
    tools: tuple[ToolAccuracy, ...]
    differences: tuple[AccuracyDifference, ...]


@dataclass(frozen=True, kw_only=True)
class PoweredRate(OfTool):
    labelled: int
    unlabelled: int
    """Both count only the rows that the tool scored."""
    weight: float
    """λ, from 0 (the verdicts add nothing to the labels) to 1."""
    rate: Value
    """The share of all scored rows that the labellers would call good."""


@dataclass(frozen=True, kw_only=True)
class PoweredRates(Result):
    labels_only: Value
    """The share of good answers among the labelled rows."""
    tools: tuple[PoweredRate, ...]


def accuracy(
    scores: pd.DataFrame,
    *,
    labels: Column,
    thresholds: Thresholds = 1.0,
    pairs: Sequence[tuple[str, str]] | None = None,
    clusters: Column | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Accuracy:
    """How well each column tells bad answers from good, and which does so better.

    `labels` are True for a good answer, False for a bad one, and missing elsewhere. `pairs` names
    the differences wanted, by default all; any two columns will do, such as one tool's aligned and
    native scores. Undefined unless both classes are labelled.
    """
    columns, good = read_scores(scores), read_labels(labels, scores)
    cuts = read_thresholds(thresholds, columns)
    pairs = list(combinations(columns, 2)) if pairs is None else [(a, b) for a, b in pairs]
    require(columns, *(name for pair in pairs for name in pair))
    kept = present(good)
    table = {name: column[kept] for name, column in (*columns.items(), (_LABEL, good))}
    sample = Sample(table, read_units(clusters, scores)[kept], draws, seed)

    # A tool is measured once for each set of rows that it shares with another.
    def labels_for(*tools: str) -> Array:
        used = present(*(sample.columns[tool] for tool in tools))
        return np.where(used, sample.columns[_LABEL], np.nan)

    def key(tool: str, other: str) -> tuple[str, bytes]:
        return tool, np.packbits(present(labels_for(tool, other))).tobytes()

    def basis(*tools: str) -> Basis:
        label = labels_for(*tools)
        return sample.basis(present(label), min(sample.count(label == 0), sample.count(label == 1)))

    wanted = [(tool, tool) for tool in columns] + pairs + [(b, a) for a, b in pairs]
    found = sample.replicate(
        {
            name: _detection(sample.columns[a], cuts[a], labels_for(a, b))
            for name, (a, b) in {key(*pair): pair for pair in wanted}.items()
        }
    )

    def of_tool(tool: str) -> ToolAccuracy:
        on, label, passed = basis(tool), labels_for(tool), sample.columns[tool] >= cuts[tool]
        caught, missed, false_alarms, cleared = (
            sample.count((label == truth) & verdict)
            for truth in (0, 1)
            for verdict in (~passed, passed)
        )
        measured = found[key(tool, tool)]
        return ToolAccuracy(
            tool=tool,
            n=on.n,
            threshold=cuts[tool],
            caught=caught,
            missed=missed,
            false_alarms=false_alarms,
            cleared=cleared,
            prevalence=on.share(caught + missed),
            **{name: on.estimate(values, _ONE_CLASS) for name, values in measured.items()},
        )

    def difference(a: str, b: str) -> AccuracyDifference:
        on, x, y = basis(a, b), found[key(a, b)], found[key(b, a)]
        names = ("auroc", "balanced_accuracy")
        return AccuracyDifference(
            a=a, b=b, **{name: on.estimate(x[name] - y[name], _ONE_CLASS) for name in names}
        )

    return Accuracy(
        good=int((good == 1).sum()),
        bad=int((good == 0).sum()),
        unlabelled=int((~kept).sum()),
        tools=tuple(map(of_tool, columns)),
        differences=tuple(difference(*pair) for pair in pairs),
    )


def prediction_powered(
    scores: pd.DataFrame,
    *,
    labels: Column,
    labels_random: bool = False,
    thresholds: Thresholds = 1.0,
    clusters: Column | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> PoweredRates | Undefined:
    """The share of good answers that the labellers would find if they read every row.

    PPI++ (Angelopoulos et al. 2023): the labelled rate, moved by λ times the difference between a
    tool's pass rates on unlabelled and labelled rows. Undefined unless `labels_random` declares
    the labelled units a random sample, and some rows have no label.
    """
    columns, good = read_scores(scores), read_labels(labels, scores)
    cuts, labelled = read_thresholds(thresholds, columns), present(good)
    if not labels_random:
        return Undefined("the labelled rows were not declared a random sample")
    if labelled.all() or not labelled.any():
        return Undefined("it takes both labelled and unlabelled rows")
    table: dict[str | None, Array] = {tool: verdicts(columns[tool], cuts[tool]) for tool in columns}
    sample = Sample(table | {_LABEL: good}, read_units(clusters, scores), draws, seed, labelled)
    good = sample.columns[_LABEL]
    found = sample.replicate({tool: _powered(sample.columns[tool], good) for tool in columns})

    def of_tool(tool: str) -> PoweredRate:
        scored = present(sample.columns[tool])
        rarer = min(sample.count(scored & (good == label)) for label in (0, 1))
        basis = sample.basis(scored & present(good), rarer)
        return PoweredRate(
            tool=tool,
            labelled=basis.n,
            unlabelled=sample.count(scored) - basis.n,
            weight=float(found[tool]["weight"][0]),
            rate=basis.estimate(found[tool]["rate"], "it scored no unlabelled row"),
        )

    return PoweredRates(
        labels_only=sample.basis(present(good)).share(sample.count(good == 1)),
        tools=tuple(map(of_tool, columns)),
    )


def _detection(scores: Array, threshold: float, good: Array) -> Statistic:
    failed, bad = 1 - verdicts(scores, threshold), 1 - good
    means = Averages()(bad=bad, failed=failed, caught=bad * failed, cleared=good * (1 - failed))

    def decisions(weights: Array) -> Replicates:
        m = means(weights)
        balanced = (ratio(m["caught"], m["bad"]) + ratio(m["cleared"], 1 - m["bad"])) / 2
        f1 = np.where(np.isnan(balanced), np.nan, 2 * m["caught"] / (m["bad"] + m["failed"]))
        return {"balanced_accuracy": balanced, "f1": f1}

    return together(auroc(scores, good), decisions)


def _powered(passed: Array, good: Array) -> Statistic:
    averages = Averages()
    with_label = averages(good=good, passed=passed, both=good * passed)
    without = averages(passed=np.where(present(good), np.nan, passed))
    everywhere = averages(passed=passed)

    def statistic(weights: Array) -> Replicates:
        seen, unseen, rate = with_label(weights), without(weights), everywhere(weights)["passed"]
        covariance = seen["both"] - seen["good"] * seen["passed"]
        weight = ratio(covariance, (1 + seen["n"] / unseen["n"]) * variance(rate, rate))
        weight = np.nan_to_num(weight).clip(0, 1)
        shift = weight * (unseen["passed"] - seen["passed"])
        return {"weight": weight, "rate": (seen["good"] + shift).clip(0, 1)}

    return statistic
