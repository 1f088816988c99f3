"""Means of any columns, and the comparisons of gaps that reduce to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from samejudge.analysis.stats.bootstrap import DRAWS, Sample, wilson
from samejudge.analysis.stats.inputs import (
    Column,
    Thresholds,
    read_column,
    read_scores,
    read_thresholds,
    read_units,
    verdicts,
)
from samejudge.analysis.stats.moments import Averages, present
from samejudge.analysis.stats.results import (
    Array,
    Indices,
    OfTool,
    Pair,
    Result,
    Undefined,
    Value,
)

_PAIR_NOISE = ("gap", "self_gap", "excess")


@dataclass(frozen=True)
class Means(Result):
    mean: dict[str, Value]

    def __getitem__(self, column: str) -> Value:
        return self.mean[column]


@dataclass(frozen=True, kw_only=True)
class ToolNoise(OfTool):
    """A tool against itself, averaged over every two runs that scored a row."""

    gap: Value
    flip_rate: Value


@dataclass(frozen=True, kw_only=True)
class PairNoise(Pair):
    """On the rows that both tools scored in the first run and again in a later one."""

    gap: Value
    """Between the tools, in the first run."""
    self_gap: Value
    """The mean of the two tools' gaps against themselves."""
    excess: Value
    """`gap` minus `self_gap`: what the judge's own variation does not explain."""


@dataclass(frozen=True, kw_only=True)
class Noise(Result):
    runs: int
    tools: tuple[ToolNoise, ...]
    pairs: tuple[PairNoise, ...]


@dataclass(frozen=True, kw_only=True)
class JudgeOrTool(Result):
    tools: tuple[str, ...]
    judges: tuple[str, ...]
    tool_gap: Value
    """The mean absolute gap between two tools under one judge."""
    judge_gap: Value
    """The mean absolute gap between two judges for one tool."""
    difference: Value
    """`tool_gap` minus `judge_gap`. Above zero, the tool moves the score more."""


def means(
    columns: pd.DataFrame, *, clusters: Column | None = None, draws: int = DRAWS, seed: int = 0
) -> Means:
    """The mean of each column over the rows that it has, with a bootstrap interval.

    Any numbers will do. For a paired difference, pass the differences as a column.
    """
    return Means(_means(read_scores(columns), read_units(clusters, columns), draws, seed))


def rerun_noise(
    scores: pd.DataFrame,
    reruns: Sequence[pd.DataFrame],
    *,
    thresholds: Thresholds = 1.0,
    clusters: Column | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Noise | Undefined:
    """Is the gap between tools more than each tool's gap against itself?

    `reruns` are further tables like `scores`, matched on the index. They must come from fresh
    judge calls: a replay would show no noise at all. Undefined without any.
    """
    if not reruns:
        return Undefined("the rows were scored only once")
    first = read_scores(scores)
    cuts = read_thresholds(thresholds, first)
    later = [read_scores(_aligned(rerun, scores)) for rerun in reruns]
    columns: dict[tuple[str, ...], Array] = {}
    for tool in first:
        runs = [run[tool] for run in (first, *later)]
        columns["gap", tool] = _self_gap(runs)
        columns["flips", tool] = _self_gap([verdicts(run, cuts[tool]) for run in runs])
    pairs = list(combinations(first, 2))
    for a, b in pairs:
        own = (columns["gap", a] + columns["gap", b]) / 2
        compared = _compared(abs(first[a] - first[b]), own)
        columns |= {(name, a, b): c for name, c in zip(_PAIR_NOISE, compared, strict=True)}
    units = read_units(clusters, scores)
    found = _means(columns, units, draws, seed)
    if len(reruns) == 1:  # Each row then flips or does not, which makes a plain share.
        for tool in first:
            used = present(flips := columns["flips", tool])
            clustered = len(np.unique(units[used])) < len(units[used])
            found["flips", tool] = wilson(
                int(np.nansum(flips)), int(used.sum()), clustered=clustered
            )
    return Noise(
        runs=1 + len(reruns),
        tools=tuple(
            ToolNoise(tool=tool, gap=found["gap", tool], flip_rate=found["flips", tool])
            for tool in first
        ),
        pairs=tuple(
            PairNoise(a=a, b=b, **{name: found[name, a, b] for name in _PAIR_NOISE})
            for a, b in pairs
        ),
    )


def judge_or_tool(
    scores: pd.DataFrame, *, clusters: Column | None = None, draws: int = DRAWS, seed: int = 0
) -> JudgeOrTool | Undefined:
    """Does the judge or the tool move the score more? Columns are named `TOOL@JUDGE`.

    Both gaps use the rows scored in every column that enters either. Undefined unless two tools
    share a judge and two judges share a tool.
    """
    cells = {
        tuple(name.split("@", 1)): column
        for name, column in read_scores(scores).items()
        if "@" in name and present(column).any()
    }
    of_tools = [(a, b) for a, b in combinations(cells, 2) if a[1] == b[1]]
    of_judges = [(a, b) for a, b in combinations(cells, 2) if a[0] == b[0]]
    if not of_tools or not of_judges:
        return Undefined("it takes two tools under one judge, and one tool under two judges")
    gaps = (
        np.mean([abs(cells[a] - cells[b]) for a, b in pairs], axis=0)
        for pairs in (of_tools, of_judges)
    )
    found = _means(dict(enumerate(_compared(*gaps))), read_units(clusters, scores), draws, seed)
    used = [cell for pair in of_tools + of_judges for cell in pair]
    return JudgeOrTool(
        tools=tuple(dict.fromkeys(tool for tool, _ in used)),
        judges=tuple(dict.fromkeys(judge for _, judge in used)),
        tool_gap=found[0],
        judge_gap=found[1],
        difference=found[2],
    )


def _means[K](columns: Mapping[K, Array], units: Indices, draws: int, seed: int) -> dict[K, Value]:
    sample, averages = Sample(columns, units, draws, seed), Averages()
    found = sample.replicate({key: averages(mean=c) for key, c in sample.columns.items()})
    return {
        key: sample.basis(present(column)).estimate(found[key]["mean"])
        for key, column in sample.columns.items()
    }


def _aligned(rerun: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    columns = rerun.reindex(columns=scores.columns).items()
    return pd.DataFrame({name: read_column(c, scores, "reruns") for name, c in columns})


def _compared(x: Array, y: Array) -> Array:
    """Two columns and their difference, on the rows that have both."""
    return np.where(present(x, y), [x, y, x - y], np.nan)


def _self_gap(runs: Sequence[Array]) -> Array:
    gaps = pd.DataFrame({i: abs(x - y) for i, (x, y) in enumerate(combinations(runs, 2))})
    return gaps.mean(axis=1).to_numpy()
