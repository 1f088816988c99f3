"""The table that --dry-run prints."""

import pandas as pd
from rich.console import Console

from samejudge.report.display import numeric_table
from samejudge.report.quantities import dollars, duration
from samejudge.report.text import terminal


def print_forecast(forecast: pd.DataFrame) -> None:
    table = numeric_table("Tool", "Calls", "Tokens in", "Tokens out", "Cost", "Time")
    for tool, calls, read, written, cost, seconds in forecast.itertuples(name=None):
        table.add_row(
            terminal(tool),
            *(f"{count:,.0f}" for count in (calls, read, written)),
            "unknown" if pd.isna(cost) else dollars(cost),
            "unknown" if pd.isna(seconds) else duration(seconds),
        )
    console = Console()
    console.print(table)
    console.print(
        "\nAn estimate of the work still to do. No judge was called. Times assume a typical "
        "judge, and a reasoning model writes many more tokens."
    )
    if forecast["cost"].isna().any():
        console.print("For the cost, give --price IN,OUT in dollars per million tokens.")
