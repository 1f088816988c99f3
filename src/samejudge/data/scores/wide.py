"""Tables with a column for each score. Ragas's results are one."""

import re
from collections.abc import Mapping
from pathlib import PurePath

from samejudge.core.errors import InputError, choose
from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Metric
from samejudge.data.columns import Column, fold, has_all, written_by_deepeval
from samejudge.data.records import Record, Table
from samejudge.data.scores.numbers import read_score
from samejudge.data.scores.source import (
    KNOWN_TOOLS,
    Results,
    Series,
    ToolFacts,
    slug,
    split_metric,
    tool_facts,
)
from samejudge.data.values import as_text, listed

_TOOL = re.compile(r"ragas|deep[\s_-]?eval|llama[\s_-]?index", re.IGNORECASE)
_NO_ERROR = {"", "-", "false", "no", "0", "0.0", "0,0", "none", "null", "nan", "na", "n/a"}


def column_of(item: str) -> str:
    """The column in an item of `--scores`: `NAME`, `TOOL=NAME` or `TOOL:METRIC=NAME`."""
    return item.split("=", 1)[-1].strip()


class WideTable:
    def __init__(self, table: Table, named: Mapping[str, Column]) -> None:
        """`named` holds the items of `--scores` that this table has a column for."""
        self.table = table
        self._scores: dict[Series, Column] = {}
        for item, column in (named or self._recognised()).items():
            series = self._series(item)
            if self._scores.setdefault(series, column) != column:
                raise InputError(
                    f"{table.name}: {listed([str(self._scores[series]), str(column)])} would both "
                    f"be {series.tool}'s {series.metric}. Name them with --scores TOOL=NAME."
                )
        self._errors = {series: self._error_columns(series) for series in self._scores}
        self.columns = [column.name for column in self._scores.values() if not column.path]
        self.columns += [name for names in self._errors.values() for name in names]
        readings = [f"{c} as {s.tool}:{s.metric}" for s, c in self._scores.items()]
        self.notes = [f"From {table.name}, read {listed(readings, 30)}."]

    def read(self, row: Row, record: Record, where: str) -> Results:
        cells = []
        for series, column in self._scores.items():
            # Some scripts store a failure as 0 beside its message.
            stated = (as_text(record.get(name)).strip() for name in self._errors[series])
            error = next((text for text in stated if text.casefold() not in _NO_ERROR), None)
            value = None if error else column.of(record)
            score = read_score(value, f"{where}, {listed([str(column)])}")
            cells.append(series.failed(error) if score is None else series.scored(score))
        return cells, ()

    def tools(self) -> dict[str, ToolFacts]:
        return {series.tool: tool_facts(series.tool) for series in self._scores}

    def _recognised(self) -> dict[str, Column]:
        """The columns named for a metric, alone or with one of the three tools."""
        parts = {name: split_metric(name) for name in self.table.columns}
        names = [
            name
            for name, (metric, rest) in parts.items()
            if metric and "=" not in name and fold(slug(rest)) in ("", *KNOWN_TOOLS)
        ]
        if not names:
            raise InputError(
                f"{self.table.name} has no scores that samejudge recognises. Its columns are: "
                f"{listed(self.table.columns, 30)}. Name those that hold scores with --scores a,b."
            )
        return {name: Column(name) for name in names}

    def _series(self, item: str) -> Series:
        metric, rest = split_metric(column_of(item))
        scope = item.partition("=")[0] if "=" in item else ""
        stated, _, stated_metric = scope.partition(":")
        if stated_metric.strip():
            metric = choose(Metric, stated_metric.strip())
        if stated.strip():
            tool = "@".join(filter(None, map(slug, stated.split("@", 1))))
        elif known := _TOOL.search(rest):
            variant = slug(re.sub(r"(?i)scores?\b", "", rest.replace(known[0], " ")))
            tool = "@".join(filter(None, (fold(known[0]), variant)))
        else:
            tool = slug(rest)
        if tool == REFERENCE:  # the name of samejudge's own prompts
            tool += "-scores"
        return Series(tool or self._writer(), metric or Metric.FAITHFULNESS)

    def _writer(self) -> str:
        """The tool that the other columns or the file's name point to, or else that name."""
        names, stem = self.table.columns, PurePath(self.table.name).stem
        if len(named := {fold(tool) for tool in _TOOL.findall(stem)}) == 1:
            return named.pop()
        if written_by_deepeval(names):
            return "deepeval"
        if has_all(names, "user_input") or has_all(names, "question", "answer"):
            return "ragas"
        return slug(stem) or "scores"

    def _error_columns(self, series: Series) -> list[str]:
        owners = [str(self._scores[series]), series.tool]
        if len({each.tool for each in self._scores}) == 1:
            owners.append("")
        wanted = {fold(f"{owner}error") for owner in owners}
        return [name for name in self.table.columns if fold(name) in wanted]
