"""What happens to a threshold when one tool of a run takes the place of another."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from functools import partial
from math import isnan
from pathlib import Path

import pandas as pd

from samejudge.analysis import stats
from samejudge.analysis.causes import Category, row_causes
from samejudge.analysis.ladder import ladders
from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError, choose, unknown
from samejudge.core.scores import DECIMALS, Metric, Reason, View
from samejudge.core.thresholds import threshold_for
from samejudge.store.folder import RunFolder
from samejudge.store.info import RunInfo

THRESHOLDS = "different thresholds"
DECLINED = "declined answers"
COMPUTATIONS = "different computations"

_MEANINGS = {category.value: category.meaning for category in Category} | {
    THRESHOLDS: "The tool that passes the row scores it no higher than the one that fails it.",
    DECLINED: "The answer declines, and each tool has its own rule for that.",
    COMPUTATIONS: "Each tool computes relevancy in its own way.",
}


@dataclass(frozen=True, kw_only=True)
class Flips:
    """The ids of the rows whose decision changes for one cause."""

    cause: str
    meaning: str
    now_fail: tuple[str, ...]
    now_pass: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """The sound translation, or failing that the threshold with the nearest pass rate."""

    match: stats.Match
    flips: tuple[Flips, ...]
    """The commonest cause first."""
    max_failing: float
    """The share of the target's scores below the threshold, rounded up to a whole percent."""
    command: str

    @property
    def threshold(self) -> float:
        return self.match.threshold.value


@dataclass(frozen=True, kw_only=True)
class Switch:
    info: RunInfo
    metric: Metric
    view: View
    translation: stats.Translation
    lost: int
    """Rows that one tool or both did not score."""
    proposal: Proposal | stats.Undefined


