"""samejudge translate."""

from pathlib import Path
from typing import Annotated

import typer


def translate(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    source: Annotated[
        str,
        typer.Option(
            "--from", metavar="TOOL:THRESHOLD", help="What you use now, such as deepeval:0.5."
        ),
    ],
    target: Annotated[str, typer.Option("--to", metavar="TOOL", help="The tool to switch to.")],
    metric: Annotated[
        str, typer.Option(help="faithfulness, answer_relevancy or context_relevancy.")
    ] = "faithfulness",
    view: Annotated[
        str, typer.Option(help="native, rescored, evidence, claims or aligned.")
    ] = "native",
) -> None:
    """Find the threshold in one tool that matches a threshold in another, and what would flip."""
    from rich.console import Console

    from samejudge.report import translation
    from samejudge.store.folder import RunFolder

    result = translation.translate(RunFolder(run), source, target, metric=metric, view=view)
    Console().print(result, crop=False)
