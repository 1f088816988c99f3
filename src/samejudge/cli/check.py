"""samejudge check"""

from typing import Annotated, Any

from typer import Option

from samejudge.cli.options import JUDGE, OUTPUT, SCORING, taking


@taking(JUDGE, {"tools": SCORING["tools"], "out": OUTPUT["out"], "quiet": OUTPUT["quiet"]})
def check(
    limit: Annotated[
        int | None, Option(metavar="N", help="A quicker check, on a seeded sample of 12 or more.")
    ] = None,
    recorded: Annotated[
        bool, Option("--recorded", help="Check the recorded replies of a large model.")
    ] = False,
    **options: Any,
) -> None:
    """Run the known-answer cases on a judge: is it fit to use, and where does it fail?"""
    from rich.console import Console

    from samejudge.api import checking

    Console().print(checking.check(limit=limit, recorded=recorded, **options))
