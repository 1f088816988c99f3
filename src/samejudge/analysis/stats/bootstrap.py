"""The paired percentile bootstrap, as a matrix of counts.

A statistic here is a function of weights: one row for each distinct pattern of scores, one column
for each draw. No data is copied for a draw, and all draws of a chunk are computed at once.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped, unused-ignore]

from samejudge.analysis.stats.results import (
    Array,
    Estimate,
    Indices,
    Interval,
    Mask,
    Undefined,
    Value,
)
from samejudge.core.errors import InputError
from samejudge.core.scores import DECIMALS

type Replicates = dict[str, Array]
"""By name, a statistic on the data as observed and then in each draw. NaN where undefined."""

type Statistic = Callable[[Array], Replicates]

DRAWS = 1000
MIN_UNITS = 30
"""Below this many units a bootstrap interval covers far less often than it claims."""
ROUGH_UNITS = 100
ROUGH_RARER = 10
MAX_DROPPED = 0.05
CHUNK_CELLS = 3 * 2**17
"""The weights held at once: 3 MB, which stays in the processor's cache."""
CHUNK_DRAWS = 16
"""A chunk holds a multiple of this many draws, to fill the processor's vector registers."""

NO_ROWS = "no usable rows"
NO_DRAWS = "no draws were made"
SAME_VALUE = "every draw gave the same value"
TOO_FEW = f"fewer than {MIN_UNITS} independent rows or questions"

_THREADS = ThreadpoolController()
_Z = NormalDist().inv_cdf(0.975)


def together(*statistics: Statistic) -> Statistic:
    return lambda weights: {
        name: values for statistic in statistics for name, values in statistic(weights).items()
    }


def once_per_chunk[T](work: Callable[[Array], T]) -> Callable[[Array], T]:
    """Work that several statistics need, done for the first of them to ask."""
    last: tuple[Array, T] | None = None

    def remembered(weights: Array) -> T:
        nonlocal last
        if last is None or last[0] is not weights:
            last = weights, work(weights)
        return last[1]

    return remembered


