"""All that is measured of one metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from statistics import fmean

import numpy as np
import pandas as pd

from samejudge.analysis import stats
from samejudge.analysis.attribution import Step
from samejudge.analysis.stats import Accuracy, Agreement, Estimate, Undefined, Value
from samejudge.analysis.summary.comparisons import Comparison, Steps, compare_pair
from samejudge.analysis.summary.scope import Scope
from samejudge.analysis.switching import translate_briefly
from samejudge.core.scores import REFERENCE, Metric, View


@dataclass(frozen=True, kw_only=True)
class Labelled:
    """The tools against labels."""

    views: dict[View, Accuracy]
    gains: dict[str, Value]
    """By tool, the AUROC of the last view minus that of the first, on the same rows."""
    better: tuple[tuple[str, str], ...]
    """Each winner and loser whose difference the intervals support."""
    rates: stats.PoweredRates | Undefined

    @property
    def base(self) -> Accuracy:
        return next(iter(self.views.values()))


@dataclass(frozen=True, kw_only=True)
class Common:
    """The tools on the rows that all of them scored."""

    rows: int
    means: dict[str, Value]
    auroc: dict[str, Value]


@dataclass(frozen=True, kw_only=True)
class MetricSummary:
    metric: Metric
    views: dict[View, Agreement]
    """The native view, then the most alike that the run has, each on all of its rows."""
    compared: int
    """Rows that at least two tools scored."""
    split: int
    """Those of them that one tool passes and another fails."""
    histograms: dict[str, tuple[int, ...]]
    """By tool, the rows in each tenth of the scale, and lastly those at 1."""
    comparisons: tuple[Comparison, ...]
    steps: dict[Step, float]
    """The parts of the gap, averaged over the pairs that could be aligned."""
    translations: tuple[stats.Translation, ...]
    common: Common | None
    """None unless some tool scored further rows."""
    labelled: Labelled | None
    noise: stats.Noise | Undefined
    ranking: stats.Ranking | Undefined
    judge_or_tool: stats.JudgeOrTool | Undefined

    @property
    def base(self) -> Agreement:
        """The first view, to which every field without a view refers."""
        return next(iter(self.views.values()))


def summarise_metric(scope: Scope, metric: Metric, view: View | None = None) -> MetricSummary:
    """One view, or by default the native one beside the last that the run holds."""
    views = [view] if view else [*dict.fromkeys([View.NATIVE, *scope.tables.views(metric)[-1:]])]
    cuts, clusters = scope.thresholds(metric), scope.clusters
    frames = {view: scope.scores(metric, view) for view in views}
    agreements = {
        view: stats.agreement(frame, thresholds=cuts, clusters=clusters)
        for view, frame in frames.items()
    }
    scores, tools = frames[views[0]], scope.tools(metric)
    scored = scores.count(axis="columns")
    passed = (scores >= [cuts[tool] for tool in tools]).sum(axis="columns")
    comparisons = tuple(compare_pair(scope, metric, views, p) for p in agreements[views[0]].pairs)
    aligned = [pair.steps for pair in comparisons if isinstance(pair.steps, Steps)]
    reruns = [scope.scores(metric, views[0], repeat) for repeat in range(1, scope.info.repeats)]
    return MetricSummary(
        metric=metric,
        views=agreements,
        compared=int((scored > 1).sum()),
        split=int(((passed > 0) & (passed < scored)).sum()),
        histograms={tool: _histogram(scores[tool]) for tool in tools},
        comparisons=comparisons,
        steps={step: fmean(s.parts[step].value for s in aligned) for step in Step if aligned},
        translations=tuple(
            translate_briefly(scores, source, target, cuts[source], clusters)
            for source, target in permutations(tools, 2)
        ),
        common=_common(scope, metric, scores),
        labelled=_labelled(scope, metric, views, agreements[views[0]]),
        noise=stats.rerun_noise(scores, reruns, thresholds=cuts, clusters=clusters),
        ranking=stats.rank_systems(scores, systems=scope.systems, questions=clusters),
        judge_or_tool=stats.judge_or_tool(scores, clusters=clusters),
    )


def _histogram(scores: pd.Series[float]) -> tuple[int, ...]:
    tenths = (scores.dropna().to_numpy().clip(0, 1) * 10).round(9).astype(int)
    return tuple(np.bincount(tenths, minlength=11).tolist())


def _common(scope: Scope, metric: Metric, scores: pd.DataFrame) -> Common | None:
    shared = scores.dropna()
    if len(shared) in (0, scores.count().max()):
        return None
    clusters, auroc = scope.clusters[shared.index], {}
    if (labels := scope.labels(metric)) is not None:
        found = stats.accuracy(shared, labels=labels[shared.index], pairs=(), clusters=clusters)
        auroc = {tool.tool: tool.auroc for tool in found.tools}
    return Common(rows=len(shared), means=stats.means(shared, clusters=clusters).mean, auroc=auroc)


def _labelled(
    scope: Scope, metric: Metric, views: Sequence[View], base: Agreement
) -> Labelled | None:
    if (labels := scope.labels(metric)) is None:
        return None
    cuts, clusters, tools = scope.thresholds(metric), scope.clusters, scope.tools(metric)
    scores = scope.scores(metric, views[0])
    first = stats.accuracy(scores, labels=labels, thresholds=cuts, clusters=clusters)
    found, gains = {views[0]: first}, {}
    for view in views[1:]:
        later = scope.scores(metric, view, tools=[*tools, REFERENCE]).dropna(axis=1, how="all")
        before = {tool: f"{tool}\0before" for tool in tools}
        both = stats.accuracy(
            later.join(scores.rename(columns=before)),
            labels=labels,
            thresholds=cuts | {name: cuts[tool] for tool, name in before.items()},
            pairs=[pair for pair in before.items() if pair[0] in later],
            clusters=clusters,
        )
        gains = {difference.a: difference.auroc for difference in both.differences}
        found[view] = replace(both, tools=both.tools[: later.shape[1]], differences=())
    rates = stats.prediction_powered(
        scores,
        labels=labels,
        labels_random=scope.info.labels_random,
        thresholds=cuts,
        clusters=clusters,
    )
    return Labelled(views=found, gains=gains, better=tuple(_better(first, base)), rates=rates)


def _better(accuracy: Accuracy, base: Agreement) -> Iterator[tuple[str, str]]:
    """A win on AUROC. That understates a binary tool, so it must lose at its threshold too."""
    for pair in accuracy.differences:
        if isinstance(pair.auroc, Estimate) and (sign := pair.auroc.sign):
            winner, loser = (pair.a, pair.b)[::sign]
            balanced = pair.balanced_accuracy
            confirmed = isinstance(balanced, Estimate) and balanced.sign == sign
            if confirmed or not base.tool(loser).binary:
                yield winner, loser
