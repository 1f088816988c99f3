"""Statistics of order. Sorting is done once, and ranks follow from each draw's weights.

A rank is the weight of the rows that sort earlier, so everything here is a difference of running
totals. Those are whole numbers, kept in the narrowest type that holds them, for speed.
A total may overflow it: the differences, which fit, still come out right.
"""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from samejudge.analysis.stats.bootstrap import Replicates, Statistic, once_per_chunk
from samejudge.analysis.stats.moments import present, ratio
from samejudge.analysis.stats.results import Array, Indices, Mask

type Whole = NDArray[np.signedinteger]

_STEPS = 64


class _Running:
    """Running totals of weights along a fixed order of rows.

    `cumsum` adds one number at a time. Here the order is cut into short runs that advance side
    by side, so that each addition covers a whole slab of memory.
    """

    def __init__(self, order: Indices) -> None:
        self._runs = len(order) // _STEPS + 1
        self.size = self._runs * _STEPS
        padded = np.pad(order, (1, self.size - len(order) - 1))
        self._rows = padded.reshape(self._runs, _STEPS).T.astype(np.int32, order="C")

    def place(self, count: Whole) -> NDArray[np.int32]:
        """Where in `totals` to find the weight of the first `count` rows."""
        return (count % _STEPS * self._runs + count // _STEPS).astype(np.int32)

    def totals(self, weights: Whole) -> Whole:
        if not len(weights):
            return np.zeros((self.size, weights.shape[1]), weights.dtype)
        table = weights.take(self._rows, axis=0)
        table[0, 0] = 0
        for step in range(1, _STEPS):
            table[step] += table[step - 1]
        table += table[-1].cumsum(axis=0, dtype=table.dtype) - table[-1]
        return table.reshape(-1, weights.shape[1])


class _Ranking:
    """Each row against the `among` rows: the weight of those lower, those no higher, and all."""

    def __init__(self, values: Array, among: Mask) -> None:
        order = np.flatnonzero(among)[np.argsort(values[among])]
        self._running = _Running(order)
        codes = np.unique(values, return_inverse=True)[1]
        lower = np.bincount(codes[among] + 1, minlength=len(codes) + 1).cumsum()
        self._below, self._through = self._running.place(lower[[codes, codes + 1]])
        self._all = self._running.place(np.asarray(lower[-1]))

    def __call__(self, weights: Whole) -> tuple[Whole, Whole, Whole]:
        totals = self._running.totals(weights)
        return (
            totals.take(self._below, axis=0),
            totals.take(self._through, axis=0),
            totals[self._all],
        )


def _out_of_order(x: Indices, y: Indices, used: Mask) -> Callable[[Whole], Whole]:
    """For each row, the weight of the rows tied in x and lower in y, plus twice that of the rows
    lower in x and higher in y.

    The latter are counted at the highest bit in which y differs, which takes O(n log n). Each
    count is a span of some sorted order, so one sparse matrix reads all from the running totals.
    """
    ordered = np.flatnonzero(used)[np.lexsort((y[used], x[used]))]
    orders, size = [ordered], len(ordered)
    both = (x * len(y) + y)[ordered]
    starts, ends = np.searchsorted(x[ordered], x[ordered]), np.searchsorted(both, both)
    spans = [np.array([ordered, starts, ends, np.ones_like(ordered)])[:, starts < ends]]
    for bit in reversed(range(int(y.max(initial=0)).bit_length())):
        group, high = y[ordered] >> (bit + 1), y[ordered] & (1 << bit) > 0
        ends = size + np.cumsum(high) - high
        starts = np.maximum.accumulate(np.where(np.diff(group, prepend=-1), ends, 0))
        low = ~high & (starts < ends)
        spans.append(np.array([ordered, starts, ends, np.full_like(ordered, 2)])[:, low])
        orders.append(ordered[high])
        size += len(orders[-1])
        ordered = np.r_[ordered[~high], ordered[high]]

    running = _Running(np.concatenate(orders))
    rows, starts, ends, factors = np.concatenate(spans, axis=1, dtype=np.int32)
    places = np.tile(rows, 2), running.place(np.r_[ends, starts])
    matrix = csr_array((np.r_[factors, -factors].astype(np.int8), places), (len(y), running.size))
    return lambda weights: matrix @ running.totals(weights)


class PairOrders:
    """The order statistics of pairs of columns, which share what work they can in each chunk."""

    def __init__(self, columns: Mapping[str, Array]) -> None:
        self._columns = columns
        self._whole = once_per_chunk(_whole)
        self._ranked: dict[tuple[str, bytes], Callable[[Array], tuple[Array, Array, Array]]] = {}

    def correlations(self, a: str, b: str) -> Statistic:
        """Spearman's rho on average ranks, and Kendall's tau-b."""
        used = present(self._columns[a], self._columns[b])
        ranked_x, ranked_y = self._ranks(a, used), self._ranks(b, used)
        x, y = (np.unique(self._columns[name], return_inverse=True)[1] for name in (a, b))
        out_of_order = _out_of_order(x, y, used)

        def statistic(weights: Array) -> Replicates:
            rank_x, spread_x, untied_x = ranked_x(weights)
            rank_y, spread_y, untied_y = ranked_y(weights)
            # Pairs untied in y are concordant, discordant or tied in x, so this is C - D.
            surplus = untied_y - _dot(weights, out_of_order(self._whole(weights)))
            return {
                "spearman": ratio(_dot(weights, rank_x, rank_y), np.sqrt(spread_x * spread_y)),
                "kendall": ratio(surplus, np.sqrt(untied_x * untied_y)),
            }

        return statistic

    def percentiles(self, a: str, b: str, **shares: float) -> Statistic:
        """Quantiles of `a - b`, interpolated between neighbours as numpy does by default."""
        values = self._columns[a] - self._columns[b]
        order = np.argsort(values)[: present(values).sum()]
        running, ordered = _Running(order), np.append(values[order], np.nan)
        places = running.place(np.arange(len(order) + 1))

        def statistic(weights: Array) -> Replicates:
            totals, draws = running.totals(self._whole(weights)), np.arange(weights.shape[1])
            exact = np.outer([*shares.values()], totals[places[-1]] - 1)
            wanted = np.array([np.floor(exact), np.ceil(exact)])
            # A binary search in all draws at once, for the rows that end before each wanted place.
            count = np.zeros(wanted.shape, int)
            for bit in reversed(range(len(order).bit_length())):
                tried = np.minimum(count + (1 << bit), len(order))
                count = np.where(totals[places[tried], draws] <= wanted, tried, count)
            low, high = ordered[count]
            return dict(zip(shares, low + (high - low) * (exact % 1), strict=True))

        return statistic

    def _ranks(self, name: str, used: Mask) -> Callable[[Array], tuple[Array, Array, Array]]:
        """Each used row's rank, the sum of their squares, and the number of untied pairs."""
        ranking, unused = _Ranking(self._columns[name], used), np.flatnonzero(~used)
        whole = self._whole  # `self` stores the closure, which must not hold `self` in turn

        def ranked(weights: Array) -> tuple[Array, Array, Array]:
            below, through, n = ranking(whole(weights))
            # The weight below less the weight above: the average rank, centred and doubled.
            ranks = (below + through - n).astype(float)
            ranks[unused] = below[unused] = 0
            return ranks, _dot(weights, ranks, ranks), _dot(weights, below)

        return self._ranked.setdefault((name, used.tobytes()), once_per_chunk(ranked))


def auroc(scores: Array, good: Array) -> Statistic:
    """The chance that a bad answer scores below a good one, ties counting half."""
    is_bad, is_good = (present(scores) & (good == label) for label in (0, 1))
    among_bad = _Ranking(scores, is_bad)

    def statistic(weights: Array) -> Replicates:
        below, through, bad = among_bad(_whole(weights))
        ordered = is_good @ (weights * (below + through)) / 2
        return {"auroc": ratio(ordered, bad * (is_good @ weights))}

    return statistic


def _whole(weights: Array) -> Whole:
    """The weights in a type that holds twice a draw's total."""
    return weights.astype(np.int16 if (np.ones(len(weights)) @ weights).max() < 2**14 else np.int32)


def _dot(*factors: Array | Whole) -> Array:
    """The sum of products in each draw."""
    floats = (factor.astype(float, copy=False) for factor in factors)
    return np.asarray(np.einsum(",".join(["ij"] * len(factors)) + "->j", *floats))
