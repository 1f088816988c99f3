"""samejudge compare"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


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
    column: Annotated[
        list[str] | None,
        Option(metavar="ROLE=NAME", help="A column's role, such as id=NAME or faithful=NAME."),
    ] = None,
    threshold: Annotated[
        list[str] | None,
        Option(metavar="[TOOL=]VALUE", help="The lowest score that passes."),
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Labels to measure accuracy against.")
    ] = None,
    labels_random: Annotated[
        bool, Option("--labels-random", help="The labelled rows are a random sample.")
    ] = False,
    label_words: Annotated[
        list[str] | None,
        Option(metavar="WORD=true,WORD=false", help="The meaning of unusual labels."),
    ] = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Split the analysis by this column.")
    ] = None,
    no_text: Annotated[
        bool, Option("--no-text", help="Leave users' text out of the reports.")
    ] = False,
) -> None:
    """Compare existing score files or run folders. No judge is called."""
    from samejudge.api import comparing
    from samejudge.report.terminal import print_summary

    run = comparing.compare(
        *files,
        out=out,
        scores=scores,
        column=column,
        threshold=threshold,
        labels=labels,
        labels_random=labels_random,
        label_words=label_words,
        by=by,
        no_text=no_text,
    )
    print_summary(run.summary, run.path)
