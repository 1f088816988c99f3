"""The rows that a summary covers: a whole run, or one group of it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from samejudge.analysis.attribution import Attribution, attribute_pairs
from samejudge.analysis.stats.results import Indices
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import DECIMALS, Metric, View
from samejudge.core.thresholds import Thresholds, threshold_for

MAX_GROUPS = 24
"""Beyond this many, the smallest groups are pooled."""


class Scope:
    def __init__(
        self, tables: RunTables, thresholds: Thresholds, part: tuple[Scope, Indices] | None = None
    ) -> None:
        self.tables, self.info = tables, tables.info
        self._thresholds = thresholds
        self._whole, self._positions = part or (self, np.arange(len(tables.rows)))
        self.rows = tables.rows.iloc[self._positions]
        self.clusters = self.rows["cluster"]

    def scores(
        self, metric: Metric, view: View, repeat: int = 0, tools: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """A column for each of `tools`, by default those that are compared."""
        wide = self.tables.wide(metric, view, repeat)
        if (metric, view) == (Metric.FAITHFULNESS, View.RESCORED):
            # An imported score that already follows the predicate has nothing to rescore.
            native = self.tables.wide(metric, View.NATIVE, repeat)
            same = [
                t for t, tool in self.info.tools.items() if tool.predicate == self.info.predicate
            ]
            wide = wide.join(native[[t for t in same if t in native and t not in wide]])
        columns = list(tools or self.tools(metric))
        return wide.iloc[self._positions].reindex(columns=columns).astype(float).round(DECIMALS)

    def tools(self, metric: Metric) -> list[str]:
        """The compared tools that were asked for a metric."""
        asked = self.tables.wide(metric, View.NATIVE)
        compared = self.info.compared_tools
        return [tool for tool in compared if tool in asked] or compared

    def thresholds(self, metric: Metric) -> dict[str, float]:
        return {tool: threshold_for(self._thresholds, tool, metric) for tool in self.info.tools}

    def labels(self, metric: Metric) -> pd.Series[bool] | None:
        column = {Metric.FAITHFULNESS: "faithful", Metric.ANSWER_RELEVANCY: "relevant"}.get(metric)
        return self.rows[column] if column and self.rows[column].notna().any() else None

    @cached_property
    def systems(self) -> pd.Series[str]:
        if self._whole is not self:
            return self._whole.systems.iloc[self._positions]
        names = self.rows["system"]
        return _numbered(names, "system") if self.info.no_text else names

    @cached_property
    def attributions(self) -> dict[frozenset[str], Attribution]:
        """By pair of tools, over the whole run."""
        if self._whole is not self:
            return self._whole.attributions
        return {frozenset((a.first, a.second)): a for a in attribute_pairs(self.tables.scores)}

    def split(self, column: str) -> dict[str, Scope]:
        """A scope for each value of a column, in order of first appearance."""
        names = self.tables.groups(column)
        if self.info.no_text:
            names = _numbered(names, "system" if column == "system" else "group")
        sizes = names.value_counts(sort=False).sort_values(ascending=False, kind="stable")
        if len(sizes) > MAX_GROUPS:
            pooled = sizes.index[MAX_GROUPS - 1 :]
            names = names.mask(names.isin(pooled), f"({len(pooled):,} smaller groups)")
        return {
            name: Scope(self.tables, self._thresholds, (self, np.flatnonzero(names == name)))
            for name in names.unique()
        }


def _numbered(names: pd.Series[str], noun: str) -> pd.Series[str]:
    return names.map({name: f"{noun} {n}" for n, name in enumerate(names.dropna().unique(), 1)})