class Sample[K]:
    """Columns of numbers with identical rows merged, ready to resample by unit.

    The draws depend only on the seed and the units, so separate analyses of the same rows share
    them. Units with any row in `apart` are resampled apart from the others.
    """

    def __init__(
        self,
        columns: Mapping[K, Array],
        units: Indices,
        draws: int,
        seed: int,
        apart: Mask | None = None,
    ) -> None:
        if draws < 0 or seed < 0:
            raise InputError("The number of draws and the seed cannot be negative.")
        self.draws, self.seed = draws, seed
        distinct, self._unit = np.unique(units, return_inverse=True)
        self.units = len(distinct)
        self.clustered = self.units < len(units)
        self._strata = [self.units]
        if apart is not None:
            first = np.isin(distinct, units[apart])
            self._unit = np.argsort(np.argsort(~first, kind="stable"))[self._unit]
            self._strata = [int(first.sum()), int((~first).sum())]

        # Rows are compared as bytes, so that missing equals missing.
        table = np.column_stack([*columns.values()])
        rows = np.ascontiguousarray(table).view(f"V{table.itemsize * len(columns)}").ravel()
        _, kept, self._pattern, self.repeats = np.unique(
            rows, return_index=True, return_inverse=True, return_counts=True
        )
        self.columns = {name: column[kept] for name, column in columns.items()}
        self._rows_of_units = csr_array(
            (np.ones(len(units), np.int32), (self._pattern, self._unit)),
            shape=(len(kept), self.units),
        )

    def replicate[N](self, statistics: Mapping[N, Statistic]) -> dict[N, Replicates]:
        """Every statistic on the same draws."""
        # The products are small: more threads would spend their time waiting for each other.
        with _THREADS.limit(limits=1), np.errstate(divide="ignore", invalid="ignore"):
            chunks = [
                {key: statistic(weights) for key, statistic in statistics.items()}
                for weights in self._weights()
            ]
        return {
            key: {name: np.concatenate([chunk[key][name] for chunk in chunks]) for name in named}
            for key, named in chunks[0].items()
        }

    def basis(self, used: Mask, rarer: int = ROUGH_RARER) -> Basis:
        """What a statistic of the `used` patterns rests on."""
        units = int(np.count_nonzero(np.bincount(self._unit[used[self._pattern]])))
        return Basis(int(self.repeats[used].sum()), units, rarer)

    def count(self, patterns: Mask) -> int:
        return int(self.repeats[patterns].sum())

    def _weights(self) -> Iterator[Array]:
        yield self.repeats[:, None].astype(float)
        if self.units < MIN_UNITS:
            return
        # Once it has freed a block this large, glibc keeps a chunk's memory for the next chunk
        # instead of returning it to the system, which saves a third of the time.
        np.empty(30_000_000, np.uint8)
        generators = np.random.default_rng(self.seed).spawn(len(self._strata))
        step = CHUNK_DRAWS * max(1, CHUNK_CELLS // CHUNK_DRAWS // max(self._rows_of_units.shape))
        for done in range(0, self.draws, step):
            size = min(step, self.draws - done)
            counts = [_counts(*each, size) for each in zip(generators, self._strata, strict=True)]
            yield (self._rows_of_units @ np.hstack(counts).T).astype(float)


def _counts(generator: np.random.Generator, units: int, draws: int) -> NDArray[np.int32]:
    """How often each unit comes up in each draw."""
    picks = generator.integers(max(units, 1), size=(draws, units))
    return np.array([np.bincount(draw, minlength=units) for draw in picks], np.int32)


@dataclass(frozen=True)
class Basis:
    """The rows behind a statistic, which decide what interval it may have."""

    n: int
    units: int
    rarer: int = ROUGH_RARER
    """The rows of the rarer verdict or class."""

    def estimate(
        self,
        replicates: Array,
        undefined: str = NO_ROWS,
        *,
        note: str = "",
        quantile: Literal["linear", "inverted_cdf"] = "linear",
    ) -> Value:
        """The observed value with its percentile interval, or the reason given as `undefined`."""
        # Rounding keeps the order of summation out of the result; adding 0 turns -0 into 0.
        value, draws = np.split(replicates.round(DECIMALS) + 0.0, [1])
        if not self.n or not np.isfinite(value[0]):
            return Undefined(undefined if self.n else NO_ROWS)
        kept = draws[np.isfinite(draws)]
        dropped = len(draws) - len(kept)
        interval: Interval | Undefined
        if self.units < MIN_UNITS:
            interval = Undefined(TOO_FEW)
        elif not len(draws):
            interval = Undefined(NO_DRAWS)
        elif dropped > MAX_DROPPED * len(draws):
            interval = Undefined(f"undefined in {dropped} of {len(draws)} draws")
        elif kept.min() == kept.max():
            interval = Undefined(SAME_VALUE)
        else:
            low, high = np.quantile(kept, [0.025, 0.975], method=quantile).tolist()
            rough = self.units < ROUGH_UNITS or self.rarer < ROUGH_RARER
            interval = Interval(low=low, high=high, rough=rough, dropped=dropped)
        return Estimate(value=float(value[0]), interval=interval, n=self.n, note=note)

    def share(self, count: int) -> Value:
        return wilson(count, self.n, clustered=self.units < self.n)


def wilson(count: int, n: int, *, clustered: bool = False) -> Value:
    """The share `count / n` with its Wilson (1927) interval, without continuity correction."""
    if not 0 <= count <= n:
        raise InputError(f"A share cannot be {count} of {n}.")
    if not n:
        return Undefined(NO_ROWS)
    centre = (count + _Z**2 / 2) / (n + _Z**2)
    half = _Z * sqrt(count * (n - count) / n + _Z**2 / 4) / (n + _Z**2)
    interval = Interval(
        low=float(centre - half) if count else 0.0,
        high=float(centre + half) if count < n else 1.0,
        method="wilson",
        ignores_clusters=clustered,
    )
    return Estimate(value=float(count / n), interval=interval, n=int(n))
