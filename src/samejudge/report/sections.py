"""The report's sections, in order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.cases import BLIND_SPOT, PUBLISHED, RELEVANCY, Case, Tally
from samejudge.core.scores import View
from samejudge.report import opening
from samejudge.report.document import Block, CaseGroup, Document, Section
from samejudge.report.figures import draw_figures
from samejudge.report.method import method
from samejudge.report.tables import agreement, choice, run
from samejudge.report.tables.metric import MetricTable
from samejudge.report.tables.table import Table
from samejudge.report.words import Names, count

_VIEWS = {
    View.NATIVE: "A native score is the one that a tool reports by itself.",
    View.RESCORED: "A rescored one counts the same verdicts by one shared rule.",
    View.ALIGNED: "An aligned one comes from the tool's own prompt, given the same passages and "
    "claims as the other tools.",
}


def compose(summary: Summary) -> Document:
    info, names = summary.info, Names(summary.info)
    trust = (*opening.trust(summary), *opening.remarks(summary))
    origin = ("imported scores" * info.imported, f"judge {info.pin.judge}" if info.pin else "")
    about = (info.data, count(info.rows, "row"), names.all(info.compared_tools), *origin)
    return Document(
        info,
        opening.headline(summary),
        " · ".join(filter(None, about)),
        opening.answers(summary),
        [
            _figures(summary, names),
            Section("Trust", [trust, run.problems(summary, names), run.check(summary, names)]),
            Section("Choosing", [*_choosing(summary, names)]),
            Section("Switching", [*_switching(summary, names)]),
            Section("Groups", _by_group(summary, names, agreement.tools, agreement.overview)),
            _cases(summary, names),
            Section("Tables", [*_full(summary, names)], folded=True),
            Section("Method", [*method(summary, names)]),
        ],
    )


def _by_metric(summary: Summary, names: Names, *tables: MetricTable) -> list[Table]:
    return [table.of(of, names) for of in summary.metrics.values() for table in tables]


def _by_group(summary: Summary, names: Names, *tables: MetricTable) -> list[Table]:
    if not (summary.by and summary.groups):
        return []
    return [
        table.by(summary.by, {name: of[metric] for name, of in summary.groups.items()}, names)
        for metric in summary.metrics
        for table in tables
    ]


def _figures(summary: Summary, names: Names) -> Section:
    charts, missing = draw_figures(summary.info, [*summary.metrics.values()], summary.diagnoses)
    views = {view for of in summary.metrics.values() for view in of.views}
    terms = " ".join(meaning for view, meaning in _VIEWS.items() if view in views)
    undrawn = tuple(f"{title}: not drawn, as {why}." for title, why in missing.items())
    overviews = _by_metric(summary, names, agreement.overview)
    return Section("Figures", [undrawn, *overviews], lead=terms, charts=charts)


def _choosing(summary: Summary, names: Names) -> Iterator[Block]:
    for of in summary.metrics.values():
        advised = of.compared and (of.labelled or of is summary.lead)
        advice = " ".join(opening.advice(of, names)) if advised else ""
        yield replace(run.choosing(summary, of, names), finding=advice)
        yield choice.common.of(of, names)
    if summary.info.repeats == 1 and summary.info.pin:
        yield "The judge's noise is undefined, as each row was scored once. See `--repeats`."
    yield from _by_metric(summary, names, choice.noise, choice.judges, choice.rates)


def _switching(summary: Summary, names: Names) -> Iterator[Table]:
    yield run.flip_causes(summary, names)
    for of in summary.metrics.values():
        if of.compared:
            yield choice.translation.of(of, names)
        reversals = " ".join(opening.reversals(of, names))
        yield replace(choice.ranking.of(of, names), finding=reversals)


def _cases(summary: Summary, names: Names) -> Section:
    book, rows = summary.casebook, Counter[tuple[int, str]]()
    for tally in book.tallies:
        rows[_heading(tally)] += tally.rows
    groups = [
        CaseGroup(title, rows[rank, title], cases)
        for rank, title in sorted(rows, key=lambda heading: (heading[0], -rows[heading]))
        if (cases := [case for case in book.cases if _heading(case) == (rank, title)])
    ]
    tables = (run.gap_causes(summary, names), run.faults(summary))
    return Section("Cases", [*tables, _selection(summary)], cases=groups)


def _heading(found: Case | Tally) -> tuple[int, str]:
    """The rank and title of its group: disagreements come before blind spots."""
    if found.finding == BLIND_SPOT:
        return 2, f"All tools pass: {found.kind or 'other faults'}"
    if found.finding == RELEVANCY:
        return 3, "Tools differ on relevancy"
    if found.finding == PUBLISHED:
        return 4, "Published cases without a disagreement"
    return (0, f"Tools differ: {found.kind}") if found.kind else (1, found.finding.capitalize())


def _selection(summary: Summary) -> str:
    shown, rows = len(summary.casebook.cases), summary.casebook.count()
    if not shown:
        nothing = "No row shows a disagreement or a shared blind spot."
        return nothing if summary.lead.compared else ""
    if shown == rows:
        return f"Every disagreement and shared blind spot is below: {count(rows, 'row')}."
    return (
        f"{shown:,} of {rows:,} rows are shown below, taken in turn from "
        "each cause and kind: split decisions first, then the widest gaps. Rare kinds "
        "therefore look commoner than they are. `samejudge explain` shows any row."
    )


def _full(summary: Summary, names: Names) -> Iterator[Table]:
    steps = (agreement.attribution, agreement.unaligned)
    accuracy = (choice.accuracy, choice.accuracy_differences, choice.rank_agreement)
    shown_above = (choice.rates, choice.noise, choice.judges, choice.translation, choice.ranking)
    yield from _by_metric(summary, names, *steps, agreement.tools, *agreement.FULL, *accuracy)
    yield run.diagnoses(summary, names)
    yield run.usage(summary, names)
    yield from _by_group(summary, names, *steps, *agreement.FULL, *accuracy, *shown_above)
