"""From the gate's options to its checks."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from os import PathLike
from pathlib import Path

from samejudge.analysis.gate.checks import Check, Outcome, Sample, Unevaluable
from samejudge.analysis.gate.openlayer import Tester, in_utc, read_tests
from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError, choose, unknown
from samejudge.core.scores import Metric, View

type Limits = str | Iterable[str] | Mapping[str, float]
"""Comma-separated `TOOL:METRIC=VALUE` items, or values by `TOOL:METRIC`."""

_MODES = ("development", "monitoring")


@dataclass(frozen=True, kw_only=True)
class Gate:
    """The options of `samejudge gate`."""

    min: Limits = ()
    min_row: Limits = ()
    max_failing: float = 0
    review: Limits = ()
    block: Limits = ()
    view: str = View.NATIVE
    max_unscored: float = 0.05
    tests: str | PathLike[str] | None = None
    tool: str = "ragas"
    mode: str | None = None
    skip: str | Iterable[str] = ()
    now: str | datetime | None = None
    all_windows: bool = False

    def checks(self, tables: RunTables) -> list[Check]:
        _fraction("--max-failing", self.max_failing)
        _fraction("--max-unscored", self.max_unscored)
        view = choose(View, self.view)
        if self.tests is None and (self.skip or self.mode or self.now or self.all_windows):
            raise InputError("--skip, --mode, --now and --all-windows need --tests.")
        if self.tests is None and not (self.min or self.min_row or self.review or self.block):
            raise InputError(
                "Give the gate a rule: --min, --min-row, --review, --block or --tests."
            )
        if self.max_failing and not self.min_row:
            raise InputError("--max-failing needs --min-row.")

        checks = [*self._limit_checks(tables, view), *self._test_checks(tables, view)]
        if all(check.outcome == Outcome.SKIPPED for check in checks):
            checks.append(Check("Something is tested", Outcome.ERROR, "No test is left to run."))
        if tables.info.status != "finished":
            why = f"Its status is '{tables.info.status}'. Repeat its command to finish it."
            checks.append(Check("The run is finished", Outcome.ERROR, why))
        return checks

    def _limit_checks(self, tables: RunTables, view: View) -> Iterator[Check]:
        options = {
            "min": self.min,
            "min-row": self.min_row,
            "review": self.review,
            "block": self.block,
        }
        for option, limits in options.items():
            for tool, metric, limit in _parse(f"--{option}", limits, list(tables.info.tools)):
                name = f"{option} {tool}:{metric}={limit:g}"
                try:
                    sample = Sample.of(tables, tool, metric, view, self.max_unscored)
                    if option == "min":
                        yield sample.mean(name, ">=", limit)
                    else:
                        allowed = self.max_failing if option == "min-row" else 0
                        otherwise = Outcome.REVIEW if option == "review" else Outcome.FAILED
                        yield sample.rows(name, limit, allowed, otherwise)
                except Unevaluable as why:
                    yield Check(name, Outcome.ERROR, str(why))

    def _test_checks(self, tables: RunTables, view: View) -> Iterator[Check]:
        if self.tests is None:
            return
        tests = read_tests(Path(self.tests))
        if self.mode not in (None, *_MODES):
            raise unknown("mode", str(self.mode), _MODES)
        skip = {self.skip} if isinstance(self.skip, str) else set(self.skip)
        names = dict.fromkeys(test.name for test in tests)
        if strays := skip - {*names, *(test.title for test in tests)}:
            raise unknown("test in --skip", min(strays), (repr(known)[1:-1] for known in names))
        try:
            now = in_utc(self.now) if self.now else None
        except ValueError, OverflowError:
            raise InputError(f"--now takes an ISO 8601 time, not {self.now!r}.") from None

        sample = partial(Sample.of, tables, self.tool, view=view, max_unscored=self.max_unscored)
        tester = Tester(tables, cache(sample), now, self.all_windows)
        for test in tests:
            if self.mode not in (None, test.mode):
                continue
            if skip & {test.name, test.title}:
                yield Check(test.title, Outcome.SKIPPED, "Skipped by name.")
                continue
            try:
                yield from tester.checks(test)
            except Unevaluable as why:
                yield Check(test.title, Outcome.ERROR, str(why))


def _parse(option: str, limits: Limits, tools: list[str]) -> Iterator[tuple[str, Metric, float]]:
    if isinstance(limits, Mapping):
        limits = [f"{scope}={value}" for scope, value in limits.items()]
    texts = [limits] if isinstance(limits, str) else limits
    for item in (part for text in texts for part in text.split(",")):
        scope, _, value = item.rpartition("=")
        tool, _, metric = (part.strip() for part in scope.rpartition(":"))
        if not tool:
            raise InputError(
                f"{option} takes TOOL:METRIC=VALUE, such as ragas:faithfulness=0.9, not {item!r}."
            )
        if tool not in tools:
            raise unknown(f"tool in {option}", tool, tools)
        yield tool, choose(Metric, metric), _fraction(option, value)


def _fraction(option: str, value: str | float) -> float:
    with suppress(ValueError):
        if 0 <= (number := float(value)) <= 1:
            return number
    raise InputError(f"{option} takes a number from 0 to 1, not {value!r}.")
