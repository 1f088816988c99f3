"""samejudge run"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from samejudge.cli.options import DATA, JUDGE, OUTPUT, SCORING, one_or_all, taking


@taking(JUDGE, SCORING, DATA, OUTPUT)
def run(
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA",
            help="Questions, answers and passages: CSV, TSV, JSON, JSONL, Parquet or xlsx.",
        ),
    ],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate calls, tokens, cost and time. Calls no judge.")
    ] = False,
    ray: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Spread the work over a Ray cluster. 'local' starts one."),
    ] = None,
    **options: Any,
) -> None:
    """Score a dataset with every tool, align the tools and write the report."""
    from samejudge.api import running

    result: Any = running.run(one_or_all(data), dry_run=dry_run, ray=ray, **options)

    # Imported only now, so that the judge does not wait for pandas.
    from samejudge.report.closing import print_summary
    from samejudge.report.forecast import print_forecast

    if dry_run:
        print_forecast(result)
    else:
        print_summary(result.summary, result.path)
