"""Tables of how the tools agree."""

from collections.abc import Iterator

from samejudge.analysis import stats
from samejudge.analysis.stats import Undefined
from samejudge.analysis.summary.comparisons import Steps
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report.tables.metric import metric_table
from samejudge.report.tables.table import Cell, Line, Percent, Precise
from samejudge.report.words import STEP_TITLES, Names


@metric_table("each tool", "{rule} Flagged scores are included.")
def tools(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for view, agreement in summary.views.items():
        for tool in agreement.tools:
            yield {
                "Tool": names[tool.tool],
                "View": view,
                "Rows": tool.n,
                "No score": tool.lost,
                "Mean": tool.mean,
                "Share at 1": Percent(tool.share_at_one),
                "Pass rate": Percent(tool.pass_rate),
            }


def _pairs(summary: MetricSummary, names: Names) -> Iterator[tuple[Line, stats.PairAgreement]]:
    for view, agreement in summary.views.items():
        for pair in agreement.pairs:
            yield {"Pair": names.pair(pair), "View": view, "Rows": pair.n}, pair


_OWN_ROWS = "Each line uses all the rows that both tools scored in that view."


@metric_table(
    "distance between scores",
    f"{_OWN_ROWS} Differences are the first tool minus the second. The limits are Bland and "
    "Altman's; the percentiles are those of the differences themselves.",
)
def distances(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for start, pair in _pairs(summary, names):
        yield {
            **start,
            "Mean gap": pair.scores.mean_absolute_gap,
            "Mean difference": pair.scores.mean_difference,
            "Lower limit": pair.scores.limit_low,
            "Upper limit": pair.scores.limit_high,
            "2.5th percentile": pair.scores.percentile_low,
            "97.5th percentile": pair.scores.percentile_high,
        }


@metric_table("correlation", f"{_OWN_ROWS} Ties and scores of only 0 or 1 keep correlations low.")
def correlations(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for start, pair in _pairs(summary, names):
        yield {
            **start,
            "Pearson": pair.scores.pearson,
            "Spearman": pair.scores.spearman,
            "Kendall's tau-b": pair.scores.kendall,
            "Lin's concordance": pair.scores.concordance,
        }


@metric_table(
    "pass and fail counts", f"{{rule}} {_OWN_ROWS} McNemar's exact test asks if one is stricter."
)
def counts(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for start, pair in _pairs(summary, names):
        found, test = pair.decisions.counts, pair.decisions.mcnemar
        yield {
            **start,
            "Both pass": found.both_pass,
            "Only the first passes": found.only_a_passes,
            "Only the second passes": found.only_b_passes,
            "Both fail": found.both_fail,
            "McNemar's p": _p(test, corrected=False),
            "With Holm's correction": _p(test, corrected=True),
        }


def _p(test: stats.McNemar | Undefined, corrected: bool) -> Cell:
    if isinstance(test, Undefined):
        return test
    p = test.p_holm if corrected else test.p
    remark = "the test assumes independent rows, and these share questions"
    return Precise(p, "< 0.001" if p < 0.001 else f"{p:.3f}", remark * test.ignores_clusters)


@metric_table(
    "agreement on pass or fail",
    f"{{rule}} {_OWN_ROWS} When most rows pass, kappa runs low and AC1 runs high.",
)
def decisions(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for start, pair in _pairs(summary, names):
        yield {
            **start,
            "Same decision": Percent(pair.decisions.raw_agreement),
            "Pass rate, first minus second": Percent(pair.decisions.pass_rate_difference),
            "Cohen's kappa": pair.decisions.kappa,
            "Gwet's AC1": pair.decisions.ac1,
        }


@metric_table("all tools together", "{rule} Alpha also uses the rows that only some tools scored.")
def together(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for view, agreement in summary.views.items():
        for group in (agreement.group, agreement.graded):
            if isinstance(group, stats.GroupAgreement):
                yield {
                    "Tools": names.all(group.tools),
                    "View": view,
                    "Rows": group.n,
                    "ICC(2,1)": group.icc,
                    "Krippendorff's alpha": group.alpha,
                    "Fleiss' kappa": group.fleiss_kappa,
                }


FULL = (distances, correlations, counts, decisions, together)
"""Every statistic of agreement, with each view on all of its own rows."""


@metric_table(
    "each pair on the same rows", "{rule} A pair's lines use only rows scored in both views."
)
def overview(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for pair in summary.comparisons:
        for view, side in pair.sides.items():
            yield {
                "Pair": names.pair(pair),
                "View": view,
                "Rows": pair.n,
                "Mean gap": side.agreement.scores.mean_absolute_gap,
                "Decisions flipped": Percent(side.agreement.decisions.flip_rate),
                "Cohen's kappa": side.agreement.decisions.kappa,
                "Spearman": side.agreement.scores.spearman,
            }


@metric_table(
    "the gap, step by step",
    "What each step removes from the mean gap; a negative part adds to it. The parts add up to the "
    "native gap, and the split depends on their order.",
)
def attribution(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for pair in summary.comparisons:
        if isinstance(steps := pair.steps, Steps):
            parts = {STEP_TITLES[step]: part for step, part in steps.parts.items()}
            yield {"Pair": names.pair(pair), "Rows": pair.n, "Native gap": steps.native, **parts}
        elif summary.steps:
            yield {"Pair": names.pair(pair), "Rows": 0, "Native gap": steps}


@metric_table(
    "rows outside the alignment",
    "An answer without claims, such as a refusal, has no aligned score, so its gap is never "
    "counted as removed. The gap uses those that both tools scored.",
)
def unaligned(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for pair in summary.comparisons:
        if isinstance(steps := pair.steps, Steps) and steps.no_claims + steps.incomplete:
            yield {
                "Pair": names.pair(pair),
                "Rows without claims": steps.no_claims,
                "Their native gap": steps.no_claims_gap,
                "Rows missing a step": steps.incomplete,
            }
