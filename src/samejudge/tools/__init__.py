"""One adapter per tool, and what it takes to write another. Nothing else imports a tool."""

import os
import warnings

from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Evidence, Metric, Reason
from samejudge.core.verdicts import DOES_NOT_FOLLOW, FOLLOWS, Predicate, Verdict
from samejudge.judge.cell import Judge
from samejudge.tools.adapter import Adapter, Outcome
from samejudge.tools.function import as_tool

__all__ = [
    "DOES_NOT_FOLLOW", "FOLLOWS", "Adapter", "Claim", "Evidence", "Judge", "Metric", "Outcome",
    "Predicate", "Reason", "Row", "Verdict", "as_tool",
]  # fmt: skip

warnings.filterwarnings("ignore", "IProgress not found")  # about progress bars that stay unused
# The tools read these when they are imported.
os.environ.update(
    RAGAS_DO_NOT_TRACK="true",
    DEEPEVAL_TELEMETRY_OPT_OUT="1",
    DEEPEVAL_DISABLE_DOTENV="1",
)
