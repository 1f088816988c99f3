"""Frames and keywords, checked and turned into arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from samejudge.analysis.stats.results import Array, Indices
from samejudge.core.errors import InputError, unknown
from samejudge.core.scores import DECIMALS

type Column = pd.Series[Any] | Sequence[Any] | NDArray[Any]
"""One value for each row. A Series is matched on its index, anything else by position."""

type Thresholds = float | Mapping[str, float]
"""One threshold for all columns, or one for each."""


def read_scores(frame: pd.DataFrame) -> dict[str, Array]:
    """Each column as numbers, rounded so that equal fractions tie. Missing is NaN."""
    columns = {}
    for label, column in frame.items():
        if (name := str(label)) in columns:
            raise InputError(f"Two columns are named {name!r}.")
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        bad = column[column.notna().to_numpy() & ~np.isfinite(numbers)]
        if len(bad):
            raise InputError(
                f"Column {name!r}, row {bad.index[0]}: {str(bad.iloc[0])!r} is not a score. "
                "Pass only the columns that hold scores."
            )
        columns[name] = numbers.round(DECIMALS)
    if not columns:
        raise InputError("The table has no columns of scores.")
    return columns


def require(columns: Mapping[str, Array], *names: str) -> None:
    for name in names:
        if name not in columns:
            raise unknown("column", name, columns)


def read_thresholds(thresholds: Thresholds, columns: Mapping[str, Array]) -> dict[str, float]:
    if not isinstance(thresholds, Mapping):
        thresholds = dict.fromkeys(columns, thresholds)
    for name in columns:
        if not np.isfinite(thresholds.get(name, np.nan)):
            raise InputError(f"No threshold is given for {name!r}.")
    return {name: float(np.round(thresholds[name], DECIMALS)) for name in columns}


def read_column(values: Column, frame: pd.DataFrame, what: str) -> pd.Series[Any]:
    if isinstance(values, pd.Series) and not values.index.equals(frame.index):
        unrelated = len(values) and len(frame) and not frame.index.isin(values.index).any()
        if unrelated or not values.index.is_unique:
            raise InputError(f"The index of the {what} does not match that of the scores.")
        return values.reindex(frame.index)
    if isinstance(values, str) or len(values) != len(frame):
        raise InputError(f"Give the {what} as one value for each of the {len(frame)} rows.")
    return pd.Series(values)


def read_units(clusters: Column | None, frame: pd.DataFrame) -> Indices:
    """The resampling unit of each row. A row without a cluster is a unit of its own."""
    if clusters is None:
        return np.arange(len(frame))
    codes, _ = pd.factorize(read_column(clusters, frame, "clusters"))
    return pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0]


def read_labels(labels: Column, frame: pd.DataFrame) -> Array:
    """1 for a good answer, 0 for a bad one, NaN for no label."""
    column = read_column(labels, frame, "labels")
    for label in column.dropna().unique():
        if label not in (0, 1):
            raise InputError(f"A label is True (good), False (bad) or missing, not {label!r}.")
    return column.to_numpy(float, na_value=np.nan)


def verdicts(scores: Array, threshold: float) -> Array:
    """1 for a pass, 0 for a fail, NaN for no score."""
    return np.where(np.isnan(scores), np.nan, scores >= threshold)


def is_binary(scores: Array) -> bool:
    """Whether the scores are 0 and 1 and nothing else."""
    return set(np.unique(scores[~np.isnan(scores)])) == {0, 1}
