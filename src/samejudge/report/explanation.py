"""One row explained, for the terminal and the notebook."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import isnan

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from samejudge.analysis.attribution import Step
from samejudge.analysis.explanation import Explanation
from samejudge.analysis.gate.checks import apart
from samejudge.analysis.quadrants import Diagnosis
from samejudge.core.scores import REFERENCE, Cell, Metric, Status, View
from samejudge.core.thresholds import threshold_for
from samejudge.report.claims import finding, marked, marked_answer, own_claims, shared_claims
from samejudge.report.display import Displayed, hanging, side_by_side, signature
from samejudge.report.text import one_line, terminal
from samejudge.report.words import Names, prose

_FAITHFULNESS = Metric.FAITHFULNESS
_RUNGS = {
    View.NATIVE: "same judge",
    View.RESCORED: "+ same predicate",
    View.EVIDENCE: "+ same passages",
    View.CLAIMS: "+ same claims",
    View.ALIGNED: "+ same aggregation",
}
_RATINGS: dict[float | None, str] = {1: "fully", 0.5: "partly", 0: "not at all"}
_PASSAGES = 5
_PASSAGE_LENGTH = 260
_LABEL_WIDTH = 10
_MAX_WIDTH = 100

type Item = tuple[Text, RenderableType]


@dataclass(frozen=True, repr=False)
class RowExplanation(Displayed):
    """Prints, and displays in a notebook. `data` holds what it shows."""

    data: Explanation

    def __rich__(self) -> RenderableType:
        data = self.data
        sections: dict[str, Iterable[RenderableType]] = {
            one_line(data.row.id): _listed(self._row()),
            "Faithfulness": _listed(self._verdict()),
            f"The same claims for every tool, under '{data.info.predicate}'": (
                shared_claims(data) if data.shared_claims else ()
            ),
            "What each tool judged by itself": own_claims(data),
            "The ladder": self._ladder(),
            "Relevancy": _listed(self._relevancy()),
            "Cells without a plain score": _listed(self._troubles()),
        }
        parts: list[RenderableType] = []
        for title, section in sections.items():
            if content := list(section):
                parts += [Rule(Text(title, "bold"), align="left", style="dim"), *content, Text()]
        if data.info.replies:
            parts.append(terminal(data.info.replies, "dim"))
        return Constrain(Group(*parts, signature(data.info.signature)), _MAX_WIDTH)

    def compact(self) -> RenderableType:
        """The answer, its scores and their cause in a few lines, to print with rich."""
        row = self.data.row
        answer = _item("Answer", one_line(row.answer, 200))
        title = Text(one_line(row.id), "bold")
        return Constrain(Group(title, *_listed([answer, *self._verdict()])), _MAX_WIDTH)

    def _row(self) -> Iterator[Item]:
        row = self.data.row
        if row.question:
            yield _item("Question", row.question)
        if row.answer:
            yield _item("Answer", marked_answer(row.answer, self.data.shared_claims))
        for number, passage in enumerate(row.contexts[:_PASSAGES], 1):
            yield _item(f"Passage {number}", one_line(passage, _PASSAGE_LENGTH))
        if len(row.contexts) > _PASSAGES:
            yield _item("", Text(f"and {len(row.contexts) - _PASSAGES} more in rows.jsonl", "dim"))
        if not (row.question or row.answer or row.contexts):
            yield _item("Text", "The run holds no text for this row.")
        labels = {"faithful": row.faithful, "relevant": row.relevant}
        words = [name if yes else f"not {name}" for name, yes in labels.items() if yes is not None]
        if words:
            source = f" ({self.data.info.label_source})" if self.data.info.label_source else ""
            yield _item("Label", ", ".join(words) + source)

    def _verdict(self) -> Iterator[Item]:
        data, extra = self.data, self.data.row.extra
        views = [view for view in View if data.of(_FAITHFULNESS, view)]
        ends = dict.fromkeys(views[:1] + views[-1:])
        if ends:
            yield from self._scores({view.title(): (_FAITHFULNESS, view) for view in ends})
        if claim := data.worst_claim:
            yield _item("Reference", finding(claim))
        if verdict := extra.get("expected_verdict"):
            kind = extra.get("expected_kind")
            yield _item("Expected", f"{verdict} ({kind})" if kind else str(verdict))

        if sentences := data.sentences:
            bullets = hanging((Text("•"), terminal(sentence)) for sentence in sentences)
            yield _item("Why", bullets if len(sentences) > 1 else sentences[0])
        if data.blind_spot:
            yield _item("Blind spot", Text(data.blind_spot.sentence, "yellow"))
        # In users' own data, a column of this name means something else.
        if "expected_verdict" in extra and extra.get("published"):
            yield _item("Published", str(extra["published"]))
            yield _item("Observed", data.observed)

    def _scores(self, lines: dict[str, tuple[Metric, View]]) -> Iterator[Item]:
        """A line of the tools' scores for each label, then the thresholds that mark them."""
        tools = self.data.info.compared_tools
        grid = [[self.data.cells.get((tool, *key)) for tool in tools] for key in lines.values()]
        shown = side_by_side(
            [
                [
                    Text.assemble(self._names[c.tool], " ", self._score(c)) if c else Text()
                    for c in cells
                ]
                for cells in grid
            ]
        )
        yield from map(_item, lines, shown, strict=True)
        limits = []
        for cells in grid:
            values = {self._names[c.tool]: f"{self._threshold(c):g}" for c in cells if c}
            named = [f"{value} in {name}" for name, value in values.items()]
            distinct = set(values.values())
            limits.append(", ".join(distinct if len(distinct) == 1 else named))
        yield _item("", Text(f"✓ means at least {'; '.join(dict.fromkeys(limits))}", "dim"))

    def _ladder(self) -> Iterator[RenderableType]:
        data = self.data
        if all(c.status == Status.SKIPPED for c in data.of(_FAITHFULNESS, View.ALIGNED).values()):
            return
        tools = list(data.of(_FAITHFULNESS, View.NATIVE))
        table = _table("View", *(self._names[tool] for tool in tools))
        for view, sameness in _RUNGS.items():
            cells = data.of(_FAITHFULNESS, view)
            name = Text.assemble(f"{view:<10}", (sameness, "dim"))
            table.add_row(name, *(self._score(cells[t]) if t in cells else "" for t in tools))
        yield table

        pairs = [pair for pair in data.gaps if pair.means.any()]
        if pairs:
            table = _table("Pair", "gap", *Step)
            for pair in pairs:
                parts = (f"{x:.2f}" if x else Text("·", "dim") for x in pair.means.round(2))
                table.add_row(Text(self._listing([pair.first, pair.second])), *parts)
            note = (
                "What each step removes from the native gap; a negative part adds to it. "
                "The split depends on their order."
            )
            yield from (Text(), table, Text(note, "dim"))

    def _relevancy(self) -> Iterator[Item]:
        data = self.data
        metrics = {"Answer": Metric.ANSWER_RELEVANCY, "Context": Metric.CONTEXT_RELEVANCY}
        lines = {name: (m, View.NATIVE) for name, m in metrics.items() if data.of(m, View.NATIVE)}
        if not lines:
            return
        yield from self._scores(lines)
        if rating := data.of(Metric.ANSWER_RELEVANCY, View.NATIVE).get(REFERENCE):
            how = _RATINGS.get(rating.score)
            yield _item("Reference", f"addresses the question {how}" if how else rating.reason)
        diagnosed = data.quadrants.rows.groupby("diagnosis", sort=False)["tool"]
        for number, (name, tools) in enumerate(diagnosed):
            diagnosis = Diagnosis(str(name))
            advice = "" if diagnosis == Diagnosis.SOUND else f": tune {diagnosis.tune}"
            by = f" ({self._listing(tools)})"
            yield _item(
                "" if number else "Diagnosis", Text.assemble((diagnosis, "bold"), by, advice)
            )
        if diagnosed.ngroups and data.quadrants.note:
            yield _item("", Text(data.quadrants.note, "dim"))

    def _troubles(self) -> Iterator[Item]:
        """Each distinct reason for a flag or a missing score, with the cells that give it."""
        views: dict[tuple[str, str, str, str], list[str]] = {}
        for cell in self.data.cells.values():
            if cell.status != Status.OK:
                key = (cell.tool, cell.metric, cell.status, cell.reason)
                views.setdefault(key, []).append(cell.view)
        places: dict[tuple[str, str], dict[str, list[str]]] = {}
        for (tool, metric, status, reason), where in views.items():
            scope = "every view" if len(where) == len(View) else ", ".join(where)
            place = f"{prose(metric)} ({scope})"
            places.setdefault((status, reason), {}).setdefault(place, []).append(tool)
        for (status, reason), found in places.items():
            lines = (
                Text(f"{self._listing(tools)}: {place}", "dim") for place, tools in found.items()
            )
            yield _item(status.title(), Group(Text(one_line(reason, 200)), *lines))

    def _score(self, cell: Cell) -> Text:
        if cell.status == Status.RANGE:
            return Text(f"{cell.low:.2f}–{cell.high:.2f}", "yellow")
        if cell.score is None or isnan(cell.score):
            return Text(cell.status, "dim")
        threshold = self._threshold(cell)
        return marked(cell.score >= threshold, apart(cell.score, threshold, 2))

    def _threshold(self, cell: Cell) -> float:
        return threshold_for(self.data.info.thresholds, cell.tool, cell.metric)

    def _listing(self, tools: Iterable[str]) -> str:
        return ", ".join(self._names[tool] for tool in tools)

    @cached_property
    def _names(self) -> Names:
        return Names(self.data.info)


def _item(label: str, content: RenderableType) -> Item:
    return Text(label, "dim"), terminal(content) if isinstance(content, str) else content


def _listed(items: Iterable[Item]) -> list[RenderableType]:
    items = list(items)
    return [hanging(items, _LABEL_WIDTH)] if items else []


def _table(first: str, *others: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(first)
    for name in others:
        table.add_column(Text(name), justify="right", overflow="fold")
    return table
