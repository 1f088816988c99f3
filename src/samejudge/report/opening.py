"""The answer in plain sentences, for a reader who knows no statistics."""

from collections import Counter
from collections.abc import Iterator

from samejudge.analysis import stats
from samejudge.analysis.attribution import Step
from samejudge.analysis.stats import Estimate, Undefined
from samejudge.analysis.stats.bootstrap import MIN_UNITS
from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.cases import BLIND_SPOT
from samejudge.analysis.summary.comparisons import Steps
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.core.scores import Metric, Status, View
from samejudge.report.words import Names, count, decimal, percent, prose, series, with_interval

_STEPS = {
    Step.PREDICATE: "using one definition of faithful",
    Step.EVIDENCE: "having every tool read the passages themselves",
    Step.CLAIMS: "having every tool judge the same claims",
    Step.AGGREGATION: "counting claims instead of failing whole answers",
}


def headline(summary: Summary) -> str:
    lead, names = summary.lead, Names(summary.info)
    scored = [tool for tool in lead.base.tools if tool.n]
    if lead.split:
        return f"The tools disagree on {lead.split:,} of {count(lead.compared, 'answer')}"
    if lead.compared:
        which = "the one answer" if lead.compared == 1 else f"all {lead.compared:,} answers"
        return f"The tools reach the same decision on {which}"
    if len(scored) == 1:
        return f"{names[scored[0].tool]} scored {count(scored[0].n, 'answer')}"
    return (
        "No answer was scored by two tools"
        if scored
        else f"No answer has a {prose(lead.metric)} score"
    )


def answers(summary: Summary) -> dict[str, str]:
    """By question. One that the run cannot speak to is left out."""
    names, lead = Names(summary.info), summary.lead
    found = {
        "Do the tools agree?": _agreement(summary, names),
        "Why do they differ?": _reasons(summary, names) if lead.compared else (),
        "What would a switch change?": _switching(lead, names),
        "Which should I use?": advice(lead, names) if lead.compared else (),
        "What can be trusted?": trust(summary),
    }
    return {question: text for question, parts in found.items() if (text := " ".join(parts))}


def _agreement(summary: Summary, names: Names) -> Iterator[str]:
    lead = summary.lead
    metric = prose(lead.metric)
    if not lead.compared:
        why = "the run has one tool" if len(lead.base.tools) == 1 else "no row has two scores"
        yield f"Agreement on {metric} is undefined: {why}."
    elif lead.split:
        share = percent(lead.split / lead.compared)
        yield f"On {share} of answers, one tool passes {metric} and another fails it."
    else:
        yield f"No answer passes {metric} in one tool and fails it in another."
    means = {t.tool: decimal(t.mean.value) for t in lead.base.tools if isinstance(t.mean, Estimate)}
    if means:
        yield f"The mean score, from 0 to 1, is {names.each(means)}."
        yield names.pass_rule(lead.base)
    for other in summary.metrics.values():
        if other is not lead and other.compared:
            yield f"On {prose(other.metric)} they split on {other.split:,} of {other.compared:,}."


def _reasons(summary: Summary, names: Names) -> Iterator[str]:
    lead = summary.lead
    if lead.metric != Metric.FAITHFULNESS:
        yield "Each tool computes relevancy in its own way, so compare ranks rather than scores."
    elif lead.steps:
        yield from _alignment(lead, names)
    else:
        for pair in lead.comparisons:
            if len(gaps := [s.agreement.scores.mean_absolute_gap for s in pair.sides.values()]) > 1:
                before, after = (decimal(gap.value) for gap in gaps if isinstance(gap, Estimate))
                yield (
                    f"Under one definition of faithful, the mean gap between {names.pair(pair)} "
                    f"goes from {before} to {after}."
                )
        why = next(pair.steps for pair in lead.comparisons if isinstance(pair.steps, Undefined))
        yield f"The gap cannot be split into its causes: {why.reason}."
        if View.ALIGNED not in lead.views:
            yield "A full `samejudge run` aligns the tools and shows where it comes from."
    if isinstance(found := lead.judge_or_tool, stats.JudgeOrTool):
        tool, judge = with_interval(found.tool_gap), with_interval(found.judge_gap)
        yield f"Changing the tool moves a score by {tool}, and changing the judge by {judge}."
        sign = found.difference.sign if isinstance(found.difference, Estimate) else 0
        yield (
            "Neither is shown to matter more.",
            "The tool matters more.",
            "The judge matters more.",
        )[sign]
    if spots := summary.casebook.count(BLIND_SPOT):
        yield f"All of them pass {count(spots, 'answer')} in which a closer check finds a fault."


def _alignment(lead: MetricSummary, names: Names) -> Iterator[str]:
    aligned = {names.pair(p): p.steps for p in lead.comparisons if isinstance(p.steps, Steps)}
    native, left = round(sum(lead.steps.values()), 9), lead.steps[Step.REMAINDER]
    who = "two tools" if len(aligned) == len(lead.comparisons) else " or ".join(aligned)
    yield f"The scores that {who} give an answer lie {decimal(native)} apart on average."
    ask = "Aligning them, so that they answer the same question about the same claims,"
    if left < native:
        step = max(_STEPS, key=lead.steps.__getitem__)
        yield f"{ask} leaves {decimal(left)}: it removes {percent(1 - left / native)} of the gap."
        yield f"The largest part, {decimal(lead.steps[step])}, goes by {_STEPS[step]}."
    else:
        yield f"{ask} does not narrow that: the gap is then {decimal(left)}."
    if apart := max(steps.no_claims for steps in aligned.values()):
        yield f"This leaves out {count(apart, 'answer')} with no claims, such as refusals."


