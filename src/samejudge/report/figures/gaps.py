"""Figures of the gap between tools."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np
from matplotlib.ticker import MaxNLocator

from samejudge.analysis.attribution import Step
from samejudge.analysis.stats import Interval, PairAgreement, Undefined, Value
from samejudge.analysis.summary.comparisons import CUTS, Comparison, Steps
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.core.scores import View
from samejudge.report.figures.canvas import (
    BLUE,
    ORANGE,
    PALETTE,
    SKY,
    SOFT,
    UNIT,
    Chart,
    view_colour,
)
from samejudge.report.quantities import decimal, percent
from samejudge.report.text import one_line
from samejudge.report.words import STEP_TITLES, Names, prose

_STEPS = [step for step in Step if step != Step.REMAINDER]
_HEADING = {"weight": "bold", "bbox": {"color": "white", "pad": 1.5}}


def _ticks(
    low: float, high: float, label: Callable[[float], str] = "{:g}".format
) -> list[tuple[float, str]]:
    """A few round values that span the range."""
    values = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, max(high, low + 0.04))
    return [(at, label(at).replace("-", "−")) for at in (np.round(values, 9) + 0.0).tolist()]


def _reach(value: Value) -> list[float]:
    """A value and the ends of its interval, as far as they exist."""
    if isinstance(value, Undefined):
        return []
    span = value.interval
    return [value.value, *([span.low, span.high] if isinstance(span, Interval) else [])]


def agreement(summary: MetricSummary, pairs: Sequence[Comparison], names: Names) -> Chart:
    caption = (
        f"{prose(summary.metric).capitalize()}, with 95% intervals where there are enough rows. "
        "The gap is the mean distance between two tools' scores for a row. Kappa is agreement on "
        f"pass or fail beyond chance: 0 is chance and 1 is perfect. {names.pass_rule(summary.base)}"
    )
    lines: list[tuple[float, View, PairAgreement]] = []
    headings, y = [], 0.0
    for pair in pairs:
        headings.append((y + 0.1, f"{names.pair(pair)}, n = {pair.n:,}"))
        lines += [
            (y + 0.42 + 0.31 * i, v, s.agreement) for i, (v, s) in enumerate(pair.sides.items())
        ]
        y = lines[-1][0] + 0.22
    chart = Chart("agreement", y + 0.55, caption)
    gaps = [found.scores.mean_absolute_gap for *_, found in lines]
    kappas = [found.decisions.kappa for *_, found in lines]
    for left, title, values, ends in (
        (0.75, "Gap (lower is closer)", gaps, [0.0]),
        (2.8, "Kappa (higher is closer)", kappas, [0.0, 1.0]),
    ):
        reach = [*ends, *(end for value in values for end in _reach(value))]
        ticks = [tick for tick in _ticks(min(reach), max(reach)) if tick[0] >= min(reach)]
        panel = chart.panel((left, 0.3, 1.45, y), (min(reach), ticks[-1][0]), (y, 0), ticks)
        chart.text(left, 0.12, title, color=SOFT)
        for (at, view, _), value in zip(lines, values, strict=True):
            if isinstance(value, Undefined):
                chart.text(left + 0.05, 0.3 + at, "undefined", color=SOFT, size=8, style="italic")
                continue
            colour = view_colour(view)
            fill = "white" if view == View.NATIVE else colour
            xs = _reach(value)
            panel.plot(xs, [at] * len(xs), marker="o", markevery=[0], color=colour, mfc=fill, ms=5)
            panel.text(value.value, at - 0.11, decimal(value.value), ha="center", size=7.5)
    for at, heading in headings:
        chart.text(0.02, 0.3 + at, one_line(heading, 68), **_HEADING)
    for at, view, _ in lines:
        chart.text(0.02, 0.3 + at, view.capitalize())
    return chart


def _effect(part: float) -> str:
    """In words, because a minus sign could mean either direction."""
    if not round(part, 3):
        return "no change"
    return f"{'removes' if part > 0 else 'adds'} {decimal(abs(part))}"


def waterfall(_: MetricSummary, pairs: Sequence[Comparison], names: Names) -> Chart | Undefined:
    ladders = [(pair, pair.steps) for pair in pairs if isinstance(pair.steps, Steps)]
    if not ladders:
        assert isinstance(pairs[0].steps, Undefined)
        return pairs[0].steps
    caption = (
        "Each step removes one difference between the tools and keeps the earlier ones removed. "
        "A step can also widen the gap. The remainder is prompt wording and judge noise. "
        "The split depends on the order of the steps."
    )
    levels = [
        [*accumulate((-steps.parts[s].value for s in _STEPS), initial=steps.native.value)]
        for _, steps in ladders
    ]
    pitch, line = 1.5, 0.195
    height = pitch * len(ladders) - 0.05
    chart = Chart("waterfall", height + 0.42, caption)
    widest = max(0.04, *map(max, levels))
    ticks = [tick for tick in _ticks(0, widest) if tick[0] <= widest]
    panel = chart.panel((1.15, 0.02, 2.3, height), (0, widest), (height, 0), ticks)
    chart.text(2.3, height + 0.3, "Mean gap in faithfulness", ha="center", color=SOFT)
    for index, ((pair, steps), level) in enumerate(zip(ladders, levels, strict=True)):
        top = pitch * index + 0.1
        chart.text(
            0.02, top, one_line(f"{names.pair(pair)}, n = {steps.native.n:,}", 68), **_HEADING
        )
        ys = top + 0.02 + line * np.arange(1, 7)
        starts, ends = [0, *level], [*level, 0]
        parts = [steps.parts[step].value for step in _STEPS]
        colours = [ORANGE, *(SOFT if part < 0 else SKY for part in parts), BLUE]
        panel.hlines(ys, starts, ends, colors=colours, linewidth=10)
        panel.vlines(level, ys[:-1] - 0.07, ys[1:] + 0.07, color=SOFT, linewidth=0.5)
        labels = [
            decimal(level[0]),
            *map(_effect, parts),
            decimal(steps.parts[Step.REMAINDER].value),
        ]
        titles = ["Native gap", *STEP_TITLES.values()]
        for y, title, label, *span in zip(ys, titles, labels, starts, ends, strict=True):
            chart.text(0.02, y + 0.02, title)
            panel.text(max(span) + 0.015 * widest, y, label, size=8)
    return chart


def flips(summary: MetricSummary, pairs: Sequence[Comparison], names: Names) -> Chart:
    caption = (
        f"{prose(summary.metric).capitalize()}. The share of rows that one tool passes and the "
        "other fails, if both use the same threshold."
    )
    shares = {
        (index, view): np.array(side.flips) / side.agreement.n
        for index, pair in enumerate(pairs)
        for view, side in pair.sides.items()
    }
    views = list(dict.fromkeys(view for _, view in shares))
    chart = Chart("flips", 2.5 + 0.18 * len(pairs), caption)
    ticks = _ticks(0, max(share.max() for share in shares.values()), percent)
    step = 4.05 / len(views)

    def style(index: int) -> dict[str, object]:
        dashes = ("-", "--", ":")[index % 3]
        return {"color": PALETTE[index], "ls": dashes, "marker": "osD^vP"[index], "ms": 3.5}

    for column, view in enumerate(views):
        left = 0.42 + step * column
        rules = [(at, "" if column else label) for at, label in ticks]
        panel = chart.panel((left, 0.28, step - 0.2, 1.75), (0, 1), (0, ticks[-1][0]), UNIT, rules)
        chart.text(left, 0.12, view.capitalize(), weight="bold")
        chart.text(left + (step - 0.2) / 2, 2.3, "Threshold", ha="center", color=SOFT)
        for (index, of), share in shares.items():
            if of == view:
                panel.plot(CUTS, share, markevery=slice(4, None, 5), **style(index))
    key = chart.panel((0.02, 2.45, 0.35, 0.18 * len(pairs)), (0, 1), (len(pairs) - 0.5, -0.5))
    for index, pair in enumerate(pairs):
        key.plot([0, 0.5, 1], [index] * 3, markevery=[1], **style(index))
        key.text(1.2, index, one_line(f"{names.pair(pair)}, n = {pair.n:,}", 70), size=8.5)
    return chart
