"""The studies' pictures. Shape or fill always says the same as colour."""

from collections.abc import Mapping, Sequence
from math import nan

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from samejudge.stats import Estimate, Interval, Value

from ..results import TOOLS
from .measures import ENDS, Sample
from .page import PAIRS

STEPS = ["Native", "Predicate", "Evidence", "Claims", "Aggregation"]
# Okabe and Ito's palette.
_VIEWS = {"native": ("#d55e00", "white", -0.15), "aligned": ("#0072b2", "#0072b2", 0.15)}
_SERIES = [("#1b2129", "o"), ("#009e73", "s"), ("#cc79a7", "^")]
_SOFT = "#55606e"


def agreement(samples: Sequence[Sample], targets: Mapping[str, float], figure: Figure) -> None:
    grid = figure.subplots(len(samples), 2, sharex="col", sharey="row")
    for sample, (left, right) in zip(samples, grid, strict=True):
        for view in ENDS:
            pairs = [views[view] for views in sample.pairs.values()]
            _dots(left, view, [pair.scores.mean_absolute_gap for pair in pairs])
            _dots(right, view, [pair.decisions.kappa for pair in pairs])
        left.axvline(targets["gap"], color=_SOFT, linestyle=":", label="target")
        right.axvline(targets["kappa"], color=_SOFT, linestyle=":")
        left.set_title(sample.title, loc="left")
        left.set_yticks(range(len(PAIRS)), PAIRS.values())
        left.set_ylim(len(PAIRS) - 0.5, -0.5)
    left.set(xlabel="Mean gap (lower is closer)", xlim=(0, None))
    right.set(xlabel="Kappa (higher is closer)")
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper right", ncols=3)


def ladder(samples: Sequence[Sample], figure: Figure) -> None:
    panels = figure.subplots(1, len(samples), sharey=True, squeeze=False)[0]
    for sample, axes in zip(samples, panels, strict=True):
        for (pair, name), (colour, marker) in zip(PAIRS.items(), _SERIES, strict=True):
            axes.plot(sample.ladder(*pair), color=colour, marker=marker, label=name)
        axes.set_xticks(range(len(STEPS)), STEPS, rotation=30, ha="right")
        axes.set_title(sample.title, loc="left")
    panels[0].set(ylabel="Mean gap after the step", ylim=(0, None))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)


def tool_or_judge(gaps: Mapping[str, Mapping[str, Value]], figure: Figure) -> None:
    """`gaps` holds, for each view, the gap that each change makes."""
    axes = figure.subplots()
    for view, changes in gaps.items():
        _dots(axes, view, list(changes.values()))
    axes.set_yticks(range(len(changes)), changes)
    axes.grid(axis="y", alpha=0.3)
    axes.set(xlabel="Mean gap", xlim=(0, None), ylim=(len(changes) - 0.5, -0.5))
    figure.legend(loc="outside upper right", ncols=2)


def thresholds(
    scores: pd.DataFrame, faithful: pd.Series[bool], marked: Sequence[float], figure: Figure
) -> None:
    cuts = np.arange(1, 101) / 100
    groups = {"Unfaithful answers that pass": ~faithful, "Faithful answers that pass": faithful}
    panels = figure.subplots(1, 2, sharey=True)
    for (title, rows), axes in zip(groups.items(), panels, strict=True):
        for (tool, name), (colour, marker) in zip(TOOLS.items(), _SERIES, strict=True):
            passing = [scores.loc[rows, tool].dropna().ge(cut).mean() for cut in cuts]
            dots = np.searchsorted(cuts, marked).tolist()
            axes.plot(cuts, passing, color=colour, marker=marker, markevery=dots, label=name)
        axes.set(xlabel="Threshold (marks are the vendors')", ylim=(0, 1.05))
        axes.set_title(title, loc="left")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=3)


def _dots(axes: Axes, view: str, values: Sequence[Value]) -> None:
    colour, fill, shift = _VIEWS[view]
    heights = np.arange(len(values)) + shift
    for height, value in zip(heights, values, strict=True):
        if isinstance(value, Estimate) and isinstance(value.interval, Interval):
            axes.hlines(height, value.interval.low, value.interval.high, colour, linewidth=1)
    points = [value.value if isinstance(value, Estimate) else nan for value in values]
    axes.plot(points, heights, "o", color=colour, markerfacecolor=fill, label=view, clip_on=False)
