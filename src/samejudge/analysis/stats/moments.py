"""Statistics that follow from weighted sums. Each leaves out the rows that it cannot use."""

from functools import cache

import numpy as np

from samejudge.analysis.stats.bootstrap import Replicates, Statistic, once_per_chunk
from samejudge.analysis.stats.results import Array, Mask

_LIMIT = 1.96
"""Standard deviations from the mean difference to a limit (Bland and Altman 1986)."""


def present(*columns: Array) -> Mask:
    """The rows that have a number in every column."""
    return np.asarray(~np.isnan(np.stack(columns)).any(axis=0))


class Averages:
    """Weighted means. All those asked for before the first chunk take one matrix product."""

    def __init__(self) -> None:
        # A closure over `self` would keep these arrays until the next garbage collection.
        lines: list[Array] = []
        table = cache(lambda: np.array(lines))
        self._lines = lines
        self._sums = once_per_chunk(lambda weights: table() @ weights)

    def __call__(self, **columns: Array) -> Statistic:
        """Each column's mean over the rows that all of them have, and their number `n`."""
        used, first = present(*columns.values()), len(self._lines)
        self._lines.extend(np.where(used, [used, *columns.values()], 0.0))

        def statistic(weights: Array) -> Replicates:
            n, *sums = self._sums(weights)[first : first + 1 + len(columns)]
            return {"n": n} | {name: total / n for name, total in zip(columns, sums, strict=True)}

        return statistic


def ratio(numerator: Array, denominator: Array) -> Array:
    """NaN where the denominator is zero but for rounding."""
    return numerator / np.where(abs(denominator) > 1e-26, denominator, np.nan)


def variance(mean: Array, square: Array) -> Array:
    """From the means of a value and of its square, with divisor n. Exactly 0 for a constant."""
    spread = square - mean**2
    return np.where(spread > 1e-11 * square, spread, 0.0)


def kappa(observed: Array, chance: Array) -> Array:
    return ratio(observed - chance, 1 - chance)


def cohen(agree: Array, a: Array, b: Array) -> Array:
    """Cohen's (1960) kappa from the share of equal verdicts and the two pass rates."""
    return kappa(agree, a * b + (1 - a) * (1 - b))


def score_pair(averages: Averages, a: Array, b: Array) -> Statistic:
    used = present(a, b)
    x, y, d = (_centred(column, used) for column in (a, b, a - b))
    means = averages(
        x=x, y=y, d=d, xx=x * x, yy=y * y, xy=x * y, dd=d * d, shift=a - b, gap=abs(a - b)
    )

    def statistic(weights: Array) -> Replicates:
        m = means(weights)
        var_x, var_y = variance(m["x"], m["xx"]), variance(m["y"], m["yy"])
        covariance = m["xy"] - m["x"] * m["y"]
        reach = _LIMIT * np.sqrt(variance(m["d"], m["dd"]) * m["n"] / (m["n"] - 1))
        return {
            "mean_difference": m["shift"],
            "mean_absolute_gap": m["gap"],
            "limit_low": m["shift"] - reach,
            "limit_high": m["shift"] + reach,
            "pearson": ratio(covariance, np.sqrt(var_x * var_y)),
            "concordance": ratio(2 * covariance, var_x + var_y + m["shift"] ** 2),
        }

    return statistic


def decision_pair(averages: Averages, a: Array, b: Array) -> Statistic:
    """From two columns of verdicts."""
    means = averages(a=a, b=b, agree=1 - abs(a - b))

    def statistic(weights: Array) -> Replicates:
        m = means(weights)
        passing = (m["a"] + m["b"]) / 2
        return {
            "raw_agreement": m["agree"],
            "pass_rate_difference": m["a"] - m["b"],
            "kappa": cohen(m["agree"], m["a"], m["b"]),
            "ac1": kappa(m["agree"], 2 * passing * (1 - passing)),
        }

    return statistic


def icc(averages: Averages, table: Array) -> Statistic:
    """ICC(2,1) of Shrout and Fleiss (1979). `table` has a line for each tool."""
    k = len(table)
    level = table.mean(axis=0)
    offsets = table - level
    level = _centred(level, present(level))
    by_tool = {f"tool{i}": offset for i, offset in enumerate(offsets)}
    means = averages(level=level, square=level**2, within=(offsets**2).sum(axis=0), **by_tool)

    def statistic(weights: Array) -> Replicates:
        m = means(weights)
        n = m["n"]
        between = sum(m[tool] ** 2 for tool in by_tool)
        rows = k * n * variance(m["level"], m["square"]) / (n - 1)
        tools = n * between / (k - 1)
        error = n * (m["within"] - between) / ((n - 1) * (k - 1))
        # Gathered so that no term cancels another: the denominator is 0 or plainly not.
        total = rows + (k - 1 - k / n) * error + k * tools / n
        return {"icc": ratio(rows - error, total)}

    return statistic


def alpha(averages: Averages, table: Array) -> Statistic:
    """Krippendorff's interval alpha, over the rows with two or more scores."""
    count = (~np.isnan(table)).sum(axis=0)
    size = np.where(count > 1, count, np.nan)
    table = _centred(table, ~np.isnan(table) & (count > 1))
    total = np.nansum(table, axis=0)
    within = np.nansum((table - total / size) ** 2, axis=0) * size / (size - 1)
    means = averages(size=size, total=total, square=np.nansum(table**2, axis=0), within=within)

    def statistic(weights: Array) -> Replicates:
        m = means(weights)
        values = m["size"] * m["n"]
        expected = variance(m["total"] / m["size"], m["square"] / m["size"]) * values / (values - 1)
        return {"alpha": 1 - ratio(m["within"] / m["size"], expected)}

    return statistic


def fleiss(averages: Averages, table: Array) -> Statistic:
    """Fleiss' (1971) kappa. `table` has a line of verdicts for each tool."""
    k, passes = len(table), table.sum(axis=0)
    means = averages(passes=passes, split=passes * (k - passes))

    def statistic(weights: Array) -> Replicates:
        m = means(weights)
        agree, passing = 1 - 2 * m["split"] / (k * (k - 1)), m["passes"] / k
        return {"fleiss_kappa": cohen(agree, passing, passing)}

    return statistic


def _centred(values: Array, used: Mask) -> Array:
    """Moved to around zero, where squares lose the least precision."""
    return values - np.median(values[used]) if used.any() else values
