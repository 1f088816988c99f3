"""Two tools side by side, with every view on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from samejudge.analysis import stats
from samejudge.analysis.attribution import NO_COMPLETE_ROW, Attribution, Step
from samejudge.analysis.stats import Estimate, PairAgreement, Undefined, Value
from samejudge.analysis.summary.scope import Scope
from samejudge.core.scores import Metric, View

CUTS = tuple(step / 20 for step in range(1, 21))
"""The thresholds at which flipped decisions are counted."""
MAX_POINTS = 250
"""With more distinct pairs of scores than this, they are rounded to the nearest 0.05."""


class Point(NamedTuple):
    a: float
    b: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class Side:
    """A pair in one view."""

    agreement: PairAgreement
    points: tuple[Point, ...]
    rounded: bool
    flips: tuple[int, ...]
    """For each of CUTS, the rows that one tool passes and the other fails."""


@dataclass(frozen=True, kw_only=True)
class Steps:
    """The mean native gap and its parts, over the rows that both scored at every step."""

    native: Estimate
    parts: dict[Step, Estimate]
    incomplete: int
    no_claims: int
    no_claims_gap: Value


@dataclass(frozen=True, kw_only=True)
class Comparison:
    a: str
    b: str
    sides: dict[View, Side]
    steps: Steps | Undefined

    @property
    def n(self) -> int:
        return next(iter(self.sides.values())).agreement.n


def compare_pair(
    scope: Scope, metric: Metric, views: Sequence[View], pair: PairAgreement
) -> Comparison:
    """A pair, given in the first of `views`, beside the last where that can change its scores."""
    tools = pair.a, pair.b
    faithfulness = metric == Metric.FAITHFULNESS
    found = scope.attributions.get(frozenset(tools)) if faithfulness else None
    steps = _steps(scope, found)
    frames = {view: scope.scores(metric, view, tools=tools).dropna() for view in views}
    first, last = frames[views[0]], frames[views[-1]]
    shared = first.index.intersection(last.index)
    if found and views[-1] == View.ALIGNED:
        shared = shared.intersection(found.rows.index)
    if len(views) == 1 or not faithfulness or shared.empty:
        sides = {views[0]: _side(pair, first)}
    else:
        cuts, clusters, sides = scope.thresholds(metric), scope.clusters[shared], {}
        for view, frame in frames.items():
            scores = frame.loc[shared]
            agreement = stats.agreement(scores, thresholds=cuts, clusters=clusters)
            sides[view] = _side(agreement.pairs[0], scores)
    return Comparison(a=pair.a, b=pair.b, sides=sides, steps=steps)


def _steps(scope: Scope, found: Attribution | None) -> Steps | Undefined:
    if found is None:
        return Undefined("only faithfulness can be aligned")
    ids = scope.rows.index
    rows = found.rows.loc[ids.intersection(found.rows.index)]
    if rows.empty:
        return Undefined(found.undefined or NO_COMPLETE_ROW)
    no_claims = found.no_claims.loc[ids.intersection(found.no_claims.index)]
    means = stats.means(rows, clusters=scope.clusters[rows.index])
    parts = {name: mean for name, mean in means.mean.items() if isinstance(mean, Estimate)}
    apart = stats.means(no_claims.to_frame("gap"), clusters=scope.clusters[no_claims.index])
    return Steps(
        native=parts[View.NATIVE],
        parts={step: parts[step] for step in Step},
        incomplete=len(ids) - len(rows) - len(no_claims),
        no_claims=len(no_claims),
        no_claims_gap=apart["gap"],
    )


def _side(agreement: PairAgreement, scores: pd.DataFrame) -> Side:
    values = scores.to_numpy()
    points, rows = np.unique(values, axis=0, return_counts=True)
    flips = tuple(int(rows[(points[:, 0] >= at) != (points[:, 1] >= at)].sum()) for at in CUTS)
    if rounded := len(points) > MAX_POINTS:
        points, rows = np.unique((values * 20).round() / 20, axis=0, return_counts=True)
    return Side(
        agreement=agreement,
        points=tuple(map(Point, *points.T.tolist(), rows.tolist(), strict=True)),
        rounded=rounded,
        flips=flips,
    )
