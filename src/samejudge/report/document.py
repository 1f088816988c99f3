"""A whole page in words, tables and figures, ready for any format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from samejudge.analysis.summary.cases import Case
from samejudge.report.figures.canvas import Chart
from samejudge.report.tables.table import Table
from samejudge.store.info import RunInfo

type Block = str | tuple[str, ...] | Table
"""A paragraph, a bulleted list or a table."""


class CaseGroup(NamedTuple):
    title: str
    rows: int
    """All the rows of this kind, of which `cases` may be a selection."""
    cases: list[Case]


@dataclass
class Section:
    title: str
    blocks: Sequence[Block]
    """Empty ones are dropped."""
    lead: str = ""
    charts: Mapping[str, Chart] = field(default_factory=dict)
    """By title. They come after the lead and before the blocks."""
    cases: Sequence[CaseGroup] = ()
    folded: bool = False
    """Whether its tables start closed."""

    def __post_init__(self) -> None:
        self.blocks = [b for b in self.blocks if (b.lines if isinstance(b, Table) else b)]

    @property
    def anchor(self) -> str:
        return self.title.lower().replace(" ", "-")


@dataclass
class Document:
    info: RunInfo
    headline: str
    about: str
    answers: Mapping[str, Sequence[str]]
    """By question, the short answer and then its details."""
    sections: Sequence[Section]
    """Those without blocks are dropped."""

    def __post_init__(self) -> None:
        self.sections = [section for section in self.sections if section.blocks]

    @property
    def tables(self) -> list[Table]:
        return [b for section in self.sections for b in section.blocks if isinstance(b, Table)]

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts.values()]
