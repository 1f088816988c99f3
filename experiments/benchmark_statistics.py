"""Time `stats.agreement` against a bootstrap that loops over library calls.

    python experiments/benchmark_statistics.py

Both sides compute the same statistics for three tools, and are checked against each other first.
Times are CPU seconds. The loop is timed on a few draws and scaled, as each costs the same.
"""

import argparse
import resource
import time
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import kendalltau, pearsonr, spearmanr
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from samejudge import stats

THRESHOLD = 0.8
DRAWS = 1000


def scores(rows: int, tied: bool) -> pd.DataFrame:
    """Three noisy readings of one quality: shares of 1 to 8 claims, or all distinct."""
    rng = np.random.default_rng(0)
    quality = rng.normal(1.8, 1.5, (rows, 1)) + rng.normal(0, 0.8, (rows, 3))
    table = 1 / (1 + np.exp(-quality))
    if tied:
        claims = rng.integers(1, 9, table.shape)
        table = np.round(table * claims) / claims
    return pd.DataFrame(table.round(12), columns=["a", "b", "c"])


def library_calls(table: np.ndarray) -> dict[tuple[str, str], float]:
    """One draw, with a library's function wherever there is one, and numpy elsewhere."""
    n, k = table.shape
    passed = table >= THRESHOLD
    found = {(tool, "mean"): mean for tool, mean in zip("abc", table.mean(axis=0), strict=True)}
    for i, j in combinations(range(k), 2):
        x, y, p, q = table[:, i], table[:, j], passed[:, i], passed[:, j]
        d, rate = x - y, (p.mean() + q.mean()) / 2
        chance = 2 * rate * (1 - rate)
        low, high = np.percentile(d, [2.5, 97.5])
        pair = {
            "mean_difference": d.mean(),
            "mean_absolute_gap": abs(d).mean(),
            "limit_low": d.mean() - 1.96 * d.std(ddof=1),
            "limit_high": d.mean() + 1.96 * d.std(ddof=1),
            "percentile_low": low,
            "percentile_high": high,
            "pearson": pearsonr(x, y).statistic,
            "spearman": spearmanr(x, y).statistic,
            "kendall": kendalltau(x, y).statistic,
            "concordance": 2 * np.cov(x, y, ddof=0)[0, 1] / (x.var() + y.var() + d.mean() ** 2),
            "pass_rate_difference": p.mean() - q.mean(),
            "kappa": cohen_kappa_score(p, q),
            "ac1": ((p == q).mean() - chance) / (1 - chance),
        }
        found |= {(f"{'abc'[i]} and {'abc'[j]}", name): value for name, value in pair.items()}
    rows, tools = k * table.mean(axis=1).var(ddof=1), n * table.mean(axis=0).var(ddof=1)
    error = (table.size * table.var() - (n - 1) * rows - (k - 1) * tools) / ((n - 1) * (k - 1))
    group = {
        "icc": (rows - error) / (rows + (k - 1) * error + k * (tools - error) / n),
        "alpha": 1 - table.var(axis=1, ddof=1).mean() / table.var(ddof=1),
        "fleiss_kappa": fleiss_kappa(aggregate_raters(passed.astype(int), n_cat=2)[0]),
    }
    return found | {("all of a, b, c", name): value for name, value in group.items()}


def loop(table: np.ndarray, draws: int) -> None:
    rng = np.random.default_rng(0)
    for _ in range(draws):
        library_calls(table[rng.integers(len(table), size=len(table))])


def cpu_seconds(works: list[partial], tries: int) -> np.ndarray:
    """The median time of each. They take turns, so that other load falls on all alike."""
    taken = np.zeros((tries, len(works)))
    for attempt, which in np.ndindex(taken.shape):
        start = time.process_time()
        works[which]()
        taken[attempt, which] = time.process_time() - start
    return np.median(taken, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--loop-draws", type=int, default=50)
    parser.add_argument("--tries", type=int, default=5)
    options = parser.parse_args()
    print(f"3 tools, {options.rows:,} rows, {DRAWS:,} draws (loop: {options.loop_draws}, scaled)")
    for kind in ("tied", "continuous"):
        frame = scores(options.rows, tied=kind == "tied")
        agreement = partial(stats.agreement, frame, thresholds=THRESHOLD)
        ours = agreement(draws=0).to_frame().set_index(["subject", "statistic"])["value"]
        for key, expected in library_calls(frame.to_numpy()).items():
            np.testing.assert_allclose(ours[key], expected, atol=1e-9, err_msg=str(key))
        looped = partial(loop, frame.to_numpy(), options.loop_draws)
        fast, slow = cpu_seconds([partial(agreement, draws=DRAWS), looped], options.tries)
        slow *= DRAWS / options.loop_draws
        print(f"{kind:<11} loop {slow:6.1f} s  samejudge {fast:6.3f} s  ratio 1/{slow / fast:.0f}")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