def _switching(lead: MetricSummary, names: Names) -> Iterator[str]:
    pairs = sorted(
        (p for p in lead.base.pairs if p.n), key=lambda p: p.decisions.counts.flips / p.n
    )
    if not pairs:
        return

    def flips(pair: stats.PairAgreement) -> str:
        flipped = pair.decisions.counts.flips
        return f"{flipped:,} of {pair.n:,} between {names.pair(pair)}"

    if len(pairs) == 1:
        yield f"Pass or fail decisions that would flip: {flips(pairs[0])}."
    else:
        yield f"The decisions that flip range from {flips(pairs[0])} to {flips(pairs[-1])}."
    tried = [t for t in lead.translations if isinstance(t.equal_rate, stats.Match)]
    if lead.split and tried:
        sound = sum(translation.sound is not None for translation in tried)
        switches = f"{sound or 'none'} of the {len(lead.translations)} possible switches"
        yield f"A matching threshold exists for {switches}."
    yield from reversals(lead, names)


def reversals(of: MetricSummary, names: Names) -> Iterator[str]:
    if isinstance(of.ranking, stats.Ranking) and len(of.ranking.tools) > 1:
        for found in of.ranking.reversals[:3]:
            yield (
                f"{found.a} beats {found.b} by {names.all(found.favour_a)}, "
                f"and loses to it by {names.all(found.favour_b)}."
            )
        if more := len(of.ranking.reversals[3:]):
            yield f"The same goes for {count(more, 'more pair')} of systems."
        if not of.ranking.reversals:
            yield "No two tools are shown to rank your systems in opposite orders."


def advice(of: MetricSummary, names: Names) -> Iterator[str]:
    """Recommend only what the intervals support."""
    if not of.labelled:
        yield "Without labels nothing shows which tool is right, as tools can agree and be wrong."
        if of.metric != Metric.CONTEXT_RELEVANCY:
            yield "Label some rows and pass them to `samejudge report` with `--labels`."
        return
    found = next(iter(of.labelled.views.values()))
    basis = f"Against {count(found.good + found.bad, 'labelled row')}"
    beaten = {t.tool: [b for a, b in of.labelled.better if a == t.tool] for t in found.tools}
    best = [tool for tool, losers in beaten.items() if len(losers) == len(beaten) - 1 > 0]
    spans = [d.auroc.interval for d in found.differences if isinstance(d.auroc, Estimate)]
    if not (found.good and found.bad):
        yield "Accuracy is undefined: the labels hold only good answers, or only bad ones."
    elif best:
        others = names.all(beaten[best[0]])
        yield f"{names[best[0]]}. {basis}, it tells bad answers from good better than {others}."
    elif of.labelled.better:
        wins = series(f"{names[t]} beats {names.all(over)}" for t, over in beaten.items() if over)
        yield f"{basis}, {wins} at telling bad answers from good."
        yield "No tool is shown to beat all the others."
    elif any(isinstance(span, stats.Interval) for span in spans):
        yield f"{basis}, no tool is shown to be more accurate than another."
    else:
        why = next((span.reason for span in spans if isinstance(span, Undefined)), "no shared rows")
        yield f"{basis}, the tools cannot be told apart ({why})."
    if of.labelled.better and any(isinstance(s, stats.Interval) and s.rough for s in spans):
        yield "With so few labels the intervals are rough, so treat this as provisional."


def trust(summary: Summary) -> Iterator[str]:
    info = summary.info
    if info.status != "finished":
        yield "This run is unfinished: repeat its command to resume it."
    cells: Counter[Status] = Counter()
    for problem in summary.problems:
        if problem.stage == "native":
            cells[problem.status] += sum(problem.rows.get(tool, 0) for tool in info.compared_tools)
    total = sum(found.base.rows * len(found.base.tools) for found in summary.metrics.values())
    parts = [f"{cells[Status.FAILED]:,} failed" if cells[Status.FAILED] else "none failed"]
    parts += [
        f"{cells[status]:,} {'is' if cells[status] == 1 else 'are'} {status}"
        for status in (Status.FLAGGED, Status.SKIPPED, Status.PENDING)
        if cells[status]
    ]
    yield f"Of {count(total, 'native score')} on {count(info.rows, 'row')}, {series(parts)}."
    if 0 < (units := summary.lead.base.units) < MIN_UNITS:
        yield f"With {count(units, 'question')}, these figures describe the rows and no more."
    if info.replies:
        yield f"The replies were not live: {info.replies.rstrip('.')}."
    if info.check:
        verdict = "passed" if info.check.fit else "failed"
        yield f"The judge {verdict} its check on {count(info.check.cases, 'known-answer case')}."
        if not info.check.fit:
            yield "Its own mistakes may cause much of what this report shows."
    elif info.pin:
        yield "The judge has not been checked on known answers; `samejudge check` does that."
    judges = {
        info.tools[tool].judge or (info.pin and info.pin.judge) for tool in info.compared_tools
    }
    if None in judges:
        yield "Not every tool's judge is known, so a gap may come from the judge and not the tool."
    elif len(judges) > 1:
        yield "The tools did not share one judge, so a gap may come from the judge."
