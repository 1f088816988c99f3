"""samejudge gate."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _limit(flag: str, text: str) -> Any:
    return typer.Option(flag, metavar="TOOL:METRIC=VALUE", help=text, rich_help_panel="Limits")


def _share(text: str) -> Any:
    return typer.Option(metavar="SHARE", help=text, rich_help_panel="Limits")


def _testing(flag: str, metavar: str | None, text: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel="Openlayer tests")


def gate(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    min_mean: Annotated[list[str] | None, _limit("--min", "The lowest mean that passes.")] = None,
    min_row: Annotated[
        list[str] | None, _limit("--min-row", "The lowest score that passes a row.")
    ] = None,
    max_failing: Annotated[float, _share("The share of rows allowed below --min-row.")] = 0,
    review: Annotated[
        list[str] | None, _limit("--review", "List the rows below this, without failing.")
    ] = None,
    block: Annotated[
        list[str] | None, _limit("--block", "List the rows below this, and fail if there is one.")
    ] = None,
    max_unscored: Annotated[float, _share("The share of cells allowed to lack a score.")] = 0.05,
    view: Annotated[
        str, typer.Option(help="native, rescored, evidence, claims or aligned.")
    ] = "native",
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    tests: Annotated[Path | None, _testing("--tests", "FILE", "A tests.json to run.")] = None,
    tool: Annotated[str, _testing("--tool", "TOOL", "Whose scores the tests read.")] = "ragas",
    mode: Annotated[
        str | None, _testing("--mode", "MODE", "Run only development or only monitoring tests.")
    ] = None,
    skip: Annotated[
        list[str] | None, _testing("--skip", "NAME", "Skip a test. Repeat it for each name.")
    ] = None,
    now: Annotated[
        str | None, _testing("--now", "TIME", "Where windows end, if not at the newest row.")
    ] = None,
    all_windows: Annotated[
        bool, _testing("--all-windows", None, "Test every window, not only the latest.")
    ] = False,
) -> None:
    """Pass or fail a run against thresholds or an Openlayer tests.json. Exits 1 if it fails."""
    from rich.console import Console

    from samejudge.report import gate as gating
    from samejudge.store.folder import RunFolder

    result = gating.gate(
        RunFolder(run),
        min=min_mean or (),
        min_row=min_row or (),
        max_failing=max_failing,
        review=review or (),
        block=block or (),
        max_unscored=max_unscored,
        view=view,
        junit=junit,
        tests=tests,
        tool=tool,
        mode=mode,
        skip=skip or (),
        now=now,
        all_windows=all_windows,
    )
    Console().print(result)
    if not result.passed:
        raise typer.Exit(1)
