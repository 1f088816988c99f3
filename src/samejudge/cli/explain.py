"""samejudge explain."""

from pathlib import Path
from typing import Annotated

import typer


def explain(
    run: Annotated[Path, typer.Argument(help="A run folder.")],
    row_id: Annotated[str, typer.Argument(metavar="ID", help="The id of one of its rows.")],
) -> None:
    """Show one row: its claims, each tool's verdicts, the evidence, and why the tools differ."""
    from rich.console import Console

    from samejudge.analysis import explanation
    from samejudge.report.explanation import RowExplanation
    from samejudge.store.folder import RunFolder

    Console().print(RowExplanation(explanation.explain(RunFolder(run), row_id)))
