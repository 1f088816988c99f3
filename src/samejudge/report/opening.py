"""The answer in plain sentences, for a reader who knows no statistics."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain

from samejudge.analysis import stats
from samejudge.analysis.attribution import Step
from samejudge.analysis.stats import Estimate, Undefined
from samejudge.analysis.stats.bootstrap import MIN_UNITS
from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.cases import BLIND_SPOT
from samejudge.analysis.summary.comparisons import Steps
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.core.scores import Metric, Status, View
from samejudge.report.quantities import decimal, percent
from samejudge.report.words import Names, count, moves_pass_rate, prose, series, with_interval
from samejudge.store.info import RunInfo

TRUST = "What can be trusted?"
_JUDGE_OR_TOOL = {
    1: "The tool moves the score more than the judge does.",
    -1: "The judge moves the score more than the tool does.",
    0: "Neither the tool nor the judge is shown to move the score more.",
}
_NO_BEST = "No tool is shown to beat all the others."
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


def answers(summary: Summary) -> dict[str, list[str]]:
    """By question, the short answer and then its details. Those with no answer are left out."""
    names, lead = Names(summary.info), summary.lead
    found = {
        "Do the tools agree?": _agreement(summary, names),
        "Why do they differ?": _reasons(lead, names) if lead.compared else (),
        "What goes unnoticed?": _blind_spots(summary),
        "What would a switch change?": _switching(lead, names),
        "Which should I use?": advice(lead, names) if lead.compared else (),
        TRUST: chain(trust(summary), _judges(summary.info)),
    }
    return {question: text for question, parts in found.items() if (text := [*parts])}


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


def _reasons(lead: MetricSummary, names: Names) -> Iterator[str]:
    if isinstance(found := lead.judge_or_tool, stats.JudgeOrTool):
        sign = found.difference.sign if isinstance(found.difference, Estimate) else 0
        yield _JUDGE_OR_TOOL[sign]
        tool, judge = with_interval(found.tool_gap), with_interval(found.judge_gap)
        yield f"Changing the tool moves it by {tool}, and changing the judge by {judge}."
    if lead.metric != Metric.FAITHFULNESS:
        yield "Each tool computes relevancy in its own way, so compare ranks rather than scores."
    elif lead.steps:
        yield from _alignment(lead, names)
    else:
        why = next(pair.steps for pair in lead.comparisons if isinstance(pair.steps, Undefined))
        yield f"This run cannot split the gap into its causes: {why.reason}."
        for pair in lead.comparisons:
            gaps = [side.agreement.scores.mean_absolute_gap for side in pair.sides.values()]
            if len(gaps) > 1:
                before, after = (decimal(gap.value) for gap in gaps if isinstance(gap, Estimate))
                yield (
                    f"Under one definition of faithful, the mean gap between {names.pair(pair)} "
                    f"goes from {before} to {after}."
                )
        if View.ALIGNED not in lead.views:
            yield "A full `samejudge run` aligns the tools and shows where the gap comes from."


def _alignment(lead: MetricSummary, names: Names) -> Iterator[str]:
    aligned = [(pair, pair.steps) for pair in lead.comparisons if isinstance(pair.steps, Steps)]
    native, left = (round(gap, 9) for gap in (sum(lead.steps.values()), lead.steps[Step.REMAINDER]))
    if left < native:
        yield f"Asking them the same question removes {percent(1 - left / native)} of the gap."
    elif native:
        yield "Asking them the same question does not narrow the gap."
    else:
        yield "Their own scores are equal on every row that could be aligned."
    yield (
        f"Two tools' scores for an answer lie {decimal(native)} apart on average, and "
        f"{decimal(left)} once they are aligned to judge the same claims by the same rule."
    )
    if left < native:
        step = max(_STEPS, key=lead.steps.__getitem__)
        yield f"The largest step, worth {decimal(lead.steps[step])}, is {_STEPS[step]}."
    if len(aligned) < len(lead.comparisons):
        yield f"Only {len(aligned)} of the {len(lead.comparisons)} pairs of tools could be aligned."
    if apart := max(steps.no_claims for _, steps in aligned):
        yield f"This leaves out {count(apart, 'answer')} with no claims, as in a refusal."


def _blind_spots(summary: Summary) -> Iterator[str]:
    if spots := summary.casebook.count(BLIND_SPOT):
        yield f"Every tool passes {count(spots, 'answer')} in which a closer check finds a fault."
        tallies = [t for t in summary.casebook.tallies if t.finding == BLIND_SPOT and t.kind]
        if commonest := sorted(tallies, key=lambda tally: -tally.rows)[:3]:
            yield f"By kind: {series(f'{tally.kind} ({tally.rows:,})' for tally in commonest)}."
        yield "That check is one more opinion of the same judge."


def _switching(lead: MetricSummary, names: Names) -> Iterator[str]:
    flips = [(pair.decisions.counts.flips / pair.n, pair) for pair in lead.base.pairs if pair.n]
    if not flips:
        return
    flips.sort(key=lambda found: found[0])
    ends = [flips[0], flips[-1]] if len(flips) > 1 else flips
    if lead.split:
        shares = " to ".join(dict.fromkeys(percent(share) for share, _ in ends))
        yield f"{shares} of pass or fail decisions would flip."
        counts = (
            f"{p.decisions.counts.flips:,} of {p.n:,} between {names.pair(p)}" for _, p in ends
        )
        yield f"That is {', and '.join(counts)}."
        if any(isinstance(found.equal_rate, stats.Match) for found in lead.translations):
            sound = [found.sound for found in lead.translations if found.sound]
            switches = f"{len(sound) or 'none'} of the {len(lead.translations)} possible switches"
            yield f"A matching threshold exists for {switches}."
            if moved := [abs(match.rate_gap) for match in sound if moves_pass_rate(match)]:
                yield (
                    f"In {len(moved)} of them it changes the pass rate, "
                    f"by {'up to ' * (len(moved) > 1)}{100 * max(moved):.0f} points."
                )
    else:
        yield "No decision would flip at these thresholds."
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
        yield "Without labels, nothing shows which tool is right."
        yield "Tools can agree and be wrong."
        if of.metric != Metric.CONTEXT_RELEVANCY:
            yield "Label some rows and pass them to `samejudge report` with `--labels`."
        return
    found, better = of.labelled.base, of.labelled.better
    if not (found.good and found.bad):
        yield "Accuracy is undefined: the labels hold only good answers, or only bad ones."
        return
    basis = f"On {count(found.good + found.bad, 'labelled row')}"
    spans = [d.auroc.interval for d in found.differences if isinstance(d.auroc, Estimate)]
    intervals = [span for span in spans if isinstance(span, stats.Interval)]
    if not better:
        why = next((span.reason for span in spans if isinstance(span, Undefined)), "no shared rows")
        if intervals:
            yield "No tool is shown to be more accurate than another."
            yield f"{basis}, the differences could be chance or a matter of scale."
        else:
            yield "The labelled rows are too few to tell."
            yield f"{basis}, the differences have no interval: {why}."
        return
    beaten = {winner: [b for a, b in better if a == winner] for winner, _ in better}
    if best := [tool for tool, losers in beaten.items() if len(losers) == len(found.tools) - 1]:
        yield f"{names[best[0]]} is the most accurate."
    else:
        standing = [t.tool for t in found.tools if all(t.tool != loser for _, loser in better)]
        either = " or ".join(names[tool] for tool in standing)
        yield f"{either}: neither is shown to be best." if len(standing) == 2 else _NO_BEST
    wins = (f"{names[tool]} beats {names.all(losers)}" for tool, losers in beaten.items())
    yield f"{basis}, {', and '.join(wins)} at telling bad answers from good."
    if any(span.rough for span in intervals):
        yield "The sample is small, so treat this as provisional."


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
    yield f"Of {count(total, 'score')} on {count(info.rows, 'row')}, {series(parts)}."
    lost = [p.steps.incomplete for p in summary.lead.comparisons if isinstance(p.steps, Steps)]
    if any(lost):
        yield f"A pair of tools has up to {count(max(lost), 'row')} that could not be aligned."
    if 0 < (units := summary.lead.base.units) < MIN_UNITS:
        yield f"With only {count(units, 'question')}, do not generalise from these figures."
    if info.replies:
        yield f"{info.replies.rstrip('.')}."
    yield from judge_check(info)
    if untested := [name for name, tool in info.tools.items() if not tool.tested]:
        yield f"samejudge was not tested with this version of {Names(info).all(untested)}."


def judge_check(info: RunInfo) -> Iterator[str]:
    if info.check:
        verdict = "passed" if info.check.fit else "failed"
        yield f"The judge {verdict} its check on {count(info.check.cases, 'known-answer case')}."
        if not info.check.fit:
            yield "Its own mistakes may cause much of what this report shows."
    elif info.pin:
        yield "The judge has not been checked on known answers; `samejudge check` does that."


def _judges(info: RunInfo) -> Iterator[str]:
    judges = {
        info.tools[tool].judge or (info.pin and info.pin.judge) for tool in info.compared_tools
    }
    if None in judges:
        yield "Not every tool's judge is known, so a gap may come from the judge and not the tool."
    elif len(judges) > 1:
        yield "The tools did not share one judge, so a gap may come from the judge."


def remarks(summary: Summary) -> Iterator[str]:
    """The labels, and the run's notes."""
    info = summary.info
    labelled = {metric: of.labelled.base for metric, of in summary.metrics.items() if of.labelled}
    for metric, found in labelled.items():
        yield (
            f"Labels for {prose(metric)}: {found.good:,} good, {found.bad:,} bad and "
            f"{found.unlabelled:,} unlabelled."
        )
    if labelled:
        sample = " They were declared a random sample." * info.labels_random
        yield f"Source of the labels: {(info.label_source or 'not stated').rstrip('.')}.{sample}"
    yield from info.notes
