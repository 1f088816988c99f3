"""A report's table in the terminal."""

from rich.console import Group
from rich.text import Text

from samejudge.report.display import ruled
from samejudge.report.tables.table import Shown, Table
from samejudge.report.text import terminal


def grid(table: Table) -> Group:
    columns, rows, footnotes = table.layout
    drawn = ruled()
    for column in columns:
        heading = _cell(Shown(column.heading, footnote=column.footnote))
        drawn.add_column(heading, justify="right" if column.numeric else "left", overflow="fold")
    for row in rows:
        drawn.add_row(*map(_cell, row))
    notes = [table.note, *(f"[{letter}] {remark}" for letter, remark in footnotes.items())]
    below = [terminal(" ".join(notes).strip(), "dim")] if any(notes) else []
    return Group(terminal(table.title, "bold"), drawn, *below, "")


def _cell(cell: Shown) -> Text:
    text = terminal(cell.text)
    if cell.interval:
        text.append(f" ({cell.interval.replace('% to ', '–')})", "dim")
    return text.append(f" [{cell.footnote}]" if cell.footnote else "")
