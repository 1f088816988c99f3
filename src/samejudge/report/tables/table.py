"""A table of results, before it takes a format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import pandas as pd

from samejudge.analysis.stats import Estimate, Interval, Undefined, Value
from samejudge.report.quantities import decimal, percent
from samejudge.report.text import one_line
from samejudge.report.words import sentence


class Percent(NamedTuple):
    share: Value | float


class Exact(NamedTuple):
    """A threshold, which rounding would change."""

    threshold: Value


class Precise(NamedTuple):
    """A number with a wording of its own, such as a cost or a p-value."""

    number: float
    text: str
    remark: str = ""


type Cell = str | int | float | Value | Percent | Exact | Precise | None
type Line = Mapping[str, Cell]


class Shown(NamedTuple):
    text: str
    interval: str = ""
    footnote: str = ""
    """The letters of the table's footnotes that apply."""


class Column(NamedTuple):
    heading: str
    numeric: bool
    footnote: str
    """The footnotes that all its cells share, which they then leave out."""


class Layout(NamedTuple):
    """A table's cells in words."""

    columns: list[Column]
    rows: list[list[Shown]]
    footnotes: dict[str, str]
    """By letter."""


@dataclass
class Table:
    name: str
    """The stem of its exported files."""
    title: str
    lines: list[Line]
    note: str = ""
    finding: str = ""
    """What it shows, in a sentence or two."""

    @cached_property
    def headings(self) -> list[str]:
        """A column in which every cell is None is left out."""
        every = dict.fromkeys(heading for line in self.lines for heading in line)
        return [h for h in every if any(line.get(h) is not None for line in self.lines)]

    @cached_property
    def layout(self) -> Layout:
        letters: dict[str, str] = {}

        def shown(cell: Cell) -> Shown:
            text, interval, remarks = _worded(cell)
            marks = (letters.setdefault(sentence(r), _letter(len(letters))) for r in remarks if r)
            return Shown(text, interval, ",".join(sorted(marks)))

        columns, cells = [], []
        for heading in self.headings:
            values = [line.get(heading) for line in self.lines]
            column = [shown(value) for value in values]
            marks = {cell.footnote for cell in column if cell.text}
            shared = marks.pop() if len(marks) == 1 else ""
            columns.append(
                Column(heading, not all(isinstance(v, str | None) for v in values), shared)
            )
            cells.append([cell._replace(footnote="") if shared else cell for cell in column])
        rows = [list(row) for row in zip(*cells, strict=True)]
        return Layout(columns, rows, {letter: remark for remark, letter in letters.items()})

    def to_frame(self) -> pd.DataFrame:
        """Numbers in full. An estimate takes further columns: `low`, `high`, `n` and `note`."""
        columns = {}
        for heading in self.headings:
            parts = pd.DataFrame([_parts(line.get(heading)) for line in self.lines], dtype=object)
            for suffix in ("", " low", " high", " n", " note"):
                if suffix in parts or not suffix:
                    columns[heading + suffix] = parts.get(suffix)
        return pd.DataFrame(columns, range(len(self.lines))).convert_dtypes()


_CAVEATS = {
    "rough": "the interval is rough: under 100 rows or questions, or under 10 of the rarer verdict",
    "assumes independent rows": "the interval assumes independent rows, and these share questions",
}


def _letter(index: int) -> str:
    return chr(ord("a") + index % 26) * (1 + index // 26)


def _worded(cell: Cell) -> tuple[str, str, list[str]]:
    number: Callable[[float], str] = partial(decimal, places=3)
    if isinstance(cell, Percent | Exact):
        cell, number = cell[0], percent if isinstance(cell, Percent) else "{:.12g}".format
    match value := cell:
        case Estimate(interval=Interval() as span):
            ends = f"{number(span.low)} to {number(span.high)}"
            return number(value.value), ends, [value.note, _CAVEATS.get(span.caveat, "")]
        case Estimate(interval=Undefined(reason)):
            return number(value.value), "", [value.note, f"no interval: {reason}"]
        case Undefined(reason):
            return "undefined", "", [f"undefined: {reason}"]
        case Precise():
            return value.text, "", [value.remark]
        case int():
            return f"{value:,}", "", []
        case float():
            return number(value), "", []
    return one_line(str(value or "")), "", []


def _parts(cell: Cell) -> dict[str, object]:
    match cell:
        case Percent(value) | Exact(value):
            return _parts(value)
        case Precise(number):
            return {"": number} | _note(cell)
        case Estimate(interval=span):
            found: dict[str, object] = {"": cell.value, " n": cell.n}
            if isinstance(span, Interval):
                found |= {" low": span.low, " high": span.high}
            return found | _note(cell)
        case Undefined():
            return _note(cell)
    return {"": cell}


def _note(cell: Cell) -> dict[str, object]:
    remarks = "; ".join(filter(None, _worded(cell)[2]))
    return {" note": remarks} if remarks else {}
