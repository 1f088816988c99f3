"""Openlayer's tests.json, evaluated on a run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, Field, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from samejudge.analysis.gate.checks import OPERATORS, Check, Sample, Unevaluable
from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError
from samejudge.core.scores import Metric

_METRICS = {to_camel(metric): metric for metric in Metric}
_CENTURY = 100 * 365 * 86400


class Threshold(BaseModel, alias_generator=to_camel):
    insight_name: str = "metrics"
    insight_parameters: Any = None
    measurement: str | None = None
    operator: str | None = None
    value: Any = None


class OpenlayerTest(BaseModel, alias_generator=to_camel):
    name: str
    subtype: str
    thresholds: list[Threshold] = []
    mode: Literal["development", "monitoring"] = "development"
    subpopulation_filters: Any = None
    evaluation_window: float | None = Field(None, ge=0, le=_CENTURY)
    """In seconds, as is the delay."""
    delay_window: float | None = Field(None, ge=0, le=_CENTURY)

    @property
    def title(self) -> str:
        """Templates give a development test and its monitoring twin one name."""
        return self.name if self.mode == "development" else f"{self.name} (monitoring)"


def read_tests(path: Path) -> list[OpenlayerTest]:
    try:
        return TypeAdapter(list[OpenlayerTest]).validate_json(path.read_text("utf-8-sig"))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ""
        if problem["loc"]:
            number, *fields = problem["loc"]
            where = ", ".join(["", f"test {int(number) + 1}", *map(str, fields)])
        raise InputError(f"{path}{where}: {problem['msg']}.") from None
    except (OSError, UnicodeError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None


@dataclass(frozen=True)
class Tester:
    tables: RunTables
    sample: Callable[[Metric], Sample]
    now: datetime | None
    """When monitoring tests are run. None stands for the time of the newest row."""
    all_windows: bool

    def checks(self, test: OpenlayerTest) -> Iterator[Check]:
        """A check for each threshold and window. Raises Unevaluable if the test cannot be run."""
        for metric, comparison, limit in list(_limits(test)):
            for suffix, span, sample in self._windows(test, self.sample(metric)):
                check = sample.mean(test.title + suffix, comparison, limit)
                yield replace(check, basis=check.basis + span)

    def _windows(self, test: OpenlayerTest, sample: Sample) -> Iterator[tuple[str, str, Sample]]:
        """Each window's addition to the name and to the basis, and its rows."""
        if test.mode == "development":
            yield "", "", sample
            return
        if not test.evaluation_window or test.evaluation_window < 1:
            raise Unevaluable("A monitoring test needs an evaluationWindow of a second or more.")
        times = self._times
        untimed = int(times.isna().sum())
        if untimed == len(times) or untimed / len(times) > sample.max_unscored:
            raise Unevaluable(
                f"{untimed:,} of {len(times):,} rows have no time. "
                "Give the data a time column, or use --mode development."
            )
        width = timedelta(seconds=test.evaluation_window)
        last = (self.now or times.max()) - timedelta(seconds=test.delay_window or 0)
        ages = (last - times.dropna()) // width
        rows = sample.cells.loc[ages.index].groupby(ages.to_numpy())
        # The latest window always counts, so that silence in it cannot pass.
        wanted = {0, *ages[ages > 0]} if self.all_windows else {0}
        for age in sorted(wanted, reverse=True):
            start, end = (f"{last - n * width:%Y-%m-%d %H:%M:%S}" for n in (age + 1, age))
            cells = rows.get_group(age) if age in rows.indices else sample.cells[:0]
            span = f" Window: after {start}, up to {end} UTC."
            span += f" Rows without a time: {untimed:,}." if untimed else ""
            yield f" up to {end}" if self.all_windows else "", span, replace(sample, cells=cells)

    @cached_property
    def _times(self) -> pd.Series[pd.Timestamp]:
        # Read whole, pandas would lend one row's offset to the next that has none.
        return pd.to_datetime(self.tables.rows["time"].map(in_utc, na_action="ignore"), utc=True)


def in_utc(time: str | datetime) -> datetime:
    """An ISO 8601 time, taken as UTC if it names no zone."""
    moment = datetime.fromisoformat(time) if isinstance(time, str) else time
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _limits(test: OpenlayerTest) -> Iterator[tuple[Metric, str, float]]:
    if test.subtype != "metricThreshold":
        raise Unevaluable(f"samejudge runs metricThreshold tests, not {test.subtype}.")
    if test.subpopulation_filters:
        raise Unevaluable("samejudge cannot apply subpopulationFilters.")
    if not test.thresholds:
        raise Unevaluable("The test has no thresholds.")
    for limit in test.thresholds:
        if limit.insight_name != "metrics" or limit.insight_parameters:
            raise Unevaluable("samejudge knows only the insight 'metrics', without parameters.")
        if limit.measurement not in _METRICS:
            raise Unevaluable(f"samejudge measures {', '.join(_METRICS)}; not {limit.measurement}.")
        if not limit.operator or limit.operator not in OPERATORS:
            raise Unevaluable(f"The operator {limit.operator!r} is none of {' '.join(OPERATORS)}.")
        if type(limit.value) not in (int, float) or not 0 <= limit.value <= 1:
            raise Unevaluable(f"The value {limit.value!r} is not a number from 0 to 1.")
        yield _METRICS[limit.measurement], limit.operator, limit.value
