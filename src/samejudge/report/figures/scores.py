"""Figures of the scores themselves."""

from collections.abc import Sequence

import numpy as np
from matplotlib.patches import Rectangle

from samejudge.analysis.quadrants import Diagnosis
from samejudge.analysis.stats import Estimate, Undefined
from samejudge.analysis.summary import Diagnoses
from samejudge.analysis.summary.comparisons import Comparison
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.core.scores import Metric
from samejudge.report.figures.canvas import (
    BLUE,
    ORANGE,
    SKY,
    SOFT,
    UNIT,
    WASH,
    WIDTH,
    Chart,
    view_colour,
)
from samejudge.report.quantities import decimal, percent
from samejudge.report.text import one_line
from samejudge.report.words import Names, prose


def distributions(metrics: Sequence[MetricSummary], names: Names) -> Chart | Undefined:
    tools = [t for t in names if any(any(m.histograms.get(t, ())) for m in metrics)]
    if not tools:
        return Undefined("no row has a score")
    view = next(iter(metrics[0].views))
    caption = (
        f"The share of rows in each tenth of the scale, for {view} scores. "
        "The dark bar holds scores of exactly 1."
    )
    pitch, step = 0.95, WIDTH / len(metrics)
    chart = Chart("distributions", 0.38 + pitch * len(tools), caption)
    tallest = max(max(h) / sum(h) for m in metrics for h in m.histograms.values() if any(h))
    centres = [*np.arange(0.05, 1, 0.1), 1.05]
    for row, tool in enumerate(tools):
        chart.text(0.02, 0.36 + pitch * row, one_line(names[tool], 60), weight="bold")
    for column, summary in enumerate(metrics):
        left, width = 0.02 + step * column, step - 0.22
        chart.text(left, 0.1, prose(summary.metric).capitalize(), color=SOFT, size=9.5)
        ticks = [(0.0, "0"), (0.5, "0.5"), (1.05, "1")]
        box = (left + 0.03, 0.25, width, pitch * len(tools) - 0.08)
        panel = chart.panel(box, (0, 1.1), (box[3], 0))
        for at, label in ticks:
            x = box[0] + width * at / 1.1
            chart.text(x, box[1] + box[3] + 0.11, label, ha="center", color=SOFT, size=8)
        floors = pitch * np.arange(1, len(tools) + 1) - 0.08
        panel.hlines(floors, 0, 1.1, color=SOFT, linewidth=0.6)
        for floor, tool in zip(floors, tools, strict=True):
            counts, y = np.array(summary.histograms.get(tool, [0])), 0.25 + floor - 0.61
            if not (n := counts.sum()):
                chart.text(left, y, "no scores", color=SOFT, size=8)
                continue
            mean = summary.base.tool(tool).mean
            assert isinstance(mean, Estimate)
            chart.text(left, y, f"mean {decimal(mean.value)}, n = {n:,}", color=SOFT, size=8)
            tops = floor - 0.5 * counts / n / tallest
            colours = [SKY] * 10 + [BLUE]
            panel.vlines(centres, floor, tops, colors=colours, linewidth=72 * width / 11 - 1.5)
            share = percent(counts[-1] / n)
            panel.text(1.05, tops[-1] - 0.08, share, ha="center", size=8)
    return chart


