"""samejudge report"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from samejudge.cli.options import ANALYSIS, RunArgument, taking
from samejudge.report.text import printable


@taking(ANALYSIS)
def report(
    run: RunArgument,
    no_text: Annotated[
        bool | None,
        Option("--no-text/--text", help="Leave users' text out of the reports, or put it back."),
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also write tables as CSV and LaTeX, figures as PDF and SVG."),
    ] = None,
    **options: Any,
) -> None:
    """Rebuild the report from a run folder. No judge is called."""
    from samejudge.api.results import Run
    from samejudge.report.closing import print_summary

    opened = Run(run)
    opened.report(no_text=no_text, export=export, **options)
    print_summary(opened.summary, opened.path)
    if export:
        print(printable(f"Tables and figures: {export}"))
