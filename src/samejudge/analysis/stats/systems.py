"""Would another tool pick another RAG system?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from samejudge.analysis.stats.bootstrap import DRAWS, MIN_UNITS, NO_DRAWS, TOO_FEW, Basis, Sample
from samejudge.analysis.stats.inputs import Column, read_column, read_scores
from samejudge.analysis.stats.moments import Averages, ratio
from samejudge.analysis.stats.results import Array, Estimate, OfTool, Pair, Result, Undefined, Value
from samejudge.core.scores import DECIMALS


@dataclass(frozen=True, kw_only=True)
class ToolRanking(OfTool):
    means: dict[str, Value]
    """By system, best first."""
    wins: dict[str, float] | Undefined
    """By system, the share of draws in which it came first, with ties split."""


@dataclass(frozen=True, kw_only=True)
class RankAgreement(Pair):
    kendall: Value
    """Tau-b between the two tools' rankings. It needs three systems, not all tied."""


@dataclass(frozen=True, kw_only=True)
class Reversal(Pair):
    """Systems `a` and `b`, which two tools put in opposite orders beyond their intervals."""

    favour_a: tuple[str, ...]
    favour_b: tuple[str, ...]
    differences: dict[str, Value]
    """By tool, the mean of `a` minus that of `b`."""


@dataclass(frozen=True, kw_only=True)
class Ranking(Result):
    systems: tuple[str, ...]
    questions: int
    """Those scored for every system by every tool."""
    lost: int
    """The other questions."""
    tools: tuple[ToolRanking, ...]
    pairs: tuple[RankAgreement, ...]
    reversals: tuple[Reversal, ...]


def rank_systems(
    scores: pd.DataFrame, *, systems: Column, questions: Column, draws: int = DRAWS, seed: int = 0
) -> Ranking | Undefined:
    """Rank the systems by each tool's mean score, resampling questions.

    `systems` and `questions` say whose answer each row is, and to what. Several answers of one
    system to one question are averaged. Undefined with one system or no question in common.
    """
    columns = read_scores(scores)
    system, labels = pd.factorize(read_column(systems, scores, "systems"))
    question, asked = pd.factorize(read_column(questions, scores, "questions"))
    names = [str(label) for label in labels]
    if len(names) < 2:
        return Undefined("fewer than two systems")
    known = (system >= 0) & (question >= 0)
    cells = pd.DataFrame(columns)[known].groupby([question[known], system[known]]).mean().dropna()
    complete = cells[cells.groupby(level=0).transform("size") == len(names)]
    n = len(complete) // len(names)
    if not n:
        return Undefined("no question was scored for every system by every tool")

    grid = complete.to_numpy().reshape(n, len(names), len(columns))
    table = {(tool, s): grid[:, s, t] for t, tool in enumerate(columns) for s in range(len(names))}
    sample, averages = Sample(table, np.arange(n), draws, seed), Averages()
    found = sample.replicate({key: averages(mean=c) for key, c in sample.columns.items()})
    means = {
        tool: np.array([found[tool, s]["mean"] for s in range(len(names))]).round(DECIMALS)
        for tool in columns
    }
    basis = Basis(n, n)
    return Ranking(
        systems=tuple(names),
        questions=n,
        lost=len(asked) - n,
        tools=tuple(_ranking(tool, names, means[tool], basis) for tool in columns),
        pairs=tuple(
            RankAgreement(a=a, b=b, kendall=_kendall(means[a], means[b], basis))
            for a, b in combinations(columns, 2)
        ),
        reversals=tuple(_reversals(names, means, basis)),
    )


def _ranking(tool: str, names: list[str], means: Array, basis: Basis) -> ToolRanking:
    order = np.argsort(-means[:, 0], kind="stable")
    first = (means == means.max(axis=0))[:, 1:]
    wins: dict[str, float] | Undefined = Undefined(TOO_FEW if basis.n < MIN_UNITS else NO_DRAWS)
    if first.size:
        shares = (first / first.sum(axis=0)).mean(axis=1)
        wins = {names[s]: float(shares[s]) for s in order}
    return ToolRanking(
        tool=tool, means={names[s]: basis.estimate(means[s]) for s in order}, wins=wins
    )


def _kendall(a: Array, b: Array, basis: Basis) -> Value:
    if len(a) < 3:
        return Undefined("fewer than three systems")
    first, second = np.triu_indices(len(a), 1)
    x, y = np.sign(a[first] - a[second]), np.sign(b[first] - b[second])
    tau = ratio((x * y).sum(axis=0), np.sqrt(abs(x).sum(axis=0) * abs(y).sum(axis=0)))
    return basis.estimate(tau, "one tool ties every system")


def _reversals(names: list[str], means: dict[str, Array], basis: Basis) -> Iterator[Reversal]:
    for (i, a), (j, b) in combinations(enumerate(names), 2):
        differences = {tool: basis.estimate(of[i] - of[j]) for tool, of in means.items()}
        signs = {tool: d.sign for tool, d in differences.items() if isinstance(d, Estimate)}
        favour_a, favour_b = (tuple(t for t in signs if signs[t] == side) for side in (1, -1))
        if favour_a and favour_b:
            yield Reversal(a=a, b=b, favour_a=favour_a, favour_b=favour_b, differences=differences)