def switch(
    folder: RunFolder,
    source: str,
    target: str,
    *,
    metric: str = Metric.FAITHFULNESS,
    view: str = View.NATIVE,
) -> Switch:
    """Translate `source`, as `TOOL:THRESHOLD`, to the tool `target`.

    A source without a threshold takes the run's.
    """
    tables, metric, view = RunTables(folder), choose(Metric, metric), choose(View, view)
    source, threshold = _read_source(source, tables.info, metric)
    scores = _scores(tables, source, target, metric, view)
    translation = translate_briefly(scores, source, target, threshold, tables.clusters)
    match = translation.sound or translation.equal_rate
    proposal: Proposal | stats.Undefined
    if isinstance(match, stats.Undefined):
        proposal = match
    else:
        offered, cut = scores[target].dropna(), match.threshold.value
        failing = -(-100 * int((offered < cut).sum()) // len(offered)) / 100
        cuts = {source: translation.threshold, target: cut}
        proposal = Proposal(
            match=match,
            flips=_flips(tables, scores.dropna(), cuts, metric, view),
            max_failing=failing,
            command=_gate_command(folder.path, f"{target}:{metric}={cut:.12g}", failing, view),
        )
    return Switch(
        info=tables.info,
        metric=metric,
        view=view,
        translation=translation,
        lost=len(scores) - translation.n,
        proposal=proposal,
    )


def translate_briefly(
    scores: pd.DataFrame, source: str, target: str, threshold: float, clusters: pd.Series[int]
) -> stats.Translation:
    """With thresholds cut short enough to copy, since 2/3 rounded to 0.67 fails other rows."""
    found = stats.translate(scores, source, target, threshold=threshold, clusters=clusters)
    short = partial(shorten, scores=scores[target])

    def shortened(match: stats.Match | stats.Undefined) -> stats.Match | stats.Undefined:
        if isinstance(match, stats.Undefined):
            return match
        if isinstance(span := match.threshold.interval, stats.Interval):
            span = replace(span, low=short(span.low), high=short(span.high))
        cut = replace(match.threshold, value=short(match.threshold.value), interval=span)
        return replace(match, threshold=cut)

    return replace(
        found,
        equal_rate=shortened(found.equal_rate),
        best_agreement=shortened(found.best_agreement),
    )


def shorten(threshold: float, scores: pd.Series[float]) -> float:
    """Cut a threshold to two decimals, or as many more as it takes to pass the same scores."""
    for places in range(2, DECIMALS):
        short = float(Decimal(str(threshold)).quantize(Decimal(10) ** -places, ROUND_FLOOR))
        if not scores.between(short, threshold, inclusive="left").any():
            return short
    return threshold


def _read_source(text: str, info: RunInfo, metric: Metric) -> tuple[str, float]:
    # A tool's name can hold a colon too, as in ragas@openai:gpt-4.1.
    if text in info.tools:
        return text, threshold_for(info.thresholds, text, metric)
    tool, colon, number = text.rpartition(":")
    if tool not in info.tools:
        raise unknown("tool in --from", tool if colon else text, info.tools)
    threshold = float(pd.to_numeric(number, errors="coerce"))
    if not 0 <= threshold <= 1:
        raise InputError(f"--from takes TOOL:THRESHOLD with a number from 0 to 1, not {text!r}.")
    return tool, threshold


def _scores(
    tables: RunTables, source: str, target: str, metric: Metric, view: View
) -> pd.DataFrame:
    if target not in tables.info.tools:
        raise unknown("tool in --to", target, tables.info.tools)
    if source == target:
        raise InputError(f"--from and --to both name {source!r}. Give two tools.")
    if not (views := tables.views(metric)):
        held = ", ".join(tables.info.metrics)
        raise InputError(f"{tables.folder.path} has no {metric} scores. Give --metric: {held}.")
    if view not in views:
        raise InputError(
            f"The run has no {view} view of {metric}. Give --view: {', '.join(views)}."
        )
    scores = tables.wide(metric, view)
    for tool in (source, target):
        if tool not in scores:
            raise InputError(f"The run has no {view} {metric} scores from {tool!r}.")
    return scores[[source, target]].round(DECIMALS)


def _flips(
    tables: RunTables, scores: pd.DataFrame, cuts: dict[str, float], metric: Metric, view: View
) -> tuple[Flips, ...]:
    source, target = cuts
    before, after = (scores[tool] >= cut for tool, cut in cuts.items())
    gap = scores[source] - scores[target]
    flipped = before != after
    by_gap = set(scores.index[flipped & (gap.where(before, -gap) > 0)])
    causes = dict(
        _faithfulness_causes(tables, by_gap, cuts, view)
        if metric == Metric.FAITHFULNESS
        else _relevancy_causes(tables, by_gap, metric)
    )

    rows: defaultdict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for row_id, passes in after[flipped].items():
        rows[causes.get(str(row_id), THRESHOLDS)][bool(passes)].append(str(row_id))
    flips = (
        Flips(cause=cause, meaning=_MEANINGS[cause], now_fail=tuple(fail), now_pass=tuple(passing))
        for cause, (fail, passing) in rows.items()
    )
    return tuple(sorted(flips, key=lambda each: -len(each.now_fail + each.now_pass)))


def _faithfulness_causes(
    tables: RunTables, ids: set[str], cuts: dict[str, float], view: View
) -> Iterator[tuple[str, str]]:
    rung = list(View).index(view)
    for row_id, ladder in ladders(tables, ids):
        # The steps up to the view are already taken, so only later ones can be the cause.
        pair = {t: [ladder.scores[t][max(i, rung)] for i in range(len(View))] for t in cuts}
        causes = row_causes(row_id, replace(ladder, scores=pair), cuts)
        broken = rung and any(isnan(score) for scores in pair.values() for score in scores)
        yield row_id, (causes[0].category if causes and not broken else Category.UNEXPLAINED).value


def _relevancy_causes(
    tables: RunTables, ids: set[str], metric: Metric
) -> Iterator[tuple[str, str]]:
    cells = tables.cells(metric, View.RESCORED)
    declined = set(cells["id"][cells["reason"].str.startswith(Reason.DECLINED)])
    return ((row_id, DECLINED if row_id in declined else COMPUTATIONS) for row_id in ids)


def _gate_command(run: Path, limit: str, failing: float, view: View) -> str:
    path = f"./{run}" if str(run).startswith("-") else str(run)
    words = ["samejudge", "gate", path, "--min-row", limit, "--max-failing", f"{failing:g}"]
    return shlex.join(words if view == View.NATIVE else [*words, "--view", view])
