"""Do these tools agree? Each tool alone, every pair, and all together, on shared draws."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from samejudge.analysis.stats import moments, ranks
from samejudge.analysis.stats.bootstrap import DRAWS, Replicates, Sample, Statistic, together
from samejudge.analysis.stats.inputs import (
    Column,
    Thresholds,
    is_binary,
    read_scores,
    read_thresholds,
    read_units,
    verdicts,
)
from samejudge.analysis.stats.moments import present
from samejudge.analysis.stats.pairs import (
    ALL_EQUAL,
    ONE_VERDICT,
    PairAgreement,
    decision_agreement,
    holm,
    mcnemar,
    of_several,
    score_agreement,
)
from samejudge.analysis.stats.results import Counts, OfTool, Result, Undefined, Value
from samejudge.core.errors import InputError

type Tools = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ToolSummary(OfTool):
    n: int
    lost: int
    """Rows without a score."""
    binary: bool
    """Its scores here are 0 and 1 and nothing else."""
    threshold: float
    mean: Value
    share_at_one: Value
    pass_rate: Value


@dataclass(frozen=True, kw_only=True)
class GroupAgreement(Result):
    tools: tuple[str, ...]
    n: int
    """The rows that all of them scored. Alpha uses every row with two scores."""
    icc: Value
    """ICC(2,1): absolute agreement of single scores."""
    alpha: Value
    """Krippendorff's, for interval data."""
    fleiss_kappa: Value

    @property
    def subject(self) -> str:
        return f"all of {', '.join(self.tools)}"


@dataclass(frozen=True, kw_only=True)
class Agreement(Result):
    rows: int
    units: int
    """What was resampled: rows, or questions where answers share one."""
    draws: int
    seed: int
    tools: tuple[ToolSummary, ...]
    pairs: tuple[PairAgreement, ...]
    """In the order of `itertools.combinations` over the columns."""
    group: GroupAgreement | Undefined
    graded: GroupAgreement | None
    """The same without the binary tools, where there are some and two others remain."""

    def tool(self, name: str) -> ToolSummary:
        for summary in self.tools:
            if summary.tool == name:
                return summary
        raise InputError(f"There is no column {name!r}.")

    def pair(self, a: str, b: str) -> PairAgreement:
        """The pair of these two, whose own `a` and `b` give the direction of its differences."""
        for pair in self.pairs:
            if {pair.a, pair.b} == {a, b}:
                return pair
        raise InputError(f"There is no pair {a!r} and {b!r}.")


