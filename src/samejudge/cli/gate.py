"""samejudge gate"""

from functools import partial
from pathlib import Path
from typing import Any

from typer import Exit

from samejudge.cli.options import VIEW, Options, RunArgument, flag, option, taking

_limit = partial(option, list[str], "Limits", "TOOL:METRIC=VALUE")
_share = partial(option, float, "Limits", "SHARE")
_LIMITS: Options = {
    "min": _limit("The lowest mean that passes."),
    "min_row": _limit("The lowest score that passes a row."),
    "max_failing": _share("The share of rows allowed below --min-row.", "0"),
    "review": _limit("List the rows below this, without failing."),
    "block": _limit("List the rows below this, and fail if there is one."),
    "max_unscored": _share("The share of cells allowed to lack a score.", "0.05"),
}
_PANEL = "Openlayer tests"
_TESTS: Options = {
    "tests": option(Path, _PANEL, "FILE", "A tests.json to run."),
    "tool": option(str, _PANEL, "TOOL", "Whose scores the tests read.", "ragas"),
    "mode": option(str, _PANEL, "MODE", "Run only development or only monitoring tests."),
    "skip": option(list[str], _PANEL, "NAME", "Skip a test. Repeat it for each name."),
    "now": option(str, _PANEL, "TIME", "Where windows end, if not at the newest row."),
    "all_windows": flag(_PANEL, "--all-windows", "Test every window, not only the latest."),
}


@taking(_LIMITS, _TESTS, VIEW, {"junit": option(Path, "Output", "FILE", "Write JUnit XML.")})
def gate(run: RunArgument, **options: Any) -> None:
    """Pass or fail a run against thresholds or an Openlayer tests.json. Exits 1 if it fails."""
    from rich.console import Console

    from samejudge.report import gate as gating
    from samejudge.store.folder import RunFolder

    result = gating.gate(RunFolder(run), **options)
    Console().print(result)
    if not result.passed:
        raise Exit(1)
