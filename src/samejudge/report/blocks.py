"""What a report is made of, before it takes a format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from samejudge.analysis.stats import Estimate, Interval, Undefined, Value
from samejudge.report.text import one_line
from samejudge.report.words import decimal, percent, sentence


class Percent(NamedTuple):
    share: Value | float


class Precise(NamedTuple):
    """A number with a wording of its own, such as a cost or a p-value."""

    number: float
    text: str
    remark: str = ""


type Cell = str | int | float | Value | Percent | Precise | None
type Line = Mapping[str, Cell]


class Shown(NamedTuple):
    text: str
    interval: str = ""
    footnote: str = ""
    """The letters of the table's footnotes that apply."""


class Layout(NamedTuple):
    """A table's cells in words."""

    numeric: dict[str, bool]
    """By heading."""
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
            return Shown(text, interval, ",".join(marks))

        rows = [[shown(line.get(heading)) for heading in self.headings] for line in self.lines]
        numeric = {
            heading: not all(isinstance(line.get(heading), str | None) for line in self.lines)
            for heading in self.headings
        }
        return Layout(numeric, rows, {letter: remark for remark, letter in letters.items()})

    def to_frame(self) -> pd.DataFrame:
        """Numbers in full. An estimate takes further columns: `low`, `high`, `n` and `note`."""
        columns = {}
        for heading in self.headings:
            parts = pd.DataFrame([_parts(line.get(heading)) for line in self.lines], dtype=object)
            for suffix in ("", " low", " high", " n", " note"):
                if suffix in parts or not suffix:
                    columns[heading + suffix] = parts.get(suffix)
        return pd.DataFrame(columns, range(len(self.lines))).convert_dtypes()


@dataclass
class Section:
    title: str
    blocks: list[object] = field(default_factory=list)
    """Paragraphs as strings, bulleted lists as tuples, and tables."""

    def __post_init__(self) -> None:
        self.blocks = [b for b in self.blocks if (b.lines if isinstance(b, Table) else b)]

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")


_CAVEATS = {
    "rough": "the interval is rough: under 100 rows or questions, or under 10 of the rarer verdict",
    "assumes independent rows": "the interval assumes independent rows, and these share questions",
}


def _letter(index: int) -> str:
    return chr(ord("a") + index % 26) * (1 + index // 26)


def _worded(cell: Cell) -> tuple[str, str, list[str]]:
    number = decimal if not isinstance(cell, Percent) else percent
    match value := cell.share if isinstance(cell, Percent) else cell:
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
        case Percent(share):
            return _parts(share)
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