def agreement(
    scores: pd.DataFrame,
    *,
    thresholds: Thresholds = 1.0,
    clusters: Column | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Agreement:
    """Describe each column of `scores`, and measure agreement in pairs and as a group.

    `scores` has a row for each answer and a column for each tool, with NaN for no score. A row
    passes at or above its threshold. Rows with the same value in `clusters`, usually the
    question, are resampled together. `draws=0` skips the bootstrap.
    """
    sample = Sample(read_scores(scores), read_units(clusters, scores), draws, seed)
    table = _Table(sample, read_thresholds(thresholds, sample.columns))
    tools = tuple(sample.columns)
    pairs = list(combinations(tools, 2))
    graded = tuple(tool for tool in tools if tool not in table.binary)
    groups = [group for group in dict.fromkeys([tools, graded]) if len(group) > 1]

    alone: dict[object, Statistic] = {t: table.averages(mean=sample.columns[t]) for t in tools}
    found = sample.replicate(
        alone
        | {pair: table.pair_statistic(*pair) for pair in pairs}
        | {("group", group): table.group_statistic(group) for group in groups}
    )
    counts = {pair: table.counts(*pair) for pair in pairs}
    tested = [pair for pair in pairs if counts[pair].total]
    p_holm = dict(zip(tested, holm([mcnemar(counts[pair]) for pair in tested]), strict=True))
    grouped = [table.group(group, found["group", group]) for group in groups]
    return Agreement(
        rows=len(scores),
        units=sample.units,
        draws=draws,
        seed=seed,
        tools=tuple(table.summary(tool, found[tool]) for tool in tools),
        pairs=tuple(table.pair(*p, found[p], counts[p], p_holm.get(p, 1.0)) for p in pairs),
        group=grouped[0] if grouped else Undefined("only one tool"),
        graded=grouped[1] if len(grouped) > 1 else None,
    )


class _Table:
    """Scores and verdicts: what to compute of them, and how to read what comes back."""

    def __init__(self, sample: Sample[str], thresholds: dict[str, float]) -> None:
        self.sample, self.thresholds, self.scores = sample, thresholds, sample.columns
        self.passed = {tool: verdicts(self.scores[tool], at) for tool, at in thresholds.items()}
        self.averages, self.orders = moments.Averages(), ranks.PairOrders(self.scores)
        self.binary = [tool for tool, column in self.scores.items() if is_binary(column)]

    def pair_statistic(self, a: str, b: str) -> Statistic:
        return together(
            moments.score_pair(self.averages, self.scores[a], self.scores[b]),
            moments.decision_pair(self.averages, self.passed[a], self.passed[b]),
            self.orders.correlations(a, b),
            self.orders.percentiles(a, b, percentile_low=0.025, percentile_high=0.975),
        )

    def group_statistic(self, tools: Tools) -> Statistic:
        scores = np.array([self.scores[tool] for tool in tools])
        passed = np.array([self.passed[tool] for tool in tools])
        return together(
            moments.icc(self.averages, scores),
            moments.alpha(self.averages, scores),
            moments.fleiss(self.averages, passed),
        )

    def counts(self, a: str, b: str) -> Counts:
        x, y = self.passed[a], self.passed[b]
        return Counts.of(x == 1, y == 1, self.sample.repeats * present(x, y))

    def summary(self, tool: str, found: Replicates) -> ToolSummary:
        scores, count = self.scores[tool], self.sample.count
        basis = self.sample.basis(present(scores))
        return ToolSummary(
            tool=tool,
            n=basis.n,
            lost=count(np.isnan(scores)),
            binary=tool in self.binary,
            threshold=self.thresholds[tool],
            mean=basis.estimate(found["mean"]),
            share_at_one=basis.share(count(scores == 1)),
            pass_rate=basis.share(count(self.passed[tool] == 1)),
        )

    def pair(
        self, a: str, b: str, found: Replicates, counts: Counts, p_holm: float
    ) -> PairAgreement:
        used = present(self.scores[a], self.scores[b])
        basis = self.sample.basis(used, counts.rarer)
        constant = [tool for tool in (a, b) if len(np.unique(self.scores[tool][used])) == 1]
        binary = [tool for tool in (a, b) if tool in self.binary]
        thresholds = self.thresholds[a], self.thresholds[b]
        return PairAgreement(
            a=a,
            b=b,
            n=basis.n,
            scores=score_agreement(basis, found, constant, binary),
            decisions=decision_agreement(basis, found, counts, thresholds, p_holm),
        )

    def group(self, tools: Tools, found: Replicates) -> GroupAgreement:
        passed = np.array([self.passed[tool] for tool in tools])
        scored = (~np.isnan(passed)).sum(axis=0)
        complete, pairable = (
            self.sample.basis(
                used, min(self.sample.count(used & (p == v)) for p in passed for v in (0, 1))
            )
            for used in (scored == len(tools), scored > 1)
        )
        return GroupAgreement(
            tools=tools,
            n=complete.n,
            icc=of_several(complete, found, "icc", "neither the rows nor the tools differ in mean"),
            alpha=of_several(pairable, found, "alpha", ALL_EQUAL),
            fleiss_kappa=of_several(complete, found, "fleiss_kappa", ONE_VERDICT),
        )
