"""A run's opening and its agreement on one metric, for a notebook."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
from matplotlib.figure import Figure

from samejudge.analysis.summary import Summary
from samejudge.analysis.summary.metrics import MetricSummary
from samejudge.report import opening
from samejudge.report.figures import draw_figures
from samejudge.report.figures.canvas import Chart
from samejudge.report.pages import fragment
from samejudge.report.tables import agreement, choice
from samejudge.report.tables.table import Table
from samejudge.report.words import Names
from samejudge.store.info import RunInfo

_TABLES = (agreement.overview, agreement.tools, *agreement.FULL, choice.accuracy, choice.noise)


def opening_html(summary: Summary) -> str:
    """The report's opening and its main table."""
    table = agreement.overview if summary.lead.compared else agreement.tools
    return fragment(
        summary.info,
        headline=opening.headline(summary),
        answers=opening.answers(summary),
        tables=[table.of(summary.lead, Names(summary.info))],
    )


@dataclass(repr=False)
class AgreementReport:
    """Prints, and displays in a notebook. `statistics` and `groups` hold every number."""

    info: RunInfo
    statistics: MetricSummary
    by: str | None
    groups: Mapping[str, MetricSummary]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """By short name, such as "overview" or "decisions"."""
        return {name: table.to_frame() for name, table in self._tables.items()}

    @property
    def figures(self) -> dict[str, Figure]:
        return {chart.name: chart.figure for chart in self._charts.values()}

    @cached_property
    def _tables(self) -> dict[str, Table]:
        names = Names(self.info)
        tables = {
            table.name: table.by(self.by, self.groups, names)
            if self.by
            else table.of(self.statistics, names)
            for table in _TABLES
        }
        return {name: table for name, table in tables.items() if table.lines}

    @cached_property
    def _charts(self) -> dict[str, Chart]:
        charts, _ = draw_figures(self.info, [self.statistics])
        return charts

    def __repr__(self) -> str:
        parts = []
        for table in list(self._tables.values())[:2]:
            cells = [[cell.text for cell in row] for row in table.layout.rows]
            frame = pd.DataFrame(cells, columns=table.headings)
            parts.append(f"{table.title}\n{frame.to_string(index=False)}\n{table.note}")
        return "\n\n".join([*parts, self.info.signature])

    def _repr_html_(self) -> str:
        return fragment(self.info, tables=list(self._tables.values()), charts=self._charts)
