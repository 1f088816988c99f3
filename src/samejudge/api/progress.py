"""The progress bar, on standard error or in the notebook."""

import time
from collections.abc import Callable
from typing import override

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.core.scores import Cell
from samejudge.engine.observer import Observer
from samejudge.report.quantities import duration
from samejudge.report.text import terminal

_LONG_RUN_SECONDS = 15 * 60
_SECONDS_BETWEEN_LOG_LINES = 30
_FASTER = "For a faster judge, add one such as --judge openai:gpt-4.1-mini or --judge ollama:MODEL."


class ProgressBar(Observer):
    """Calls, failures and time left. Where no bar can be drawn, it logs a line now and then."""

    def __init__(self) -> None:
        self.console = Console(stderr=True)
        self._bar = Progress(
            TextColumn("Judging"),
            BarColumn(bar_width=12),
            TextColumn("{task.description}"),
            TimeElapsedColumn(),
            TextColumn("gone,"),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=self.console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            refresh_per_second=2,
            speed_estimate_period=600,
        )
        self._drawn = self.console.is_terminal or self.console.is_jupyter
        self._task = self._bar.add_task("")
        self._rows = self._rows_done = self._failed = self._tasks = self._tasks_done = 0
        self._start = self._logged = self._shown = 0.0
        self._embedded = False

    @override
    def say(self, message: str) -> None:
        self.console.print(terminal(message), soft_wrap=True)

    @override
    def started(self, pin: Pin | None, rows: int, tasks: int) -> None:
        self._rows, self._tasks, self._embedded = rows, tasks, bool(pin and pin.provider == "local")
        self._rows_done = self._tasks_done = 0
        self._start = self._logged = time.monotonic()
        self.say(f"Judging {rows:,} row{'s' * (rows != 1)}{f' with {pin.judge}' if pin else ''}.")
        if self._embedded and rows > 15:
            self.say(f"On a small CPU the embedded judge takes minutes for each row. {_FASTER}")
        self._bar.reset(self._task, total=tasks)
        if self._drawn:
            self._bar.start()

    @override
    def advanced(self, calls: int, failed: bool) -> None:
        self._tasks_done += 1
        self._failed += failed
        if (now := time.monotonic()) - self._shown < 0.25:
            return
        self._shown = now
        state = f"{self._rows_done:,}/{self._rows:,} rows, {calls:,} calls, {self._failed:,} failed"
        self._bar.update(self._task, completed=self._tasks_done, description=state)
        if not self._drawn and now - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged = now
            self.say(f"{state}, about {duration(self._seconds_left())} left.")

    @override
    def row_done(self, row: Row, cells: Callable[[], list[Cell]]) -> None:
        self._rows_done += 1
        if self._embedded and self._rows_done == 2 and self._seconds_left() > _LONG_RUN_SECONDS:
            self.say(
                f"At this pace the rest takes about {duration(self._seconds_left())}. "
                "Ctrl-C keeps every finished call, and --limit N takes a sample."
            )

    @override
    def stopped(self) -> None:
        if self._drawn:
            self._bar.stop()

    def _seconds_left(self) -> float:
        return (time.monotonic() - self._start) * (self._tasks / self._tasks_done - 1)
