"""One layout for the terminal, `print` and the notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from io import StringIO
from textwrap import fill

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from samejudge.report.text import one_line

_WIDTH = 80

_PAGE = (
    '<pre class="tex2jax_ignore mathjax_ignore" style="background:{background};color:{foreground};'
    'font:13px/1.4 Menlo,Consolas,monospace;padding:1em;white-space:pre;overflow-x:auto">'
    "{code}</pre>"
)
# Paper, ink, and the eight terminal colours in shades that read on white.
_THEME = TerminalTheme(
    (255, 255, 255),
    (0, 0, 0),
    [
        (0, 0, 0),
        (190, 40, 30),
        (0, 115, 85),
        (150, 95, 0),
        (0, 95, 175),
        (150, 60, 140),
        (0, 110, 130),
        (110, 110, 110),
    ],
)


class Displayed(ABC):
    @abstractmethod
    def __rich__(self) -> RenderableType: ...

    def __repr__(self) -> str:
        return "\n".join(line.rstrip() for line in self._recorded().export_text().splitlines())

    def _repr_html_(self) -> str:
        return self._recorded().export_html(theme=_THEME, code_format=_PAGE, inline_styles=True)

    def _recorded(self) -> Console:
        console = Console(file=StringIO(), width=_WIDTH, record=True, force_jupyter=False)
        console.print(self, crop=False)  # A command to paste may be longer than a line.
        return console


def hanging(items: Iterable[tuple[Text, RenderableType]], width: int | None = None) -> Table:
    """Labels on the left, each with its content wrapped beside it."""
    grid = Table.grid(padding=(0, 2, 0, 0))
    grid.add_column(width=width, no_wrap=True)
    grid.add_column(overflow="fold")
    for label, content in items:
        grid.add_row(label, content)
    return grid


def ruled(*columns: Column) -> Table:
    """A table with a line under its headings."""
    return Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )


def numeric_table(first: str, *headings: str) -> Table:
    """A column of names, then columns of numbers."""
    numbers = (Column(heading, justify="right", no_wrap=True) for heading in headings)
    return ruled(Column(first, overflow="fold"), *numbers)


def side_by_side(lines: Sequence[Sequence[Text]]) -> list[Text]:
    """Lines of equally many cells, in columns. Unlike a table's, they wrap when there are many."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*lines, strict=True)]
    return [
        Text("   ").join(
            cell + " " * (width - cell.cell_len) for cell, width in zip(line, widths, strict=True)
        )
        for line in lines
    ]


def signature(line: str) -> Text:
    """The signature, broken only between its fields."""
    wrapped = fill(one_line(line).replace("|", "| "), _WIDTH, break_on_hyphens=False)
    return Text(wrapped.replace("| ", "|"), "dim")
