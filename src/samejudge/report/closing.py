"""The table that closes a run."""

from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from samejudge.analysis.stats import Estimate, Interval, Value
from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report import opening
from samejudge.report.display import hanging, numeric_table, signature
from samejudge.report.quantities import decimal, percent
from samejudge.report.text import terminal
from samejudge.report.words import Names, prose


def print_summary(summary: Summary, folder: Path, console: Console | None = None) -> None:
    """The headline, each metric's tools and pairs, the short answers, and what to bear in mind."""
    console, names = console or Console(), Names(summary.info)
    console.print(terminal(f"\n{opening.headline(summary)}", "bold"))
    for of in summary.metrics.values():
        console.print()
        console.print(_tools(of, names, shared=summary.info.imported))
        if of.compared and (of is summary.lead or len(of.comparisons) <= 3):
            console.print()
            console.print(_pairs(of, names))
    console.print()
    answers = opening.answers(summary)
    del answers[opening.TRUST]  # It follows in full.
    trust = [*opening.trust(summary), *opening.remarks(summary)]
    console.print(hanging((Text(q, "bold"), terminal(answer[0])) for q, answer in answers.items()))
    console.print()
    console.print(hanging((Text("•"), terminal(line)) for line in trust))
    console.print()
    console.print(signature(summary.info.signature))
    console.print(terminal(f"\nReport: {folder / 'report.html'}"), soft_wrap=True)


def _tools(of: MetricSummary, names: Names, shared: bool) -> Table:
    """With `shared`, also the accuracy on the rows that every tool scored."""
    auroc = {t.tool: t.auroc for t in of.labelled.base.tools} if of.labelled else {}
    ranged = any(_interval(tool.mean) for tool in of.base.tools)
    mean_heading = "Mean (95% interval)" if ranged else "Mean"
    headings = ["Rows", mean_heading, "Threshold", "Pass", *["AUROC"] * bool(auroc)]
    table = numeric_table(prose(of.metric).capitalize(), *headings)
    for tool in of.base.tools:
        rate = tool.pass_rate
        table.add_row(
            terminal(names[tool.tool]),
            f"{tool.n:,}",
            _mean(tool.mean),
            f"{tool.threshold:g}",
            percent(rate.value) if isinstance(rate, Estimate) else "undefined",
            *[_number(auroc[tool.tool], 3)] if auroc else [],
        )
    if (common := of.common) and auroc and shared:
        table.add_row("On shared rows:", style="dim")
        for name, mean in common.means.items():
            cells = (f"{common.rows:,}", _mean(mean), "", "", _number(common.auroc[name], 3))
            table.add_row(terminal(names[name]), *cells, style="dim")
    return table


def _interval(mean: Value) -> Interval | None:
    span = mean.interval if isinstance(mean, Estimate) else None
    return span if isinstance(span, Interval) else None


def _mean(mean: Value) -> str:
    if span := _interval(mean):
        return f"{_number(mean, 3)} ({decimal(span.low)} to {decimal(span.high)})"
    return _number(mean, 3)


def _pairs(of: MetricSummary, names: Names) -> Table:
    views = max((list(pair.sides) for pair in of.comparisons), key=len)
    ranked = len(views) == 1
    headings = ["Rows", "Mean gap", "Kappa", "Flips", *["Spearman"] * ranked]
    table = numeric_table(f"Pairs, {' → '.join(views)}", *headings)
    for pair in of.comparisons:
        sides = [side.agreement for side in pair.sides.values()]
        table.add_row(
            terminal(names.pair(pair)),
            f"{pair.n:,}",
            " → ".join(_number(side.scores.mean_absolute_gap) for side in sides),
            " → ".join(_number(side.decisions.kappa) for side in sides),
            " → ".join(f"{side.decisions.counts.flips:,}" for side in sides),
            *[_number(sides[0].scores.spearman)] * ranked,
        )
    return table


def _number(value: Value, places: int = 2) -> str:
    return decimal(value.value, places) if isinstance(value, Estimate) else "undefined"
