"""What the engine tells whoever is watching."""

from collections.abc import Callable

from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.core.scores import Cell


class Observer:
    """Hears everything and shows nothing. Its methods run on the engine's thread."""

    def say(self, message: str) -> None:
        """Something the user should read now."""

    def started(self, pin: Pin | None, rows: int, tasks: int) -> None:
        """This many rows still need this many tasks. There is no pin if none asks the judge."""

    def advanced(self, calls: int, failed: bool) -> None:
        """One more task is done."""

    def row_done(self, row: Row, cells: Callable[[], list[Cell]]) -> None:
        """Every tool is through with the row."""

    def stopped(self) -> None:
        """The judge is no longer needed."""
