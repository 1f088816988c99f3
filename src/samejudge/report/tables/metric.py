"""A table that any metric can have, for a whole run or stacked by group."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report.tables.table import Line, Table
from samejudge.report.words import Names, prose

type Lines = Callable[[MetricSummary, Names], Iterator[Line]]


@dataclass(frozen=True)
class MetricTable:
    lines: Lines
    title: str
    note: str
    """`{rule}` stands for the thresholds."""

    @property
    def name(self) -> str:
        return self.lines.__name__

    def of(self, summary: MetricSummary, names: Names) -> Table:
        return Table(
            f"{summary.metric}-{self.name}".replace("_", "-"),
            f"{prose(summary.metric).capitalize()}: {self.title}",
            list(self.lines(summary, names)),
            self.note.format(rule=names.pass_rule(summary.base)),
        )

    def by(self, column: str, groups: Mapping[str, MetricSummary], names: Names) -> Table:
        tables = {name: self.of(summary, names) for name, summary in groups.items()}
        first = next(iter(tables.values()))
        lines: list[Line] = [{"Group": g, **line} for g in tables for line in tables[g].lines]
        return Table(f"{first.name}-by-group", f"{first.title}, by {column}", lines, first.note)


def metric_table(title: str, note: str = "") -> Callable[[Lines], MetricTable]:
    """Make a table of a function that yields its lines. The function's name names its files."""
    return lambda lines: MetricTable(lines, title, note)
