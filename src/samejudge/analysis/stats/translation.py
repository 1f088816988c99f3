"""Which threshold on one tool matches a threshold on another?"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from samejudge.analysis.stats.bootstrap import (
    DRAWS,
    MIN_UNITS,
    SAME_VALUE,
    TOO_FEW,
    Replicates,
    Sample,
    Statistic,
)
from samejudge.analysis.stats.inputs import (
    Column,
    is_binary,
    read_scores,
    read_thresholds,
    read_units,
    require,
    verdicts,
)
from samejudge.analysis.stats.moments import Averages, decision_pair, present
from samejudge.analysis.stats.pairs import ONE_VERDICT
from samejudge.analysis.stats.results import (
    Array,
    Counts,
    Estimate,
    Indices,
    Result,
    Undefined,
    Value,
)
from samejudge.core.scores import DECIMALS

type Rule = Literal["equal pass rate", "best agreement"]

_RULES: tuple[Rule, ...] = ("equal pass rate", "best agreement")
FOLDS = 5
MAX_RATE_GAP = 0.05


@dataclass(frozen=True, kw_only=True)
class Match(Result):
    """The target's threshold under one rule."""

    rule: Rule
    threshold: Estimate
    """One of the target's scores, with the interval from refitting in each draw."""
    pass_rate: Value
    rate_gap: float
    """The target's pass rate minus the source's."""
    counts: Counts
    """`a` is the source and `b` the target."""
    held_out_agreement: Value
    held_out_kappa: Value
    """From 5-fold cross-validation, with questions kept whole."""
    problem: str | None
    """Why this is no translation: the threshold then fails different rows. None if it is sound."""

    @property
    def subject(self) -> str:
        return self.rule


@dataclass(frozen=True, kw_only=True)
class Translation(Result):
    source: str
    target: str
    threshold: float
    """The source's."""
    n: int
    units: int
    source_pass_rate: Value
    equal_rate: Match | Undefined
    best_agreement: Match | Undefined

    @property
    def matches(self) -> list[Match]:
        return [m for m in (self.equal_rate, self.best_agreement) if isinstance(m, Match)]

    @property
    def sound(self) -> Match | None:
        """The translation to use, if one exists. Keeping the pass rate comes first."""
        return next((match for match in self.matches if match.problem is None), None)


