"""Agreement statistics on plain tables: `from samejudge import stats`."""

from samejudge.analysis.stats import *  # noqa: F403
from samejudge.analysis.stats import __all__ as __all__
