"""The matrix of tool by planted fault, and the pairs behind it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import takewhile
from math import isnan
from typing import override

import pandas as pd
from rich.console import Group
from rich.text import Text

from samejudge.analysis.probes import Response, responses
from samejudge.analysis.stats import Estimate, Interval, Undefined
from samejudge.analysis.tables import RunTables
from samejudge.core.probes import Pair, Probe, Skip
from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Metric, View
from samejudge.report.display import Displayed, hanging, signature
from samejudge.report.document import Document, Section
from samejudge.report.grid import grid
from samejudge.report.opening import judge_check
from samejudge.report.pages import fragment, html_page, markdown_page
from samejudge.report.quantities import decimal
from samejudge.report.tables.table import Cell, Line, Percent, Table
from samejudge.report.text import one_line, terminal
from samejudge.report.words import Names, count, prose, series
from samejudge.store.files import replacing
from samejudge.store.folder import RunFolder

_PAIRS_SHOWN = 20
_APART = ("at_zero", "failed", "unscored")
_COUNTS = ("lower", "same", "higher", *_APART)
_METHOD = (
    "Each figure is the share of pairs in which the variant scored lower than its original, with "
    "Wilson's 95% interval. Pairs whose original scored 0, or where a side has no score, are "
    "counted apart. An edit by the judge is checked in shape only, so read those pairs."
)


class ProbeReport(Displayed):
    """Prints, and displays in a notebook."""

    def __init__(self, folder: RunFolder, pairs: Sequence[Pair]) -> None:
        self._run, self._pairs = RunTables(folder), pairs
        self.path, self.info = folder.path, self._run.info
        self._rows = {row.id: row for row in folder.rows()}
        self._responses, self._names = list(responses(self._run, pairs)), Names(self.info)

    @property
    def matrix(self) -> pd.DataFrame:
        """A line for each probe, metric, view and tool: the counts, the rate and its interval."""
        return pd.DataFrame(asdict(each) | _figures(each) for each in self._responses)

    @property
    def pairs(self) -> pd.DataFrame:
        """A line for each row and probe, with both sides' text or the reason for a skip."""
        return pd.DataFrame(asdict(pair) | self._texts(pair) for pair in self._pairs)

    def write(self) -> None:
        page = self._document()
        for name, text in (("probe.html", html_page(page)), ("probe.md", markdown_page(page))):
            with replacing(self.path / name) as file:
                file.write(text)

    @property
    def headline(self) -> str:
        made = sum(not pair.skipped for pair in self._pairs)
        rows = len({pair.original for pair in self._pairs})
        return f"Which tool notices: {count(made, 'pair')} from {count(rows, 'row')}"

    @property
    def answers(self) -> dict[str, list[str]]:
        """Each tool's native record."""
        answers = {}
        for tool in self.info.compared_tools:
            own = [r for r in self._responses if (r.tool, r.view) == (tool, View.NATIVE)]
            faults = [r for r in own if not r.probe.harmless]
            said = [f"Catches {_lowered(faults)} faults."]
            if harmless := [r for r in own if r.probe.harmless]:
                said.append(f"Lowers {_lowered(harmless)} scores after a harmless change.")
            if missed := [_words(r.probe) for r in faults if 2 * r.lower < r.compared]:
                said.append(f"Mostly misses {series(missed)}.")
            answers[self._names[tool]] = said if faults else said[1:] or ["No pair was scored."]
        return answers

    def _document(self) -> Document:
        info = self.info
        notes = (*info.notes, *filter(None, [info.replies]), *judge_check(info))
        sections = [
            Section("Matrix", [_METHOD, *self._matrices(), notes]),
            Section("Counts", [self._made(), self._counts()]),
            Section("Pairs", [] if info.no_text else [*map(self._examples, Probe)]),
        ]
        about = f"{info.data} · judge {info.pin and info.pin.judge}"
        return Document(info, self.headline, about, self.answers, sections)

    def __rich__(self) -> Group:
        apart = {name: sum(getattr(r, name) for r in self._responses) for name in _APART}
        notes = (
            _METHOD,
            "Counted apart, over all tools and views: {at_zero:,} at 0, {failed:,} failed and "
            "{unscored:,} without a score.".format_map(apart),
            *judge_check(self.info),
            *self.info.notes,
        )
        answers = self.answers.items()
        return Group(
            terminal(self.headline, "bold"),
            hanging((terminal(tool, "bold"), terminal(" ".join(said))) for tool, said in answers),
            "",
            *map(grid, (*self._matrices(), self._made())),
            hanging((Text("•"), terminal(note)) for note in notes),
            terminal(f"\nPairs and counts: {self.path / 'probe.html'}"),
            signature(self.info.signature),
        )

    @override
    def _repr_html_(self) -> str:
        tables = self._document().tables
        return fragment(self.info, headline=self.headline, answers=self.answers, tables=tables)

    def _matrices(self) -> Iterator[Table]:
        for harmless, what in ((False, "Faults caught"), (True, "False alarms")):
            own = [r for r in self._responses if r.probe.harmless == harmless]
            for metric, view in sorted({(r.metric, r.view) for r in own}, reverse=True):
                lines: dict[Probe, dict[str, Cell]] = {}
                for r in own:
                    if (r.metric, r.view) == (metric, view):
                        line = lines.setdefault(r.probe, {"Probe": _words(r.probe)})
                        line[self._names[r.tool]] = _rate(r)
                under = f" under {self.info.predicate}" * (view == View.ALIGNED)
                title = f"{what}: {prose(metric)}, {view}{under}"
                yield Table("matrix", title, list(lines.values()))

    def _made(self) -> Table:
        tally = Counter((pair.probe, pair.skipped or pair.author) for pair in self._pairs)
        lines: list[Line] = [
            {
                "Probe": _words(probe),
                "By rule": tally[probe, "rule"],
                "By the judge": tally[probe, "judge"],
                **{why.capitalize(): tally[probe, why] or None for why in Skip},
            }
            for probe in dict.fromkeys(pair.probe for pair in self._pairs)
        ]
        return Table("made", "Pairs made, and rows skipped", lines)

    def _counts(self) -> Table:
        lines: list[Line] = [
            {"Probe": _words(r.probe), "Metric": prose(r.metric), "View": r.view}
            | {"Tool": self._names[r.tool]}
            | {prose(name).capitalize(): getattr(r, name) for name in _COUNTS}
            for r in self._responses
        ]
        return Table("counts", "The variant's score against its original's", lines)

    def _examples(self, probe: Probe) -> Table:
        made = [pair for pair in self._pairs if pair.probe == probe and not pair.skipped]
        metric = next((m for m in probe.metrics if m in self.info.metrics), Metric.FAITHFULNESS)
        scores = self._run.wide(metric, View.NATIVE)
        lines: list[Line] = []
        for pair in made[:_PAIRS_SHOWN]:
            before, after = _difference(self._rows[pair.original], self._rows[pair.variant])
            line = {"Row": pair.original, "By": pair.author, "Original": before, "Variant": after}
            for tool in scores.columns.drop(REFERENCE, errors="ignore"):
                both = scores[tool].loc[[pair.original, pair.variant]]
                line[self._names[tool]] = "→".join("none" if isnan(s) else decimal(s) for s in both)
            lines.append(line)
        note = f"Native {prose(metric)}, for {len(lines)} of {count(len(made), 'pair')}."
        return Table("pairs", _words(probe).capitalize(), lines, note)

    def _texts(self, pair: Pair) -> dict[str, object]:
        row, variant = self._rows[pair.original], self._rows.get(pair.variant)
        texts = {"question": row.question, "answer": row.answer, "contexts": row.contexts}
        if not variant:
            return dict(texts)
        return {**texts, "variant_answer": variant.answer, "variant_contexts": variant.contexts}


