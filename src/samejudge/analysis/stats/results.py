"""What every statistic returns: a value with its interval, or the reason that there is none."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Array = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Indices = NDArray[np.intp]

_COLUMNS = ["subject", "statistic", "value", "low", "high", "n", "note"]


@dataclass(frozen=True)
class Result:
    """A result that pydantic can dump and load, and that shows as a table."""

    @property
    def subject(self) -> str:
        """What the result is about, such as a tool or a pair."""
        return ""

    def to_frame(self) -> pd.DataFrame:
        """One row for each figure. Where a number is missing, `note` says why."""
        frame = pd.DataFrame(list(_records(self, "", "")), columns=_COLUMNS)
        numbers = {"value": "Float64", "low": "Float64", "high": "Float64", "n": "Int64"}
        return frame.fillna({"note": ""}).astype(numbers)

    def _repr_html_(self) -> str:
        cells = self.to_frame().astype(object).map(_shown).set_index(["subject", "statistic"])
        return cells.to_html(classes="tex2jax_ignore mathjax_ignore")


@dataclass(frozen=True)
class Undefined(Result):
    reason: str

    def __str__(self) -> str:
        return f"undefined: {self.reason}"


@dataclass(frozen=True, kw_only=True)
class Interval:
    """A 95% interval."""

    low: float
    high: float
    method: Literal["bootstrap", "wilson"] = "bootstrap"
    rough: bool = False
    """Under 100 units, or under 10 rows of the rarer verdict: it may well be too narrow."""
    ignores_clusters: bool = False
    """It assumes independent rows, and here several answers share a question."""
    dropped: int = 0
    """Draws in which the statistic was undefined."""

    @property
    def caveat(self) -> str:
        if self.ignores_clusters:
            return "assumes independent rows"
        return "rough" if self.rough else ""


@dataclass(frozen=True, kw_only=True)
class Estimate(Result):
    value: float
    interval: Interval | Undefined
    n: int
    """The rows behind it."""
    note: str = ""

    @property
    def sign(self) -> int:
        """1 or -1 when the whole interval lies above or below zero, else 0."""
        if isinstance(self.interval, Undefined):
            return 0
        return (self.interval.low > 0) - (self.interval.high < 0)

    def __str__(self) -> str:
        if isinstance(self.interval, Undefined):
            return f"{self.value:.3f}"
        return f"{self.value:.3f} [{self.interval.low:.3f}, {self.interval.high:.3f}]"


type Value = Estimate | Undefined


@dataclass(frozen=True, kw_only=True)
class Pair(Result):
    """A result about two columns. Differences are `a` minus `b`."""

    a: str
    b: str

    @property
    def subject(self) -> str:
        return f"{self.a} and {self.b}"


@dataclass(frozen=True, kw_only=True)
class OfTool(Result):
    tool: str

    @property
    def subject(self) -> str:
        return self.tool


@dataclass(frozen=True, kw_only=True)
class Counts(Result):
    """Rows by which of two tools passed them."""

    both_pass: int
    only_a_passes: int
    only_b_passes: int
    both_fail: int

    @classmethod
    def of(cls, a: Mask, b: Mask, repeats: Indices) -> Self:
        """Count two tools' verdicts, each standing for `repeats` rows."""
        return cls(
            both_pass=int(repeats[a & b].sum()),
            only_a_passes=int(repeats[a & ~b].sum()),
            only_b_passes=int(repeats[~a & b].sum()),
            both_fail=int(repeats[~a & ~b].sum()),
        )

    @property
    def flips(self) -> int:
        return self.only_a_passes + self.only_b_passes

    @property
    def total(self) -> int:
        return self.both_pass + self.flips + self.both_fail

    @property
    def rarer(self) -> int:
        """The fewest rows that either tool gave either verdict."""
        return min(self.both_pass, self.both_fail) + min(self.only_a_passes, self.only_b_passes)


def _records(item: object, subject: str, name: str) -> Iterator[dict[str, object]]:
    place: dict[str, object] = {"subject": subject, "statistic": name}
    match item:
        case Undefined():
            yield place | {"note": str(item)}
        case Estimate(interval=interval):
            if isinstance(interval, Undefined):
                caveat = f"no interval: {interval.reason}"
            else:
                caveat = interval.caveat
                place |= {"low": interval.low, "high": interval.high}
            note = "; ".join(filter(None, (item.note, caveat)))
            yield place | {"value": item.value, "n": item.n, "note": note}
        case Result():
            subject = ": ".join(filter(None, (subject, item.subject)))
            for field in fields(item):
                if field.name not in {"a", "b", "tool"}:
                    yield from _records(getattr(item, field.name), subject, field.name)
        case dict():
            for key, value in item.items():
                yield from _records(value, ": ".join(filter(None, (subject, key))), name)
        case tuple():
            for part in item:
                yield from _records(part, subject, name)
        case bool() | str():
            yield place | {"note": str(item)}
        case int() | float():
            yield place | {"value": item}


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.3g}"
    return "" if cell is pd.NA else str(cell)
