"""A run folder as tables, each read once and only when asked for. Text is only streamed."""

from collections.abc import Collection, Iterator
from functools import cached_property
from hashlib import sha256
from itertools import groupby
from operator import attrgetter
from typing import Literal

import pandas as pd

from samejudge.core.errors import unknown
from samejudge.core.rows import Row
from samejudge.core.scores import JudgedClaims, Metric, View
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
        """scores.csv: one line for each cell, with its words as categories."""
        scores = self.folder.compact_scores()
        return scores if self.ids is None else scores[scores["id"].isin(self.ids)]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """By id, in row order: system, faithful, relevant, time and cluster."""
        numbers: dict[bytes | str, int] = {}
        lines = {}
        for row in self._read_rows():
            asked = sha256(row.question.encode()).digest() if row.question else row.id
            cluster = numbers.setdefault(asked, len(numbers))
            lines[row.id] = (row.system, row.faithful, row.relevant, row.time, cluster)
        # An index of pandas' own strings would be converted to objects for every lookup.
        index = pd.Index(list(lines), name="id", dtype=object)
        types = _ROLES | {"cluster": "int64"}
        return pd.DataFrame(list(lines.values()), index, list(types)).astype(types)

    @property
    def clusters(self) -> pd.Series[int]:
        """By id, a number shared by the answers to one question. A row without one stands alone."""
        return self.rows["cluster"]

    def groups(self, column: str) -> pd.Series[str]:
        """By id, a column's values as group names. Rows without a value form the group "(none)"."""
        filled: dict[str, str] = {}
        names = []
        for row in self._read_rows():
            filled |= (values := _group_names(row))
            names.append(values.get(column, "(none)"))
        if column not in filled:
            raise unknown("column", column, filled)
        return pd.Series(names, self.rows.index)

    def claims_by_row(
        self, ids: Collection[str] | None = None
    ) -> Iterator[tuple[int, list[JudgedClaims]]]:
        """The position and the claims of every row, or of each of `ids`, in row order."""
        ids = self.ids if ids is None else ids
        stored = groupby(self.folder.claims(ids), attrgetter("id"))
        upcoming = next(stored, None)
        for position, row_id in enumerate(self.rows.index):
            if upcoming and upcoming[0] == row_id:
                yield position, list(upcoming[1])
                upcoming = next(stored, None)
            elif ids is None or row_id in ids:
                yield position, []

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
            table = self.cells(metric, view, repeat).pivot(index="id", columns="tool", values=field)
            tools = [tool for tool in self.info.tools if tool in table]
            table = table.reindex(index=self.rows.index, columns=tools)
            self._wide[key] = table.set_axis(self.rows.index)
        return self._wide[key]

    def _read_rows(self) -> Iterator[Row]:
        return (row for row in self.folder.rows() if self.ids is None or row.id in self.ids)


def _group_names(row: Row) -> dict[str, str]:
    """The group that a row falls in under each column in which it has a single value."""
    values = row.extra | {role: getattr(row, role) for role in _ROLES}
    return {name: str(x) for name, x in values.items() if not isinstance(x, list | dict | None)}
