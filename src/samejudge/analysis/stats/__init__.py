"""Agreement statistics on plain tables.

Every function takes a DataFrame with a row for each answer, a column for each tool and NaN for a
missing score. Results are frozen dataclasses made of `Estimate | Undefined`, never NaN. They show
as tables in a notebook, have `to_frame()`, and pass through pydantic to JSON and back.
"""

from samejudge.analysis.stats.bootstrap import wilson
from samejudge.analysis.stats.concord import Agreement, GroupAgreement, ToolSummary, agreement
from samejudge.analysis.stats.gaps import (
    JudgeOrTool,
    Means,
    Noise,
    PairNoise,
    ToolNoise,
    judge_or_tool,
    means,
    rerun_noise,
)
from samejudge.analysis.stats.labelled import (
    Accuracy,
    AccuracyDifference,
    PoweredRate,
    PoweredRates,
    ToolAccuracy,
    accuracy,
    prediction_powered,
)
from samejudge.analysis.stats.pairs import (
    DecisionAgreement,
    McNemar,
    PairAgreement,
    ScoreAgreement,
    holm,
)
from samejudge.analysis.stats.results import Counts, Estimate, Interval, Undefined, Value
from samejudge.analysis.stats.systems import (
    RankAgreement,
    Ranking,
    Reversal,
    ToolRanking,
    rank_systems,
)
from samejudge.analysis.stats.translation import Match, Translation, translate

__all__ = [
    "Accuracy",
    "AccuracyDifference",
    "Agreement",
    "Counts",
    "DecisionAgreement",
    "Estimate",
    "GroupAgreement",
    "Interval",
    "JudgeOrTool",
    "Match",
    "McNemar",
    "Means",
    "Noise",
    "PairAgreement",
    "PairNoise",
    "PoweredRate",
    "PoweredRates",
    "RankAgreement",
    "Ranking",
    "Reversal",
    "ScoreAgreement",
    "ToolAccuracy",
    "ToolNoise",
    "ToolRanking",
    "ToolSummary",
    "Translation",
    "Undefined",
    "Value",
    "accuracy",
    "agreement",
    "holm",
    "judge_or_tool",
    "means",
    "prediction_powered",
    "rank_systems",
    "rerun_noise",
    "translate",
    "wilson",
]
