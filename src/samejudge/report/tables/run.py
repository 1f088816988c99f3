"""Tables about the run as a whole."""

from collections import Counter

from samejudge.analysis import stats
from samejudge.analysis.causes import Category
from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.cases import BLIND_SPOT
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.core.scores import Status
from samejudge.report.quantities import dollars
from samejudge.report.tables.table import Cell, Line, Percent, Precise, Table
from samejudge.report.words import Names, prose
from samejudge.store.info import Usage


def problems(summary: Summary, names: Names) -> Table:
    lines: list[Line] = [
        {
            "Scores": f"{prose(problem.metric).capitalize()}, {problem.stage}",
            "Reason": problem.reason,
            "Status": problem.status,
            **{title: problem.rows.get(tool, 0) for tool, title in names.items()},
            "Example": problem.example or None,
        }
        for problem in summary.problems
        if problem.stage != "reruns" or problem.status in (Status.FAILED, Status.PENDING)
    ]
    note = (
        "Rows by tool. A flagged score is the tool's own and is used, but rests on a known trap. "
        "The other statuses have no score and are never filled in. Failures are rarely random."
    )
    return Table("problems", "Rows flagged or without a score", lines, note)


def check(summary: Summary, names: Names) -> Table:
    lines: list[Line] = []
    if found := summary.info.check:
        lines = [
            {
                "Tool": names.get(tool, tool),
                "Cases": found.cases,
                "Right": right,
                "Wrong": ", ".join(found.wrong.get(tool, ())) or None,
            }
            for tool, right in found.right.items()
        ]
    return Table("check", "The judge on known-answer cases", lines)


_UNCOUNTED = stats.Undefined("the judge reported no token counts")


def _uncounted(usage: Usage) -> bool:
    return usage.calls > 0 and not usage.input_tokens


def _spending(usage: list[Usage]) -> Line:
    if not usage:
        return {}
    calls = sum(part.calls for part in usage)
    if any(map(_uncounted, usage)):
        return {"Calls": calls, "Tokens": _UNCOUNTED, "Cost": _UNCOUNTED}
    costs = [part.cost for part in usage if part.cost is not None]
    cost: Cell = stats.Undefined("the judge's price is unknown")
    if len(costs) == len(usage):
        cost = Precise(sum(costs), dollars(sum(costs)))
    return {
        "Calls": calls,
        "Tokens": sum(part.input_tokens + part.output_tokens for part in usage),
        "Cost": cost,
    }


def choosing(summary: Summary, of: MetricSummary, names: Names) -> Table:
    failed: Counter[str] = Counter()
    for problem in summary.problems:
        if (problem.metric, problem.stage, problem.status) == (of.metric, "native", Status.FAILED):
            failed.update(problem.rows)
    accuracy = of.labelled.base.tools if of.labelled else ()
    noise = of.noise.tools if isinstance(of.noise, stats.Noise) else ()
    lines: dict[str, dict[str, Cell]] = {
        tool.tool: {"Tool": names[tool.tool], "Rows": tool.n, "Pass rate": Percent(tool.pass_rate)}
        for tool in of.base.tools
    }
    for found in accuracy:
        lines[found.tool] |= {"AUROC": found.auroc, "Balanced accuracy": found.balanced_accuracy}
    for rerun in noise:
        lines[rerun.tool] |= {"Rerun gap": rerun.gap, "Rerun flips": Percent(rerun.flip_rate)}
    for tool, line in lines.items():
        key = (tool, of.metric, "native")
        usage = [u for u in summary.info.usage if (u.tool, u.metric, u.purpose) == key]
        line |= {"Failed": failed[tool], **_spending(usage)}
    note = f"Native scores, as each tool would run by itself. {names.pass_rule(of.base)}"
    if accuracy:
        note += " AUROC is the chance that a bad answer scores below a good one."
    title = f"{prose(of.metric).capitalize()}: the tools side by side"
    return Table(f"{of.metric}-choosing".replace("_", "-"), title, [*lines.values()], note)


def usage(summary: Summary, names: Names) -> Table:
    lines: list[Line] = [
        {
            "Tool": names.get(part.tool, part.tool),
            "Metric": prose(part.metric),
            "Purpose": part.purpose,
            "Input tokens": _UNCOUNTED if _uncounted(part) else part.input_tokens,
            "Output tokens": _UNCOUNTED if _uncounted(part) else part.output_tokens,
            **_spending([part]),
        }
        for part in summary.info.usage
    ]
    note = "What the scores take, whether paid for in this run or found in its ledger."
    return Table("usage", "Calls, tokens and cost", lines, note)


def gap_causes(summary: Summary, names: Names) -> Table:
    lines = _causes({names.pair(pair): pair.rows for pair in summary.casebook.causes})
    return Table("causes", "Why the scores differ", lines, "Rows with different native scores.")


def flip_causes(summary: Summary, names: Names) -> Table:
    lines = _causes({names.pair(pair): pair.flips for pair in summary.casebook.causes})
    rule = names.pass_rule(summary.lead.base)
    note = f"Rows that one tool passes natively and the other fails. {rule}"
    return Table("flip-causes", "Faithfulness: why decisions flip", lines, note)


def _causes(pairs: dict[str, dict[Category, int]]) -> list[Line]:
    return [
        {
            "Cause": category.capitalize(),
            **{pair: rows.get(category, 0) for pair, rows in pairs.items()},
            "Meaning": category.meaning,
        }
        for category in Category
        if any(rows.get(category) for rows in pairs.values())
    ]


def faults(summary: Summary) -> Table:
    every, missed = Counter[str](), Counter[str]()
    for tally in summary.casebook.tallies:
        if tally.kind:
            every[tally.kind] += tally.rows
            if tally.finding == BLIND_SPOT:
                missed[tally.kind] += tally.rows
    lines: list[Line] = [
        {
            "Kind": kind.capitalize(),
            "Tools differ": rows - missed[kind],
            "All tools pass": missed[kind],
        }
        for kind, rows in every.most_common()
    ]
    note = "Rows by the kind of fault that the reference finds in the deciding claim."
    return Table("kinds", "What the tools differ on, and what all of them miss", lines, note)


def diagnoses(summary: Summary, names: Names) -> Table:
    lines: list[Line] = [
        {"Tool": names[tool], **{name.capitalize(): rows for name, rows in counts.items()}}
        for tool, counts in summary.diagnoses.counts.items()
    ]
    return Table("quadrants", "Rows by diagnosis", lines, summary.diagnoses.note or "")


def versions(summary: Summary, names: Names) -> Table:
    lines: list[Line] = [
        {
            "Tool": names[name],
            "Version": (tool.version or "unknown") + " (untested)" * (not tool.tested),
            "Faithful means": tool.predicate,
            "Scores come from": tool.api,
            "Judge": tool.judge or (None if summary.info.pin else "unknown"),
        }
        for name, tool in summary.info.tools.items()
    ]
    return Table("tools", "The tools", lines)
