"""Everything that defines a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from samejudge.core.rows import Dataset
from samejudge.core.scores import Metric
from samejudge.core.verdicts import Predicate
from samejudge.harmonise.tasks import Task, tasks_for
from samejudge.judge.connection import JudgeOptions
from samejudge.store.folder import RunFolder
from samejudge.tools.adapter import Adapter


@dataclass(frozen=True, kw_only=True)
class Job:
    dataset: Dataset
    folder: RunFolder
    judge: JudgeOptions
    adapters: Sequence[Adapter]
    metrics: tuple[Metric, ...]
    predicate: Predicate
    native_only: bool
    repeats: int
    thresholds: dict[str, float] = field(default_factory=dict)
    no_text: bool = False
    labels_random: bool = False
    quiet: bool = False
    batch_results: Sequence[Path] = ()
    recording: Path | None = None
    """Replies to put in the ledger first, in place of a live judge."""

    @cached_property
    def tasks(self) -> list[Task]:
        return tasks_for(self.adapters, self.metrics, self.repeats, native_only=self.native_only)
