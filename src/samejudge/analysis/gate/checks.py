"""One tool's scores held against one limit."""

import operator
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from samejudge.analysis.tables import RunTables
from samejudge.core.scores import DECIMALS, Metric, Reason, Status, View

OPERATORS: Mapping[str, Callable[[float, float], bool]] = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "is": operator.eq,
    "!=": operator.ne,
}

_LAST_VIEW = {
    Metric.FAITHFULNESS: View.ALIGNED,
    Metric.ANSWER_RELEVANCY: View.RESCORED,
    Metric.CONTEXT_RELEVANCY: View.NATIVE,
}
# A refusal has nothing to score. Any other row without a score is a gap in the evidence.
_EXCUSED = (Reason.NO_CLAIMS, Reason.DECLINED)
_SCORED = (Status.OK, Status.FLAGGED, Status.RANGE)


class Outcome(StrEnum):
    PASSED = "pass"
    REVIEW = "review"
    """Rows need a look, which does not fail the gate."""
    FAILED = "fail"
    ERROR = "error"
    """It could not be evaluated, which fails the gate."""
    SKIPPED = "skip"


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Outcome
    detail: str
    value: float | None = None
    """The mean, or the share of rows below the limit. For ranges, at their lower ends."""
    below: Mapping[str, float] = field(default_factory=dict)
    """By id, lowest first, the scores below a limit on rows."""
    basis: str = ""
    """The scores that it read, and the rows that it left out."""


class Unevaluable(Exception):
    """Why a check has no result."""


@dataclass(frozen=True)
class Sample:
    """One tool's cells for a metric and view."""

    title: str
    cells: pd.DataFrame
    """By id: `low` and `high`, which are equal but for a range, and `state`, which is the status,
    the reason for a skip, or "missing"."""
    max_unscored: float

    @classmethod
    def of(
        cls, tables: RunTables, tool: str, metric: Metric, view: View, max_unscored: float
    ) -> Self:
        """A metric with a shorter ladder gives its last view in place of a later one."""
        view = min(view, _LAST_VIEW[metric], key=list(View).index)
        title = f"{tool} {metric}, {view}"
        cells = tables.cells(metric, view)
        words = dict.fromkeys(("id", "status", "reason"), "str")
        cells = cells[cells["tool"] == tool].astype(words).set_index("id")
        if cells.empty:
            raise Unevaluable(f"The run has no scores for {title}.")
        skipped = cells["reason"][cells["status"] == Status.SKIPPED]
        heads = {text: next(iter(Reason.within(text)), Status.SKIPPED) for text in skipped.unique()}
        table = pd.DataFrame(
            {
                "low": cells["score"].fillna(cells["low"]),
                "high": cells["score"].fillna(cells["high"]),
                "state": cells["status"].mask(
                    cells["status"] == Status.SKIPPED, skipped.map(heads)
                ),
            }
        )
        return cls(
            title, table.reindex(tables.rows.index).fillna({"state": "missing"}), max_unscored
        )

    def mean(self, name: str, comparison: str, limit: float) -> Check:
        """Ranges decide only when every mean that they allow gives the same result."""
        if self._scored.empty:
            return self._vetted(Check(name, Outcome.ERROR, "No row has a score."))
        # Scores are stored rounded, so a mean is exact to fewer places than they are.
        low, high, limit = (
            round(float(value), DECIMALS - 2)
            for value in (self._scored["low"].mean(), self._scored["high"].mean(), limit)
        )
        means = (low, high, min(max(limit, low), high))
        results = {OPERATORS[comparison](mean, limit) for mean in means}
        shown = " to ".join(dict.fromkeys(apart(mean, limit) for mean in (low, high)))
        detail = f"Mean {shown}, needs {comparison} {limit:g}."
        outcome = Outcome.PASSED if all(results) else Outcome.FAILED
        if len(results) > 1:
            outcome, detail = Outcome.ERROR, f"The tool cannot express the predicate. {detail}"
        return self._vetted(Check(name, outcome, detail, low))

    def rows(self, name: str, limit: float, allowed: float, otherwise: Outcome) -> Check:
        """A range counts as below the limit unless all of it reaches the limit."""
        if self._scored.empty:
            return self._vetted(Check(name, Outcome.ERROR, "No row has a score."))
        limit = round(limit, DECIMALS)
        below = self._scored[self._scored["low"] < limit].sort_values("low", kind="stable")
        share = len(below) / len(self._scored)
        detail = f"{_rows(len(below))} below {limit:g}"
        if allowed:
            detail += f" ({_percent(share, allowed)})"
        if undecided := int((below["high"] >= limit).sum()):
            detail += f", counting {undecided:,} with a range that spans it"
        outcome = Outcome.PASSED if share <= allowed else otherwise
        scores = dict(zip(below.index, below["low"], strict=True))
        return self._vetted(Check(name, outcome, f"{detail}.", share, scores))

    @cached_property
    def _scored(self) -> pd.DataFrame:
        return self.cells[self.cells["low"].notna()]

    def _vetted(self, check: Check) -> Check:
        """Account for every row, and void a check that rests on too few of them."""
        states, scored = Counter(self.cells["state"]), len(self._scored)
        left_out = [f"{n:,} {state}" for state, n in states.items() if state not in _SCORED]
        flagged = f", {states[Status.FLAGGED]:,} flagged" if states[Status.FLAGGED] else ""
        basis = f"{self.title}: {_rows(scored)} scored{flagged}"
        basis += f"; left out: {', '.join(left_out)}." if left_out else "."
        check = replace(check, basis=basis)

        due = len(self.cells) - sum(states[reason] for reason in _EXCUSED)
        if states[Status.PENDING]:
            problem = "Some cells still wait for the judge."
        elif scored and (share := (due - scored) / due) > self.max_unscored:
            problem = f"Too many cells have no score: {_percent(share, self.max_unscored)}"
            problem += " by --max-unscored."
        else:
            return check
        return replace(check, outcome=Outcome.ERROR, detail=f"{problem} {check.detail}")


def _percent(share: float, allowed: float) -> str:
    return f"{apart(100 * share, round(100 * allowed, 6), 1)}%, with {100 * allowed:g}% allowed"


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"


def apart(value: float, limit: float, places: int = 3) -> str:
    """A value with enough decimals to show which side of the limit it is on."""
    side = np.sign(value - limit)
    while places < DECIMALS and np.sign(round(value, places) - limit) != side:
        places += 1
    return f"{value:.{places}f}"
