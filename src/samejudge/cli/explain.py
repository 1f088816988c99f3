"""samejudge explain"""

from typing import Annotated

from typer import Argument

from samejudge.cli.options import RunArgument


def explain(
    run: RunArgument,
    row_id: Annotated[str, Argument(metavar="ID", help="The id of one of its rows.")],
) -> None:
    """Show one row: its claims, each tool's verdicts, the evidence, and why the tools differ."""
    from rich.console import Console

    from samejudge.analysis import explanation
    from samejudge.report.explanation import RowExplanation
    from samejudge.store.folder import RunFolder

    Console().print(RowExplanation(explanation.explain(RunFolder(run), row_id)))
