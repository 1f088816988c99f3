"""The report's figures, each one column wide so that it reads on a phone and in a paper."""

from collections.abc import Callable, Sequence

from samejudge.analysis.stats import Undefined
from samejudge.analysis.summary import Diagnoses
from samejudge.analysis.summary.comparisons import Comparison
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report.figures import gaps, scores
from samejudge.report.figures.canvas import Chart, styled
from samejudge.report.words import Names
from samejudge.store.info import RunInfo

FILES = ("distributions", "scatter", "agreement", "waterfall", "flips", "quadrants")
"""The stem of every figure that a report can have."""
_MAX_PAIRS = 6

type _PairFigure = Callable[[MetricSummary, Sequence[Comparison], Names], Chart | Undefined]


def draw_figures(
    info: RunInfo, metrics: Sequence[MetricSummary], diagnoses: Diagnoses | None = None
) -> tuple[dict[str, Chart], dict[str, str]]:
    """By title, the figures, and why any are missing. Pairs are drawn for the first metric."""
    names, lead = Names(info), metrics[0]
    with styled():
        drawn = {
            "How far the tools agree": _of_pairs(gaps.agreement, lead, names),
            "Where the gap comes from": _of_pairs(gaps.waterfall, lead, names),
            "How each tool scores": scores.distributions(metrics, names),
            "Decisions that a switch would flip": _of_pairs(gaps.flips, lead, names),
            "The same rows, tool against tool": _of_pairs(scores.scatter, lead, names),
        }
        if diagnoses:
            drawn["What to tune"] = scores.quadrants(diagnoses, metrics, names)
        charts = {title: chart for title, chart in drawn.items() if isinstance(chart, Chart)}
        for chart in charts.values():
            chart.sign(info.signature)
    return charts, {title: why.reason for title, why in drawn.items() if isinstance(why, Undefined)}


def _of_pairs(draw: _PairFigure, summary: MetricSummary, names: Names) -> Chart | Undefined:
    """Draw as many pairs as a figure has room for."""
    pairs = [pair for pair in summary.comparisons if pair.n]
    if not pairs:
        return Undefined("no row was scored by two tools")
    chart = draw(summary, pairs[:_MAX_PAIRS], names)
    if isinstance(chart, Chart) and len(pairs) > _MAX_PAIRS:
        chart.caption += (
            f" The first {_MAX_PAIRS} of {len(pairs)} pairs are drawn; the tables have them all."
        )
    return chart
