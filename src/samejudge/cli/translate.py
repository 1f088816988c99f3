"""samejudge translate"""

from typing import Annotated, Any

from typer import Option

from samejudge.cli.options import VIEW, RunArgument, option, taking
from samejudge.core.scores import Metric


@taking({"metric": option(str, "Scoring", "NAME", f"{', '.join(Metric)}.", "faithfulness")}, VIEW)
def translate(
    run: RunArgument,
    source: Annotated[
        str,
        Option("--from", metavar="TOOL:THRESHOLD", help="What you use now, such as deepeval:0.5."),
    ],
    target: Annotated[str, Option("--to", metavar="TOOL", help="The tool to switch to.")],
    **options: Any,
) -> None:
    """Find the threshold in one tool that matches a threshold in another, and what would flip."""
    from rich.console import Console

    from samejudge.analysis.switching import switch
    from samejudge.report.translation import SwitchResult
    from samejudge.store.folder import RunFolder

    Console().print(SwitchResult(switch(RunFolder(run), source, target, **options)), crop=False)
