"""The table that --dry-run prints."""

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

from samejudge.report.text import duration, terminal


def print_forecast(forecast: pd.DataFrame) -> None:
    table = Table("Tool", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in ("Calls", "Tokens in", "Tokens out", "Cost", "Time"):
        table.add_column(heading, justify="right")
    for tool, calls, read, written, cost, seconds in forecast.itertuples(name=None):
        table.add_row(
            terminal(tool),
            *(f"{count:,.0f}" for count in (calls, read, written)),
            "unknown" if pd.isna(cost) else f"${cost:,.{2 if cost >= 0.1 else 4}f}",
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
