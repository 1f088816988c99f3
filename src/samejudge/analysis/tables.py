"""A run folder as tables, each read once and only when asked for."""

from collections.abc import Collection
from functools import cached_property
from typing import Literal

import pandas as pd

from samejudge.core.errors import unknown
from samejudge.core.scores import Metric, View
from samejudge.store.folder import RunFolder
from samejudge.store.info import RunInfo

_ROLES = {"system": "object", "faithful": "boolean", "relevant": "boolean", "time": "object"}


class RunTables:
    """All rows, or those in `ids`. Its frames are shared, so copy one before changing it."""

    def __init__(self, folder: RunFolder, ids: Collection[str] | None = None) -> None:
        self.folder = folder
        self.ids = ids
        self._wide: dict[tuple[str, str, int, str], pd.DataFrame] = {}

    @cached_property
    def info(self) -> RunInfo:
        return self.folder.info()

    @cached_property
    def scores(self) -> pd.DataFrame:
        """scores.csv: one line for each cell."""
        scores = self.folder.scores()
        return scores if self.ids is None else scores[scores["id"].isin(self.ids)]

    @property
    def rows(self) -> pd.DataFrame:
        """By id, in row order: system, faithful, relevant, time and the scalar extra columns."""
        return self._rows_and_clusters[0]

    @property
    def clusters(self) -> pd.Series[int]:
        """By id, a number shared by the answers to one question. A row without one stands alone."""
        return self._rows_and_clusters[1]

    def groups(self, column: str) -> pd.Series[str]:
        """By id, a column's values as group names. Rows without a value form the group "(none)"."""
        filled = self.rows.dropna(axis="columns", how="all")
        if column not in filled:
            raise unknown("column", column, filled.columns)
        return filled[column].astype(object).map(str, na_action="ignore").fillna("(none)")

    def title(self, tool: str) -> str:
        """A tool's name in prose."""
        return self.info.tools[tool].title

    def views(self, metric: Metric) -> list[View]:
        """The views that the run holds for a metric, in the ladder's order."""
        held = set(self.scores["view"][self.scores["metric"] == metric].unique())
        return [view for view in View if view in held]

    def cells(self, metric: Metric, view: View, repeat: int = 0) -> pd.DataFrame:
        """The lines of `scores` for one metric, view and repeat."""
        scores = self.scores
        return scores[
            (scores["metric"] == metric) & (scores["view"] == view) & (scores["repeat"] == repeat)
        ]

    def wide(
        self,
        metric: Metric,
        view: View,
        repeat: int = 0,
        *,
        field: Literal["score", "status"] = "score",
    ) -> pd.DataFrame:
        """Every id in row order, with a column for each tool that has such cells.

        `reference` is among the columns; `info.compared_tools` names the others.
        """
        key = (metric, view, repeat, field)
        if key not in self._wide:
            cells = self.cells(metric, view, repeat)
            table = cells.pivot(index="id", columns="tool", values=field)
            tools = [tool for tool in self.info.tools if tool in table]
            self._wide[key] = table.reindex(index=self.rows.index, columns=tools)
        return self._wide[key]

    @cached_property
    def _rows_and_clusters(self) -> tuple[pd.DataFrame, pd.Series[int]]:
        ids, roles, extras, clusters = [], [], [], []
        numbers: dict[str | int, int] = {}
        for position, row in enumerate(self.folder.rows()):
            if self.ids is not None and row.id not in self.ids:
                continue
            ids.append(row.id)
            roles.append((row.system, row.faithful, row.relevant, row.time))
            extras.append(
                {
                    name: value
                    for name, value in row.extra.items()
                    if name not in _ROLES and not isinstance(value, list | dict)
                }
            )
            clusters.append(numbers.setdefault(row.question or position, len(numbers)))
        index = pd.Index(ids, name="id", dtype="str")
        rows = pd.DataFrame(roles, index, list(_ROLES)).astype(_ROLES)
        # As objects, whole numbers stay whole beside missing values.
        rows = rows.join(pd.DataFrame(extras, index, dtype=object))
        return rows, pd.Series(clusters, index, dtype="int64", name="cluster")