def translate(
    scores: pd.DataFrame,
    source: str,
    target: str,
    *,
    threshold: float = 1.0,
    clusters: Column | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Translation:
    """The thresholds on column `target` that match `threshold` on column `source`.

    Candidates are the target's observed scores, and the lowest of equally good ones wins. One
    rule takes the nearest pass rate, the other the highest Cohen's kappa. Below 30 units neither
    is attempted.
    """
    columns = read_scores(scores)
    require(columns, source, target)
    threshold = read_thresholds(threshold, columns)[source]
    used = present(columns[source], columns[target])
    passed, offered = verdicts(columns[source][used], threshold), columns[target][used]
    distinct, units = np.unique(read_units(clusters, scores)[used], return_inverse=True)
    attempted = len(distinct) >= MIN_UNITS
    held_out = _held_out(passed, offered, units, seed) if attempted else {}
    sample = Sample({"passed": passed, "offered": offered} | held_out, units, draws, seed)
    passed, offered = sample.columns["passed"], sample.columns["offered"]
    statistics = {
        rule: decision_pair(Averages(), passed, sample.columns[rule]) for rule in held_out
    }
    found = sample.replicate(statistics | {"fit": _fit(passed, offered)}) if attempted else {}
    everything, obstacle = present(passed), _obstacle(passed, offered)

    def match(rule: Rule) -> Match | Undefined:
        if not attempted:
            return Undefined(TOO_FEW)
        fitted = found["fit"][rule]
        counts = Counts.of(passed == 1, offered >= fitted[0], sample.repeats)
        basis = sample.basis(everything, counts.rarer)
        cut = basis.estimate(fitted, obstacle or ONE_VERDICT, quantile="inverted_cdf")
        if isinstance(cut, Undefined):
            return cut
        kappa = basis.estimate(found[rule]["kappa"], ONE_VERDICT)
        gap = round((counts.only_b_passes - counts.only_a_passes) / basis.n, DECIMALS)
        return Match(
            rule=rule,
            threshold=cut,
            pass_rate=basis.share(counts.both_pass + counts.only_b_passes),
            rate_gap=gap,
            counts=counts,
            held_out_agreement=basis.share(sample.count(passed == sample.columns[rule])),
            held_out_kappa=kappa,
            problem=obstacle or _weakness(rule, kappa, gap),
        )

    return Translation(
        source=source,
        target=target,
        threshold=threshold,
        n=int(used.sum()),
        units=sample.units,
        source_pass_rate=sample.basis(everything).share(sample.count(passed == 1)),
        equal_rate=match("equal pass rate"),
        best_agreement=match("best agreement"),
    )


def _obstacle(passed: Array, offered: Array) -> str | None:
    if passed.all() or not passed.any():
        return f"the source {'passes' if passed.all() else 'fails'} every row at this threshold"
    if offered.min() == offered.max():
        return "the target gave every row the same score"
    if is_binary(offered):
        return "the target scores only 0 or 1, so it has no threshold to tune"
    return None


def _weakness(rule: Rule, kappa: Value, rate_gap: float) -> str | None:
    if isinstance(kappa, Undefined):
        return "agreement on held-out rows is undefined"
    if isinstance(kappa.interval, Undefined):
        # Perfect agreement has no interval, as every draw gives 1.
        if kappa.value < 1 or kappa.interval.reason != SAME_VALUE:
            return f"agreement on held-out rows has no interval ({kappa.interval.reason})"
    elif kappa.sign < 1:
        return "on held-out rows the tools are not shown to agree better than chance"
    if rule == "equal pass rate" and abs(rate_gap) > MAX_RATE_GAP:
        return f"no threshold comes within {100 * MAX_RATE_GAP:g} points of the pass rate"
    return None


def _fit(passed: Array, offered: Array) -> Statistic:
    candidates, codes = np.unique(offered, return_inverse=True)
    places = codes, np.arange(len(codes))
    by_all, by_passed = (csr_array((rows, places)) for rows in (np.ones(len(codes)), passed))

    def statistic(weights: Array) -> Replicates:
        at = by_all @ weights
        # For each candidate, the rows that the target passes and those that both pass.
        target, both = (tally[::-1].cumsum(axis=0)[::-1] for tally in (at, by_passed @ weights))
        n, source = target[0], both[0]
        # Kappa as a ratio of whole numbers, so that equally good candidates tie exactly.
        kappa = 2 * (n * both - source * target) / (n * (source + target) - 2 * source * target)
        nearest, best = (
            candidates[np.where(at > 0, merit, -np.inf).argmax(axis=0)]
            for merit in (-abs(target - source), kappa)
        )
        varied = (source > 0) & (source < n)
        return {"equal pass rate": nearest, "best agreement": np.where(varied, best, np.nan)}

    return statistic


def _held_out(passed: Array, offered: Array, units: Indices, seed: int) -> dict[str, Array]:
    """By rule, each row's verdict under a threshold fitted without its fold."""
    # `Sample`, which is built from the result, refuses a negative seed in plain words.
    fold = (np.random.default_rng(abs(seed)).permutation(units.max() + 1) % FOLDS)[units]
    with np.errstate(invalid="ignore"):
        fitted = _fit(passed, offered)((fold[:, None] != np.arange(FOLDS)).astype(float))
    # Kappa cannot choose when the other folds hold one verdict; the pass rate still can.
    cuts = {r: np.where(present(fitted[r]), fitted[r], fitted[_RULES[0]]) for r in _RULES}
    return {rule: (offered >= cut[fold]).astype(float) for rule, cut in cuts.items()}
