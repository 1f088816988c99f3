"""Statistics of order. Sorting is done once, and ranks follow from each draw's weights."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from samejudge.analysis.stats.bootstrap import Replicates, Statistic
from samejudge.analysis.stats.moments import present, ratio
from samejudge.analysis.stats.results import Array, Indices, Mask
from samejudge.core.scores import DECIMALS


class Levels:
    """The distinct values of the used rows, in rising order."""

    def __init__(self, values: Array, used: Mask) -> None:
        self._rows = np.flatnonzero(used)
        self._size = len(values)
        self.values, self.codes = np.unique(values[used], return_inverse=True)

    def tally(self, only: Mask | None = None) -> csr_array[np.float64]:
        """The matrix that sums weights by level, over all used rows or `only` some."""
        counted = np.ones(len(self._rows)) if only is None else only[self._rows].astype(float)
        return csr_array((counted, (self.codes, self._rows)), shape=(len(self.values), self._size))


def dot(a: Array, b: Array) -> Array:
    """The sum of products in each draw."""
    return np.asarray(np.einsum("ij,ij->j", a, b))


def rank_pair(a: Array, b: Array) -> Statistic:
    """Spearman's rho on average ranks, and Kendall's tau-b."""
    used = present(a, b)
    x, y = Levels(a, used), Levels(b, used)
    cells = Levels(_scatter(x.codes * len(y.values) + y.codes, used), used)
    cell_x, cell_y = np.divmod(cells.values.astype(np.intp), max(len(y.values), 1))
    by_x, by_y, by_cell = x.tally(), y.tally(), cells.tally()
    discordant = _inversions(cell_y)

    def statistic(weights: Array) -> Replicates:
        at_x, at_y, at_cell = by_x @ weights, by_y @ weights, by_cell @ weights
        n = at_x.sum(axis=0)
        rank_x, rank_y = _centred_ranks(at_x, n), _centred_ranks(at_y, n)
        spread = np.sqrt(dot(at_x * rank_x, rank_x) * dot(at_y * rank_y, rank_y))
        untied_x, untied_y, untied = ((n**2 - dot(at, at)) / 2 for at in (at_x, at_y, at_cell))
        surplus = untied_x + untied_y - untied - 2 * discordant(at_cell)
        return {
            "spearman": ratio(dot(at_cell * rank_x[cell_x], rank_y[cell_y]), spread),
            "kendall": ratio(surplus, np.sqrt(untied_x * untied_y)),
        }

    return statistic


def percentiles(values: Array, **shares: float) -> Statistic:
    """Quantiles, interpolated between neighbours as numpy does by default."""
    levels = Levels(values.round(DECIMALS), present(values))
    tally, ordered = levels.tally(), np.append(levels.values, np.nan)

    def statistic(weights: Array) -> Replicates:
        at = tally @ weights
        through, last = at.cumsum(axis=0), at.sum(axis=0) - 1
        found = {}
        for name, share in shares.items():
            place = last * share
            low, high = (ordered[(through <= i).sum(axis=0)] for i in (place, np.ceil(place)))
            found[name] = np.where(last < 0, np.nan, low + (high - low) * (place % 1))
        return found

    return statistic


def auroc(scores: Array, good: Array) -> Statistic:
    """The chance that a bad answer scores below a good one, ties counting half."""
    levels = Levels(scores, present(scores, good))
    by_bad, by_good = levels.tally(good == 0), levels.tally(good == 1)

    def statistic(weights: Array) -> Replicates:
        at_bad, at_good = by_bad @ weights, by_good @ weights
        ordered = dot(at_good, at_bad.cumsum(axis=0) - at_bad / 2)
        return {"auroc": ratio(ordered, at_bad.sum(axis=0) * at_good.sum(axis=0))}

    return statistic


def _scatter(values: Indices, used: Mask) -> Array:
    column = np.zeros(len(used))
    column[used] = values
    return column


def _centred_ranks(at: Array, n: Array) -> Array:
    return at.cumsum(axis=0) - (at + n) / 2


def _inversions(codes: Indices) -> Callable[[Array], Array]:
    """The weight of the pairs whose earlier member has the higher code, in O(n log n).

    Each such pair is counted at the highest bit in which its codes differ.
    """
    steps = []
    for bit in range(int(codes.max(initial=0)).bit_length()):
        prefix = codes >> (bit + 1)
        order = np.argsort(prefix, kind="stable")
        high = (codes[order] >> bit) & 1 == 1
        before = np.cumsum(high) - high
        start = before[np.searchsorted(prefix[order], prefix[order])]
        low = ~high & (before > start)
        steps.append((order[high], order[low], start[low], before[low]))

    def count(weights: Array) -> Array:
        total = np.zeros(weights.shape[1])
        running = np.zeros((len(weights) + 1, weights.shape[1]))
        for high, low, start, end in steps:
            np.cumsum(weights[high], axis=0, out=running[1 : len(high) + 1])
            total += dot(weights[low], running[end] - running[start])
        return total

    return count