def _words(probe: Probe) -> str:
    return probe.replace("-", " ")


def _lowered(found: Sequence[Response]) -> str:
    return f"{sum(r.lower for r in found):,} of {sum(r.compared for r in found):,}"


def _rate(response: Response) -> Cell:
    if not isinstance(rate := response.rate, Estimate):
        return Undefined("every pair has an original at 0 or a side without a score")
    note = "the predicate passes this fault by definition" * response.by_definition
    return Percent(replace(rate, note=note))


def _figures(response: Response) -> dict[str, float]:
    if isinstance(rate := response.rate, Estimate) and isinstance(span := rate.interval, Interval):
        return {"rate": rate.value, "low": span.low, "high": span.high}
    return dict.fromkeys(("rate", "low", "high"), float("nan"))


def _difference(original: Row, variant: Row) -> tuple[str, str]:
    """Both sides, from a little before the place where they part."""
    if original.answer == variant.answer:
        places = {passage: n for n, passage in enumerate(original.contexts, 1)}
        order = (str(places.get(passage, "unrelated")) for passage in variant.contexts)
        return count(len(original.contexts), "passage"), f"passages: {', '.join(order)}"
    alike = takewhile(bool, map(str.__eq__, original.answer, variant.answer, strict=False))
    start = max(0, sum(alike) - 60)
    before, after = ("…" * bool(start) + row.answer[start:] for row in (original, variant))
    return one_line(before, 220), one_line(after, 220)
