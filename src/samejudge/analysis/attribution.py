"""How much of the gap between two tools each step of the ladder removes."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np
import pandas as pd

from samejudge.core.errors import InputError, unknown
from samejudge.core.scores import DECIMALS, REFERENCE, Metric, Reason, Status, View

_COLUMNS = ["id", "tool", "view", "score"]
_DEFAULTS: dict[str, str | int] = {
    "metric": "faithfulness",
    "repeat": 0,
    "status": "",
    "reason": "",
}


class Step(StrEnum):
    """The parts of a gap, in order. The first four each lead from one view to the next."""

    PREDICATE = "predicate"
    EVIDENCE = "evidence"
    CLAIMS = "claims"
    AGGREGATION = "aggregation"
    REMAINDER = "remainder"


@dataclass(frozen=True, kw_only=True)
class Attribution:
    first: str
    second: str
    rows: pd.DataFrame
    """By id, for rows that both tools scored in every view: the `native` gap, then a column for
    each Step. The steps add up to the native gap, and `remainder` is the aligned gap."""
    no_claims: pd.Series[float]
    """By id, the native gap of rows without claims; NaN where a tool gave no native score."""
    incomplete: int
    """The other rows left out, where some view has no score."""
    undefined: str | None
    """Why `rows` is empty, if it is."""

    @property
    def means(self) -> pd.Series[float]:
        """The mean native gap and the mean contribution of each step."""
        return self.rows.mean()


def attribute(scores: pd.DataFrame, first: str, second: str) -> Attribution:
    """Split the faithfulness gap abs(first - second) among the steps of the ladder.

    A step's contribution is the gap before it minus the gap after it. It can be negative, and it
    depends on the order of the steps. `scores` is laid out as scores.csv, of which repeat 0 is
    used; only id, tool, view and score are required.
    """
    cells = _faithfulness(scores)
    tools = list(cells["tool"].unique())
    for tool in (first, second):
        if tool not in tools:
            raise unknown("tool", tool, tools)
    cells = cells[cells["tool"].isin([first, second])]
    ids = pd.Index(cells["id"].unique(), name="id")
    gaps = (_ladder(cells, first, ids) - _ladder(cells, second, ids)).abs().round(DECIMALS)

    claimless = ids.isin(cells["id"][says_no_claims(cells["reason"])])
    complete = gaps.notna().all(axis="columns").to_numpy() & ~claimless
    kept = gaps[complete]
    rows = pd.DataFrame(-np.diff(kept, append=0), kept.index, [step.value for step in Step])
    rows.insert(0, View.NATIVE.value, kept[View.NATIVE])
    return Attribution(
        first=first,
        second=second,
        rows=rows + 0.0,  # turns -0.0 into 0.0
        no_claims=gaps[View.NATIVE][claimless],
        incomplete=int((~complete & ~claimless).sum()),
        undefined=None if complete.any() else _why_undefined(cells),
    )


def attribute_pairs(scores: pd.DataFrame) -> list[Attribution]:
    """The attribution for every pair of tools but the reference."""
    cells = _faithfulness(scores)
    tools = [tool for tool in cells["tool"].unique() if tool != REFERENCE]
    return [attribute(cells, *pair) for pair in combinations(tools, 2)]


def says_no_claims(reasons: pd.Series[str]) -> pd.Series[bool]:
    """Which cells found nothing in the answer to judge."""
    nothing = {Reason.NO_CLAIMS, Reason.NO_ANSWER}
    distinct = reasons.dropna().unique()
    return reasons.isin([text for text in distinct if nothing.intersection(Reason.within(text))])


def _faithfulness(scores: pd.DataFrame) -> pd.DataFrame:
    if missing := [column for column in _COLUMNS if column not in scores]:
        raise InputError(f"The scores have no column {missing[0]!r}.")
    scores = scores.assign(**{name: _DEFAULTS[name] for name in _DEFAULTS if name not in scores})
    wanted = (scores["metric"] == Metric.FAITHFULNESS) & (scores["repeat"] == 0)
    return scores.loc[wanted, [*_COLUMNS, "status", "reason"]]


def _ladder(cells: pd.DataFrame, tool: str, ids: pd.Index[str]) -> pd.DataFrame:
    try:
        table = cells[cells["tool"] == tool].pivot(index="id", columns="view", values="score")
    except ValueError:
        raise InputError(f"The scores hold two cells for one id and view of {tool}.") from None
    return table.reindex(index=ids, columns=[view.value for view in View]).astype(float)


def _why_undefined(cells: pd.DataFrame) -> str:
    ranged = cells["tool"][cells["status"] == Status.RANGE].unique()
    if len(ranged):
        return f"{' and '.join(ranged)} cannot express the predicate"
    if not (cells["view"] == View.ALIGNED).any():
        return "the scores were not aligned"
    return "no row was scored by both tools at every step"
