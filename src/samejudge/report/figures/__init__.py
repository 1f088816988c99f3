"""The report's figures, each one column wide so that it reads on a phone and in a paper."""

from collections.abc import Sequence

from samejudge.analysis.stats import Undefined
from samejudge.analysis.summary import Diagnoses
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report.figures import gaps, scores
from samejudge.report.figures.canvas import Chart, styled
from samejudge.report.words import Names
from samejudge.store.info import RunInfo

FILES = ("distributions", "scatter", "agreement", "waterfall", "flips", "quadrants")
"""The stem of every figure that a report can have."""


def draw_figures(
    info: RunInfo, metrics: Sequence[MetricSummary], diagnoses: Diagnoses | None = None
) -> dict[str, Chart | Undefined]:
    """By title, each figure or why there is none. Pairs are drawn for the first metric."""
    names, lead = Names(info), metrics[0]
    with styled():
        drawn = {
            "How far the tools agree": gaps.agreement(lead, names),
            "Where the gap comes from": gaps.waterfall(lead, names),
            "How each tool scores": scores.distributions(metrics, names),
            "Decisions that a switch would flip": gaps.flips(lead, names),
            "The same rows, tool against tool": scores.scatter(lead, names),
        }
        if diagnoses:
            drawn["What to tune"] = scores.quadrants(diagnoses, metrics, names)
        for chart in drawn.values():
            if isinstance(chart, Chart):
                chart.sign(info.signature)
    return drawn
