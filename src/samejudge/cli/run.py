"""samejudge run"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from samejudge.cli.options import DATA, JUDGE, OUTPUT, SCORING, taking


@taking(JUDGE, SCORING, DATA, OUTPUT)
def run(
    data: Annotated[
        list[Path],
        Argument(
            metavar="DATA",
            help="Questions, answers and passages: CSV, TSV, JSON, JSONL, Parquet or xlsx.",
        ),
    ],
    **options: Any,
) -> None:
    """Score a dataset with every tool, align the tools and write the report."""
    from samejudge.api import running

    finished = running.run(data[0] if len(data) == 1 else data, **options)

    from samejudge.report.terminal import print_summary

    print_summary(finished.summary)
