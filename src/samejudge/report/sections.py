"""The report's sections, in order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from samejudge.analysis.stats import Undefined
from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.cases import BLIND_SPOT, PUBLISHED, RELEVANCY, Case, Tally
from samejudge.core.scores import View
from samejudge.report import opening
from samejudge.report.blocks import Section, Table
from samejudge.report.figures import draw_figures
from samejudge.report.figures.canvas import Chart
from samejudge.report.method import method
from samejudge.report.tables import agreement, choice, run
from samejudge.report.tables.kinds import Kind
from samejudge.report.words import Names, count

FULL = (
    agreement.tools,
    agreement.distances,
    agreement.correlations,
    agreement.counts,
    agreement.decisions,
    agreement.together,
)
"""The tables of agreement."""


_VIEWS = {
    View.NATIVE: "A native score is the one that a tool reports by itself.",
    View.RESCORED: "A rescored one counts the same verdicts by one shared rule.",
    View.ALIGNED: "An aligned one comes from the tool's own prompt, given the same passages and "
    "claims as the other tools.",
}


@dataclass(frozen=True)
class CaseGroup:
    title: str
    rows: int
    cases: list[Case]


class Document:
    """A summary in words, tables and figures, ready for any format."""

    def __init__(self, summary: Summary) -> None:
        self.summary, self.info, self.names = summary, summary.info, Names(summary.info)
        self.headline, self.answers = opening.headline(summary), opening.answers(summary)
        drawn = draw_figures(self.info, [*summary.metrics.values()], summary.diagnoses)
        self.charts = {title: chart for title, chart in drawn.items() if isinstance(chart, Chart)}
        self.undrawn = {t: why.reason for t, why in drawn.items() if isinstance(why, Undefined)}

    @property
    def about(self) -> str:
        info = self.info
        origin = ("imported scores" * info.imported, f"judge {info.pin.judge}" if info.pin else "")
        parts = (info.data, count(info.rows, "row"), self.names.all(info.compared_tools), *origin)
        return " · ".join(filter(None, parts))

    @property
    def terms(self) -> str:
        """What the views in this report are."""
        views = {view for of in self.summary.metrics.values() for view in of.views}
        return " ".join(meaning for view, meaning in _VIEWS.items() if view in views)

    @cached_property
    def sections(self) -> list[Section]:
        summary, names = self.summary, self.names
        sections = [
            Section("Figures", [*self._agreement()]),
            Section("Trust", [*self._trust()]),
            Section("Choosing", [*self._choosing()]),
            Section("Switching", [*self._switching()]),
            Section("Groups", [*self._groups(agreement.tools, agreement.overview)]),
            Section("Cases", [run.causes(summary, names), run.kinds(summary), self._selection()]),
            Section("Tables", [*self._full()]),
            Section("Method", [*method(summary, names)]),
        ]
        return [section for section in sections if section.blocks]

    @property
    def tables(self) -> list[Table]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Table)]

    @cached_property
    def case_groups(self) -> list[CaseGroup]:
        """Disagreements before blind spots, and the commonest kind first."""

        def key(found: Case | Tally) -> tuple[int, str]:
            if found.finding == BLIND_SPOT:
                return 2, f"All tools pass: {found.kind or 'other faults'}"
            if found.finding == RELEVANCY:
                return 3, "Tools differ on relevancy"
            if found.finding == PUBLISHED:
                return 4, "Published cases without a disagreement"
            return (
                (0, f"Tools differ: {found.kind}")
                if found.kind
                else (1, found.finding.capitalize())
            )

        book, rows = self.summary.casebook, Counter[tuple[int, str]]()
        for tally in book.tallies:
            rows[key(tally)] += tally.rows
        groups = (
            CaseGroup(group[1], rows[group], [case for case in book.cases if key(case) == group])
            for group in sorted(rows, key=lambda group: (group[0], -rows[group]))
        )
        return [group for group in groups if group.cases]

    def _each(self, *kinds: Kind) -> Iterator[Table]:
        return (kind.of(of, self.names) for of in self.summary.metrics.values() for kind in kinds)

    def _groups(self, *kinds: Kind) -> Iterator[Table]:
        if (by := self.summary.by) and self.summary.groups:
            for metric in self.summary.metrics:
                groups = {name: found[metric] for name, found in self.summary.groups.items()}
                yield from (kind.by(by, groups, self.names) for kind in kinds)

    def _agreement(self) -> Iterator[object]:
        yield tuple(f"{title}: not drawn, as {why}." for title, why in self.undrawn.items())
        yield from self._each(agreement.overview)

    def _trust(self) -> Iterator[object]:
        yield (*opening.trust(self.summary), *opening.remarks(self.summary))
        yield run.problems(self.summary, self.names)
        yield run.check(self.summary, self.names)

    def _choosing(self) -> Iterator[object]:
        for of in self.summary.metrics.values():
            advised = of.compared and (of.labelled or of is self.summary.lead)
            advice = " ".join(opening.advice(of, self.names)) if advised else ""
            yield replace(run.choosing(self.summary, of, self.names), finding=advice)
            yield choice.common.of(of, self.names)
        if self.info.repeats == 1 and self.info.pin:
            yield "The judge's noise is undefined, as each row was scored once. See `--repeats`."
        yield from self._each(choice.noise, choice.judges, choice.rates)

    def _switching(self) -> Iterator[object]:
        yield run.causes(self.summary, self.names, flips=True)
        for of in self.summary.metrics.values():
            if of.compared:
                yield choice.translation.of(of, self.names)
            reversals = " ".join(opening.reversals(of, self.names))
            yield replace(choice.ranking.of(of, self.names), finding=reversals)

    def _selection(self) -> str:
        book = self.summary.casebook
        if not book.cases:
            return "No row shows a disagreement or a shared blind spot." * bool(
                self.summary.lead.compared
            )
        if len(book.cases) == book.count():
            return (
                f"Every disagreement and shared blind spot is below: {count(book.count(), 'row')}."
            )
        return (
            f"{len(book.cases):,} of {book.count():,} rows are shown below, taken in turn from "
            "each cause and kind: split decisions first, then the widest gaps. Rare kinds "
            "therefore look commoner than they are. `samejudge explain` shows any row."
        )

    def _full(self) -> Iterator[Table]:
        further = (choice.accuracy, choice.accuracy_differences, choice.rank_agreement)
        yield from self._each(agreement.attribution, agreement.unaligned, *FULL, *further)
        yield run.diagnoses(self.summary, self.names)
        yield run.usage(self.summary, self.names)
        yield from self._groups(
            agreement.attribution,
            agreement.unaligned,
            *FULL[1:],
            *further,
            choice.rates,
            choice.noise,
            choice.judges,
            choice.translation,
            choice.ranking,
        )
