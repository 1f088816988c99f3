"""samejudge demo"""

from typing import Annotated, Any

from typer import Option

from samejudge.cli.options import JUDGE, OUTPUT, SCORING, taking


@taking(JUDGE, SCORING, OUTPUT)
def demo(
    all_cases: Annotated[
        bool, Option("--all", help="Run every bundled case instead of five.")
    ] = False,
    recorded: Annotated[
        bool,
        Option("--recorded", help="Replay a large model's replies to every case. Needs no judge."),
    ] = False,
    **options: Any,
) -> None:
    """Run the bundled cases, live on the embedded judge, and explain each."""
    from rich.console import Console

    from samejudge.api import demonstrating
    from samejudge.data.cases import DEMO_CASES

    run = demonstrating.demo(all=all_cases, recorded=recorded, **options)

    from samejudge.report.closing import print_summary

    console = Console()
    for case in DEMO_CASES:
        console.print(run.explain(case).compact(), "")
    print_summary(run.summary, run.path, console)
