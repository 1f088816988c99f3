"""The bundled cases, live or recorded."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, override

from samejudge.api.planning import plan
from samejudge.api.progress import ProgressBar
from samejudge.api.running import complete
from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, Metric, View
from samejudge.data import cases
from samejudge.engine.thread import Background

if TYPE_CHECKING:
    from samejudge.api.results import Run

RECORDED_JUDGE = "batch:large-model"
RECORDING = Path(cases.__file__).with_name("replies.jsonl.zst")


def demo(*, all: bool = False, recorded: bool = False, **options: Any) -> Run:
    """Run five of the bundled cases, or `all`. The other keywords are those of `run`.

    With `recorded`, a large model's stored replies to every case go through the real tools.
    """
    recording = use_recording(options) if recorded else None
    options.setdefault("out", "runs/demo-recorded" if recorded else "runs/demo")
    job = plan(cases.bundled_cases(None if all or recorded else cases.DEMO_CASES), **options)
    observer = None if recorded or job.quiet else _RowByRow()
    return Background(complete(replace(job, recording=recording), observer)).result()


def use_recording(options: dict[str, Any]) -> Path:
    """Point the options at the recorded judge, and give its replies."""
    if options.setdefault("judge", RECORDED_JUDGE) != RECORDED_JUDGE:
        raise InputError("--recorded replays its own judge, so it takes no --judge.")
    return RECORDING


class _RowByRow(ProgressBar):
    """Also prints each case's scores as soon as it has them."""

    @override
    def row_done(self, row: Row, cells: Callable[[], list[Cell]]) -> None:
        super().row_done(row, cells)
        lines: dict[str, list[str]] = {}
        for cell in cells():
            if cell.view in (View.NATIVE, View.ALIGNED) and not cell.repeat:
                what = cell.metric.replace("_", " ")
                what += f", {cell.view}" if cell.metric == Metric.FAITHFULNESS else ""
                score = cell.status if cell.score is None else f"{cell.score:.2f}"
                lines.setdefault(what, []).append(f"{cell.tool} {score}")
        self.say("\n".join([row.id, *(f"  {k:<22} {'  '.join(v)}" for k, v in lines.items())]))