def scatter(summary: MetricSummary, pairs: Sequence[Comparison], names: Names) -> Chart:
    wide = any(len(pair.sides) > 1 for pair in pairs)
    panels = [
        (2 * row + column if wide else row, pair, view, side)
        for row, pair in enumerate(pairs)
        for column, (view, side) in enumerate(pair.sides.items())
    ]
    rounded = any(side.rounded for *_, side in panels)
    caption = (
        f"{prose(summary.metric).capitalize()}. A circle's area is the number of rows with that "
        f"pair of scores{', to the nearest 0.05' * rounded}, and the largest is labelled. "
        "On the diagonal the tools agree."
    )
    pitch, size = 2.15, 1.55
    chart = Chart("scatter", pitch * (panels[-1][0] // 2 + 1), caption)
    largest = max(point.rows for *_, side in panels for point in side.points)
    for place, pair, view, side in panels:
        left, top = 0.5 + 2.2 * (place % 2), 0.22 + pitch * (place // 2)
        panel = chart.panel((left, top, size, size), (-0.1, 1.1), (-0.1, 1.1), UNIT, UNIT)
        panel.plot([-0.1, 1.1], [-0.1, 1.1], color=SOFT, alpha=0.5, linewidth=0.6, zorder=1)
        points = np.array(side.points)
        areas = np.maximum(330 * points[:, 2] / max(largest, 12), 3)
        panel.circles(points[:, :2], areas, color=view_colour(view), alpha=0.6, lw=0, zorder=2)
        if (most := max(side.points, key=lambda point: point.rows)).rows > 1:
            inside = areas.max() > 40 * len(label := f"{most.rows:,}")
            panel.text(most.a, most.b - 0.13 * (not inside), label, ha="center", size=7)
        chart.text(
            left, top - 0.11, f"{view.capitalize()}, n = {side.agreement.n:,}", weight="bold"
        )
        a, b = (one_line(names[tool], 30) for tool in (pair.a, pair.b))
        chart.text(left + size / 2, top + size + 0.26, a, ha="center")
        chart.text(left - 0.36, top + size / 2, b, ha="center", rotation=90, rotation_mode="anchor")
    return chart


def quadrants(
    diagnoses: Diagnoses, metrics: Sequence[MetricSummary], names: Names
) -> Chart | Undefined:
    counts, note = diagnoses.counts, diagnoses.note or ""
    if not counts:
        return Undefined(note[:1].lower() + note[1:].rstrip("."))
    rules = " ".join(
        f"{prose(found.metric).capitalize()}: a{names.pass_rule(found.base)[1:]}"
        for found in metrics
    )
    caption = f"Rows by each tool's native scores. {rules} {note}"
    height, width = 0.55 + 0.19 * len(counts), 2.04
    indent = 0.85 if max(len(names[tool]) for tool in counts) <= 11 else 1.36
    places: dict[Diagnosis, tuple[int, float]] = {
        Diagnosis.OFF_QUESTION: (0, 0),
        Diagnosis.SOUND: (1, 0),
        Diagnosis.DRIFTING: (0, 1),
        Diagnosis.CONFIDENTLY_WRONG: (1, 1),
    }
    if any(found.metric == Metric.CONTEXT_RELEVANCY for found in metrics):
        places[Diagnosis.RETRIEVAL] = (0, 2.15)
    bottom = 0.25 + (height + 0.06) * (1 + max(row for _, row in places.values()))
    chart = Chart("quadrants", bottom, caption)
    for index, (across, down) in enumerate(
        [("Not relevant", "Faithful"), ("Relevant", "Not faithful")]
    ):
        chart.text(0.24 + (width + 0.06) * index + width / 2, 0.11, across, ha="center", color=SOFT)
        y = 0.25 + (height + 0.06) * index + height / 2
        chart.text(0.1, y, down, ha="center", rotation=90, rotation_mode="anchor", color=SOFT)
    for diagnosis, (column, row) in places.items():
        left, top = 0.24 + (width + 0.06) * column, 0.25 + (height + 0.06) * row
        span = 2 * width + 0.06 if diagnosis == Diagnosis.RETRIEVAL else width
        chart.page.add(Rectangle((left, top), span, height, color=WASH, linewidth=0, zorder=0))
        chart.text(left + 0.08, top + 0.15, diagnosis.capitalize(), weight="bold")
        chart.text(left + 0.08, top + 0.31, f"Tune {diagnosis.tune}", color=SOFT, size=8)
        ys = top + 0.54 + 0.19 * np.arange(len(counts))
        ends = [
            left + indent + (1.6 - indent) * of[diagnosis] / sum(of.values())
            for of in counts.values()
        ]
        colour = BLUE if diagnosis == Diagnosis.SOUND else ORANGE
        chart.page.hlines(ys, left + indent, ends, color=colour, linewidth=8)
        for y, end, (tool, of) in zip(ys, ends, counts.items(), strict=True):
            chart.text(left + 0.08, y, one_line(names[tool], 22), size=8)
            chart.text(end + 0.04, y, f"{of[diagnosis]:,}", size=8)
    return chart
