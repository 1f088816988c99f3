"""Native against aligned, always on the rows that were scored at every step."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from samejudge import stats

from ..results import TOOLS, VIEWS, Result
from .page import PAIRS

ENDS = ("native", "aligned")

type Pair = tuple[str, str]


@dataclass
class Sample:
    result: Result

    @property
    def title(self) -> str:
        return self.result.title

    def steps(self, *tools: str) -> pd.DataFrame:
        """The scores by view and tool, on the rows where none is missing."""
        return self._scores.loc[:, (slice(None), list(tools))].dropna()

    def ladder(self, a: str, b: str) -> list[float]:
        """The mean absolute gap in each view."""
        steps = self.steps(a, b)
        return [(steps[view, a] - steps[view, b]).abs().mean() for view in VIEWS]

    @cached_property
    def pairs(self) -> dict[Pair, dict[str, stats.PairAgreement]]:
        return {
            pair: {
                view: self.agreement(pd.DataFrame(self.steps(*pair)[view])).pair(*pair)
                for view in ENDS
            }
            for pair in PAIRS
        }

    @cached_property
    def changes(self) -> dict[str, stats.Accuracy]:
        """For each tool, the accuracy of its aligned and native scores, and the difference."""
        return {
            tool: self.accuracy(self.steps(tool).droplevel(1, axis="columns")[[*reversed(ENDS)]])
            for tool in TOOLS
        }

    @cached_property
    def failed(self) -> pd.Series[bool]:
        """For each faithfulness cell of every tool and view, whether it failed."""
        cells = pd.concat([self.result.cells(view) for view in VIEWS])
        return pd.Series(cells.to_numpy().ravel() == "failed")

    def agreement(self, scores: pd.DataFrame, threshold: float = 1) -> stats.Agreement:
        questions = self.result.rows["question"][scores.index]
        return stats.agreement(scores, thresholds=threshold, clusters=questions)

    def accuracy(self, scores: pd.DataFrame) -> stats.Accuracy:
        rows = self.result.rows.loc[scores.index]
        return stats.accuracy(
            scores, labels=rows["faithful"], thresholds=1, clusters=rows["question"]
        )

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return pd.concat({view: self.result.scores(view) for view in VIEWS}, axis="columns")
