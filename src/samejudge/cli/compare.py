"""samejudge compare"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from samejudge.cli.options import ANALYSIS, OUTPUT, taking


@taking(ANALYSIS, {"no_text": OUTPUT["no_text"]})
def compare(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...",
            help="Ragas tables, DeepEval test runs, LlamaIndex results, wide tables, run folders.",
        ),
    ],
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help="The run folder to write.", show_default="runs/compare"),
    ] = None,
    scores: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="A table's score columns, each NAME or TOOL:METRIC=NAME."),
    ] = None,
    **options: Any,
) -> None:
    """Compare existing score files or run folders. No judge is called."""
    from samejudge.api import comparing
    from samejudge.report.closing import print_summary

    run = comparing.compare(*files, out=out, scores=scores, **options)
    print_summary(run.summary, run.path)
