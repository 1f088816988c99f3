"""Everything that defines a run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from samejudge.core.rows import Dataset
from samejudge.core.scores import Metric
from samejudge.core.verdicts import Predicate
from samejudge.harmonise.tasks import Task, tasks_for
from samejudge.judge.connection import JudgeOptions
from samejudge.store.folder import RowResult, RunFolder, data_hash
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
    dry_run: bool = False
    ray: str | None = None
    batch_results: Sequence[Path] = ()
    recording: Path | None = None
    """Replies to put in the ledger first, in place of a live judge."""
    only: Mapping[str, Metric] = field(default_factory=dict)
    """By id, the rows that need just one of the metrics."""
    prelude: tuple[Job, Callable[[Iterable[RowResult]], Job]] | None = None
    """A job to do first on the same client, and how its results settle this one's rows."""
    preload: Callable[[], object] = lambda: None
    """Imports that the caller needs afterwards, to be done while the judge is busy."""

    @cached_property
    def data_hash(self) -> str:
        return data_hash(self.dataset.rows)

    @property
    def asks_judge(self) -> bool:
        jobs = (self, self.prelude[0]) if self.prelude else (self,)
        return any(adapter.asks_judge for job in jobs for adapter in job.adapters)

    @cached_property
    def tasks(self) -> list[Task]:
        return tasks_for(self.adapters, self.metrics, self.repeats, native_only=self.native_only)

    def tasks_of(self, index: int) -> list[Task]:
        metric = self.only and self.only.get(self.dataset.rows[index].id)
        return [task for task in self.tasks if task.metric == metric] if metric else self.tasks
