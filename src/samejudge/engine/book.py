"""A job's judgements, as the ledger holds them."""

from collections import defaultdict
from collections.abc import Iterator
from sqlite3 import DataError

from pydantic import TypeAdapter, ValidationError

from samejudge.core.scores import REFERENCE, Cell, Metric, Status, View
from samejudge.engine.job import Job
from samejudge.harmonise.ladder import cells_of, claims_of
from samejudge.harmonise.tasks import Task
from samejudge.judge.ledger import Ledger
from samejudge.judge.prices import Price
from samejudge.store.folder import RowResult, data_hash
from samejudge.store.info import Usage
from samejudge.tools.judgement import PENDING, Judgement

_JUDGEMENT = TypeAdapter(Judgement)


class Book:
    """Judgements are filed under a digest of their row, so a changed row is simply a new one."""

    def __init__(self, job: Job, ledger: Ledger) -> None:
        self.pending = 0
        self.unwrapped = 0
        self._ledger = ledger
        self._usage: dict[tuple[str, Metric, bool], list[int]] = defaultdict(lambda: [0, 0, 0])
        self._turn_to(job)

    def stages(self) -> Iterator[list[tuple[int, list[Task]]]]:
        """The open work of the prelude, then of the job. Usage and pending work carry over."""
        if self.job.prelude:
            first, settle = self.job.prelude
            self._turn_to(first)
            yield from self.stages()
            self._turn_to(settle(self.results()))
        if work := list(self.open_tasks()):
            yield work

    def open_tasks(self) -> Iterator[tuple[int, list[Task]]]:
        """Each row that is not finished, by its position, with the tasks it lacks."""
        for index, digest in enumerate(self._digests):
            done = self._ledger.finished_tasks(digest)
            if tasks := [task for task in self.job.tasks_of(index) if task.key not in done]:
                yield index, tasks

    def keep(self, index: int, task: Task, judgement: Judgement) -> None:
        text = _JUDGEMENT.dump_json(judgement, exclude_defaults=True).decode()
        # Code without a version may have changed by the next run. Its calls are still reused.
        final = judgement.final and task.adapter.info.version is not None
        self._ledger.keep(self._digests[index], task.key, text, final=final)

    def cells(self, index: int) -> list[Cell]:
        row = self.job.dataset.rows[index]
        return list(cells_of(row.id, self._judgements(index), self.job.predicate))

    def results(self) -> Iterator[RowResult]:
        """Every row with its cells and claims. Usage and pending work are tallied on the way."""
        for index, row in enumerate(self.job.dataset.rows):
            judgements = self._judgements(index)
            self._tally(judgements)
            cells = cells_of(row.id, judgements, self.job.predicate)
            yield row, cells, claims_of(row.id, judgements)

    def usage(self, price: Price | None) -> tuple[Usage, ...]:
        return tuple(
            Usage(
                tool=tool,
                metric=metric,
                purpose="native" if native else "alignment",
                calls=calls,
                input_tokens=tokens_in,
                output_tokens=tokens_out,
                cost=price.of(tokens_in, tokens_out) if price else None,
            )
            for (tool, metric, native), (calls, tokens_in, tokens_out) in self._usage.items()
        )

    def _turn_to(self, job: Job) -> None:
        self.job = job
        self._digests = [data_hash([row])[:32] + (row.defect or "") for row in job.dataset.rows]

    def _judgements(self, index: int) -> dict[Task, Judgement]:
        kept = self._ledger.judgements(self._digests[index])
        try:
            return {
                task: _JUDGEMENT.validate_json(kept[task.key]) if task.key in kept else PENDING
                for task in self.job.tasks_of(index)
            }
        except ValidationError:
            raise DataError("a judgement cannot be read") from None  # the ledger names its file

    def _tally(self, judgements: dict[Task, Judgement]) -> None:
        counted: set[tuple[str, str]] = set()  # a request that two rungs share is the first's
        for task, judgement in judgements.items():
            self.pending += judgement.status == Status.PENDING
            self.unwrapped += judgement.unwrapped
            tool = task.adapter.name
            totals = self._usage[tool, task.metric, task.rung == View.NATIVE and tool != REFERENCE]
            for key, (tokens_in, tokens_out) in judgement.tokens.items():
                if (tool, key) not in counted:
                    counted.add((tool, key))
                    totals[0] += 1
                    totals[1] += tokens_in
                    totals[2] += tokens_out
