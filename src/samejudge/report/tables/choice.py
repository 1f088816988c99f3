"""Tables for choosing a tool and for switching to it."""

from collections.abc import Iterator

from samejudge.analysis import stats
from samejudge.analysis.stats import Undefined
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report.quantities import points
from samejudge.report.tables.metric import metric_table
from samejudge.report.tables.table import Cell, Exact, Line, Percent, Precise
from samejudge.report.words import Names


@metric_table(
    "accuracy against the labels",
    "{rule} AUROC is the chance that a bad answer scores below a good one: 0.5 is a coin toss. "
    "Its gain over the native score uses the same rows for both.",
)
def accuracy(summary: MetricSummary, names: Names) -> Iterator[Line]:
    if labelled := summary.labelled:
        for index, (view, found) in enumerate(labelled.views.items()):
            for tool in found.tools:
                yield {
                    "Tool": names[tool.tool],
                    "View": view,
                    "Rows": tool.n,
                    "Bad answers": tool.caught + tool.missed,
                    "Caught": tool.caught,
                    "False alarms": tool.false_alarms,
                    "AUROC": tool.auroc,
                    "Balanced accuracy": tool.balanced_accuracy,
                    "F1": tool.f1,
                    "AUROC gain": labelled.gains.get(tool.tool) if index else None,
                }


@metric_table(
    "on the rows that every tool scored",
    "Failures are rarely random, so a tool can look better or worse for the rows that it lost.",
)
def common(summary: MetricSummary, names: Names) -> Iterator[Line]:
    if found := summary.common:
        for tool, mean in found.means.items():
            auroc = found.auroc.get(tool)
            yield {"Tool": names[tool], "Rows": found.rows, "Mean": mean, "AUROC": auroc}


@metric_table(
    "differences in accuracy", "{rule} The first tool minus the second, on the same rows."
)
def accuracy_differences(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for found in summary.labelled.views.values() if summary.labelled else ():
        for pair in found.differences:
            yield {
                "Pair": names.pair(pair),
                "Rows": pair.auroc.n if isinstance(pair.auroc, stats.Estimate) else None,
                "AUROC": pair.auroc,
                "Balanced accuracy": pair.balanced_accuracy,
            }


@metric_table(
    "the share of good answers in all the data",
    "{rule} What the labellers would find if they read every row: from the labels alone, and "
    "with each tool's decisions on the unlabelled rows (prediction-powered inference).",
)
def rates(summary: MetricSummary, names: Names) -> Iterator[Line]:
    if summary.labelled and isinstance(found := summary.labelled.rates, stats.PoweredRates):
        yield {"Estimate": "Labels alone", "Good answers": Percent(found.labels_only)}
        for tool in found.tools:
            yield {
                "Estimate": f"With {names[tool.tool]}",
                "Good answers": Percent(tool.rate),
                "Labelled": tool.labelled,
                "Unlabelled": tool.unlabelled,
                "Weight": tool.weight,
            }


@metric_table(
    "is the gap more than noise?",
    "Each tool's native scores against its own reruns. The excess is the part of the gap between "
    "tools that the judge's own variation does not explain.",
)
def noise(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for pair in summary.noise.pairs if isinstance(summary.noise, stats.Noise) else ():
        yield {
            "Pair": names.pair(pair),
            "Rows": pair.gap.n if isinstance(pair.gap, stats.Estimate) else 0,
            "Gap between tools": pair.gap,
            "Gap between reruns": pair.self_gap,
            "Excess": pair.excess,
        }


@metric_table(
    "matching thresholds",
    "The threshold to use after a switch, and the decisions that still flip. Kappa is measured on "
    "held-out rows. `samejudge translate` does this for any threshold.",
)
def translation(summary: MetricSummary, names: Names) -> Iterator[Line]:
    for found in summary.translations:
        match = found.sound or found.equal_rate
        line: dict[str, Cell] = {
            "From": f"{names[found.source]} at {found.threshold:g}",
            "To": names[found.target],
            "Rows": found.n,
        }
        if isinstance(match, Undefined):
            yield line | {"Threshold": match}
        else:
            verdict = f"No: {match.problem}" if match.problem else f"Yes, for {match.rule}"
            yield line | {
                "Threshold": Exact(match.threshold),
                "Change in pass rate": Precise(match.rate_gap, points(match.rate_gap)),
                "Flips": match.counts.flips,
                "Kappa": match.held_out_kappa,
                "Sound?": verdict,
            }


@metric_table(
    "does the judge or the tool move the score more?",
    "Mean gaps on the same rows. A difference above zero means that the tool does.",
)
def judges(summary: MetricSummary, names: Names) -> Iterator[Line]:
    if isinstance(found := summary.judge_or_tool, stats.JudgeOrTool):
        yield {
            "Judges": ", ".join(found.judges),
            "Rows": found.tool_gap.n if isinstance(found.tool_gap, stats.Estimate) else 0,
            "Changing the tool": found.tool_gap,
            "Changing the judge": found.judge_gap,
            "Difference": found.difference,
        }


@metric_table(
    "systems ranked by each tool",
    "Native means on the questions scored for every system by every tool. The last column is the "
    "share of resampled question sets in which the system comes first.",
)
def ranking(summary: MetricSummary, names: Names) -> Iterator[Line]:
    if isinstance(found := summary.ranking, stats.Ranking):
        for tool in found.tools:
            for system, mean in tool.means.items():
                wins = tool.wins if isinstance(tool.wins, Undefined) else tool.wins[system]
                yield {
                    "Tool": names[tool.tool],
                    "System": system,
                    "Questions": found.questions,
                    "Mean": mean,
                    "Comes first": Percent(wins),
                }


@metric_table("agreement between rankings")
def rank_agreement(summary: MetricSummary, names: Names) -> Iterator[Line]:
    if isinstance(found := summary.ranking, stats.Ranking):
        for pair in found.pairs:
            yield {
                "Pair": names.pair(pair),
                "Questions": found.questions,
                "Kendall's tau-b": pair.kendall,
            }
