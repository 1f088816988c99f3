"""How much of the gap between two tools each step of the ladder removes."""

from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations

import numpy as np
import pandas as pd

from samejudge.core.errors import InputError, unknown
from samejudge.core.scores import DECIMALS, REFERENCE, Metric, Reason, Status, View

_COLUMNS = ("id", "tool", "metric", "view", "repeat", "score", "status", "reason")

NO_COMPLETE_ROW = "no row was scored by both tools at every step"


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
    undefined: str | None
    """Why `rows` is empty, if it is."""

    @property
    def means(self) -> pd.Series[float]:
        """The mean native gap and the mean contribution of each step."""
        return self.rows.mean()


@dataclass(frozen=True, kw_only=True)
class _Rungs:
    """One tool's faithfulness cells."""

    tool: str
    scores: pd.DataFrame
    """By id, a column for each View."""
    claimless: set[str]
    aligned: bool
    ranged: bool


def attribute(scores: pd.DataFrame, first: str, second: str) -> Attribution:
    """Split the faithfulness gap abs(first - second) among the steps of the ladder.

    A step's contribution is the gap before it minus the gap after it. It can be negative, and it
    depends on the order of the steps. `scores` is laid out as scores.csv, of which repeat 0 is
    used.
    """
    if missing := [column for column in _COLUMNS if column not in scores]:
        raise InputError(f"The scores have no column {missing[0]!r}.")
    tools = _rungs(scores)
    for tool in (first, second):
        if tool not in tools:
            raise unknown("tool", tool, tools)
    return _attribute(tools[first], tools[second])


def attribute_pairs(scores: pd.DataFrame) -> list[Attribution]:
    """The attribution for every pair of tools but the reference."""
    compared = (rungs for tool, rungs in _rungs(scores).items() if tool != REFERENCE)
    return [_attribute(*pair) for pair in combinations(compared, 2)]


def says_no_claims(reasons: pd.Series[str]) -> pd.Series[bool]:
    """Which cells found nothing in the answer to judge."""
    nothing = {Reason.NO_CLAIMS, Reason.NO_ANSWER}
    distinct = reasons.dropna().unique()
    return reasons.isin([text for text in distinct if nothing.intersection(Reason.within(text))])


def _rungs(scores: pd.DataFrame) -> dict[str, _Rungs]:
    wanted = (scores["metric"] == Metric.FAITHFULNESS) & (scores["repeat"] == 0)
    ids = pd.Index(scores["id"][wanted].unique().tolist(), name="id")

    def of(tool: str) -> _Rungs:
        cells = scores[wanted & (scores["tool"] == tool)]
        try:
            table = cells.pivot(index="id", columns="view", values="score")
        except ValueError:
            raise InputError(f"The scores hold two cells for one id and view of {tool}.") from None
        return _Rungs(
            tool=tool,
            scores=table.reindex(index=ids, columns=[view.value for view in View]).astype(float),
            claimless=set(cells["id"][says_no_claims(cells["reason"])]),
            aligned=View.ALIGNED in table,
            ranged=bool((cells["status"] == Status.RANGE).any()),
        )

    return {tool: of(tool) for tool in scores["tool"][wanted].unique()}


def _attribute(first: _Rungs, second: _Rungs) -> Attribution:
    gaps = (first.scores - second.scores).abs().round(DECIMALS)
    claimless = gaps.index.isin(first.claimless | second.claimless)
    kept = gaps[~claimless].dropna()
    rows = pd.DataFrame(-np.diff(kept, append=0), kept.index, [step.value for step in Step])
    rows.insert(0, View.NATIVE.value, kept[View.NATIVE])
    return Attribution(
        first=first.tool,
        second=second.tool,
        rows=rows + 0.0,  # turns -0.0 into 0.0
        no_claims=gaps[View.NATIVE][claimless],
        undefined=_why_undefined(first, second) if kept.empty else None,
    )


def _why_undefined(*pair: _Rungs) -> str:
    if ranged := [rungs.tool for rungs in pair if rungs.ranged]:
        return f"{' and '.join(ranged)} cannot express the predicate"
    if not any(rungs.aligned for rungs in pair):
        return "the scores were not aligned"
    return NO_COMPLETE_ROW
