"""samejudge report"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def report(
    run: Annotated[Path, Argument(help="A run folder.")],
    threshold: Annotated[
        list[str] | None,
        Option(metavar="[TOOL=]VALUE", help="The lowest score that passes. Replaces the run's."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Split the analysis by this column.")
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Labels to join to the run's rows.")
    ] = None,
    labels_random: Annotated[
        bool, Option("--labels-random", help="The labelled rows are a random sample.")
    ] = False,
    label_words: Annotated[
        list[str] | None,
        Option(metavar="WORD=true,WORD=false", help="The meaning of unusual labels."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="A column of the labels, such as faithful=NAME."),
    ] = None,
    no_text: Annotated[
        bool | None,
        Option("--no-text/--text", help="Leave users' text out of the reports, or put it back."),
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also write tables as CSV and LaTeX, figures as PDF and SVG."),
    ] = None,
) -> None:
    """Rebuild the report from a run folder. No judge is called."""
    from rich.console import Console

    from samejudge.api.results import Run
    from samejudge.report.terminal import print_summary
    from samejudge.report.text import terminal

    opened, console = Run(run), Console()
    opened.report(threshold, by, labels, labels_random, label_words, column, no_text, export)
    print_summary(opened.summary, opened.path, console)
    if export:
        console.print(terminal(f"Tables and figures: {export}"), soft_wrap=True)
