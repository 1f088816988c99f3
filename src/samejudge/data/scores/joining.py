"""Several sources as one set of rows, cells and claims."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, JudgedClaims, Metric, Reason, Status, View
from samejudge.core.verdicts import Predicate
from samejudge.data.columns import LABELS
from samejudge.data.matching import Side, match_rows
from samejudge.data.scores.naming import judge_notes, name_tools
from samejudge.data.scores.source import Source
from samejudge.data.values import listed, named_rows

_FILLED = ("question", "answer", "contexts", "claims", "system", "time")


class Comparison:
    """An outer join: a row that one source lacks keeps its other scores."""

    def __init__(self, sources: Sequence[Source], predicate: Predicate) -> None:
        self.sources = sources
        self.predicate = predicate
        self.names, self.tools = name_tools(sources)
        self.rows: list[Row] = []
        self.notes = judge_notes(sources, self.tools)
        self._positions: list[dict[int, int]] = []
        """For each source, from a joined row's position to its own."""
        self._numbered: set[int] = set()
        for source, names in zip(sources, self.names, strict=True):
            self.notes += source.notes
            if renamed := [new for old, new in names.items() if new != old]:
                self.notes.append(f"The scores from {source.name} are named {listed(renamed)}.")
            self._add(source)
        self._make_ids_unique()
        for source, positions in zip(sources, self._positions, strict=True):
            if absent := [row.id for at, row in enumerate(self.rows) if at not in positions]:
                self.notes.append(f"No score from {source.name} for {named_rows(absent)}.")
        rescored = {
            names.get(series.tool)
            for source, names in zip(sources, self.names, strict=True)
            for series in source.series
            if (series.metric, series.view) == (Metric.FAITHFULNESS, View.RESCORED)
        }
        # Beside rescored tools, one whose native score already has the predicate keeps it.
        same = {tool for tool, facts in self.tools.items() if facts.get("predicate") == predicate}
        self._copied = same - rescored if rescored else set()

    @property
    def metrics(self) -> tuple[Metric, ...]:
        held = {series.metric for source in self.sources for series in source.series}
        return tuple(metric for metric in Metric if metric in held)

    def results(self) -> Iterator[tuple[Row, list[Cell], list[JudgedClaims]]]:
        for at, row in enumerate(self.rows):
            cells: list[Cell] = []
            claims: list[JudgedClaims] = []
            parts = zip(self.sources, self.names, self._positions, strict=True)
            for source, names, positions in parts:
                if at in positions:
                    own, judged = source.results(positions[at])
                else:
                    own = [
                        each.unscored(Status.SKIPPED, Reason.NOT_IN_SOURCE)
                        for each in source.series
                    ]
                    judged = ()
                for cell in own:
                    if cell.tool in names:
                        cells += self._cells(cell._replace(id=row.id, tool=names[cell.tool]))
                claims += (
                    replace(each, id=row.id, tool=names[each.tool])
                    for each in judged
                    if each.tool in names
                )
            yield row, cells, _one_split(claims)

    def _cells(self, cell: Cell) -> Iterator[Cell]:
        if cell.metric != Metric.FAITHFULNESS or cell.view != View.NATIVE:
            yield cell
            return
        yield cell._replace(predicate=cell.predicate or self.tools[cell.tool].get("predicate"))
        if cell.tool in self._copied:
            yield cell._replace(view=View.RESCORED, predicate=self.predicate)

    def _add(self, source: Source) -> None:
        side = source.side
        matches = match_rows(Side(self.rows, self._numbered), side)
        if self.rows:
            if not matches.pairs:
                raise InputError(
                    f"No row of {source.name} matches exactly one row of {self.sources[0].name}. "
                    "Rows join on id, or else on question and answer. Name those columns with "
                    "--column, as in id=NAME."
                )
            self.notes += matches.notes(source.name, side)
        positions, disputed = {}, []
        for own, row in enumerate(side.rows):
            at = matches.pairs.get(own, len(self.rows))
            positions[at] = own
            if at == len(self.rows):
                self.rows.append(row)
                if own in side.numbered:
                    self._numbered.add(at)
                continue
            first = self.rows[at]
            if at in self._numbered and own not in side.numbered:
                self._numbered.remove(at)
                first = replace(first, id=row.id)
            if any({getattr(first, n), getattr(row, n)} == {True, False} for n in LABELS):
                disputed.append(row.id)
            self.rows[at] = _merged(first, row)
        self._positions.append(positions)
        if disputed:
            self.notes.append(
                f"{source.name} gives {named_rows(disputed)} the opposite label of an earlier "
                "file, whose label was kept."
            )

    def _make_ids_unique(self) -> None:
        """Users' own ids go first. Another row with the same id gets `~2` after it."""
        taken: set[str] = set()
        for at in sorted(range(len(self.rows)), key=self._numbered.__contains__):
            row = self.rows[at]
            if row.id in taken:
                name = next(new for n in count(2) if (new := f"{row.id}~{n}") not in taken)
                self.rows[at] = row = replace(row, id=name)
            taken.add(row.id)


def _merged(first: Row, second: Row) -> Row:
    """The first row, with what only the second states."""
    fields = {name: getattr(first, name) or getattr(second, name) for name in _FILLED}
    fields |= {name: getattr(second, name) for name in LABELS if getattr(first, name) is None}
    return replace(first, extra=second.extra | first.extra, **fields)


def _one_split(claims: list[JudgedClaims]) -> list[JudgedClaims]:
    """Under `claims` all tools list the same claims, so another run's own split is left out."""
    splits: dict[int, list[str]] = {}
    return [
        judged
        for judged in claims
        if judged.view != View.CLAIMS
        or splits.setdefault(judged.repeat, texts := [c.text for c in judged.claims]) == texts
    ]
