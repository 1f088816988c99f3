"""Known faults, planted in the user's rows."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from os import PathLike
from random import Random
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from samejudge.api.planning import plan
from samejudge.api.running import PAIRS, complete
from samejudge.core.errors import InputError, unknown
from samejudge.core.probes import DISTRACTORS, Pair, Probe, Skip
from samejudge.core.rows import Dataset, Row
from samejudge.core.scores import Metric, Status
from samejudge.data.tables import Data
from samejudge.engine.job import Job
from samejudge.engine.thread import Background
from samejudge.harmonise.probes import can_probe, draft
from samejudge.harmonise.probes.editor import Editor
from samejudge.store.files import replacing
from samejudge.store.folder import RowResult, RunFolder

if TYPE_CHECKING:
    from samejudge.report.probes import ProbeReport

_UNWRITTEN = {Status.FAILED: Skip.FAILED, Status.PENDING: Skip.WAITING}


def probe(
    data: Data | Dataset,
    *,
    probes: str | Sequence[str] = tuple(Probe),
    limit: int = 20,
    **options: Any,
) -> ProbeReport:
    """Plant known faults in a seeded sample of `limit` rows, and see which tool notices.

    `probes` picks some of them. The other keywords are those of `run`.
    """
    if limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")
    job = plan(data, **options)
    if not options.get("out"):
        job = replace(job, folder=RunFolder(f"{job.folder.path}-probe"))
    if (job.folder.path / "scores.csv").exists() and not (job.folder.path / PAIRS).exists():
        raise InputError(f"{job.folder.path} holds a run. Give --out another folder.")
    planting = _Planting(job, _chosen(probes, job.metrics), limit)
    Background(complete(planting.job(), write=lambda f: load_probe(f.path).write())).result()
    return load_probe(job.folder.path)


def load_probe(path: str | PathLike[str]) -> ProbeReport:
    """Open a folder that `probe` wrote. It calls no judge and writes nothing."""
    from samejudge.report.probes import ProbeReport

    folder = RunFolder(path)
    try:
        lines = (folder.path / PAIRS).read_bytes().splitlines()
        pairs = list(map(TypeAdapter(Pair).validate_json, lines))
    except OSError, ValidationError:
        raise InputError(f"{path} is not a probe's folder: it has no readable {PAIRS}.") from None
    ids = {pair.original for pair in pairs} | {pair.variant for pair in pairs if not pair.skipped}
    if ids != {row.id for row in folder.rows()}:
        raise InputError(f"{path} holds the scores of other rows. Repeat its probe command.")
    return ProbeReport(folder, pairs)


class _Planting:
    """Two jobs: the judge writes the edits that no rule can, and then the tools score all."""

    def __init__(self, job: Job, probes: Sequence[Probe], limit: int) -> None:
        concerned = {metric for probe in probes for metric in probe.metrics}
        self._job = replace(job, metrics=tuple(m for m in job.metrics if m in concerned))
        seed = job.judge.seed
        # Ready-made claims describe the original answer alone, so both sides go without.
        pool = [replace(row, claims=None) for row in job.dataset.rows if can_probe(row)]
        if not pool:
            raise InputError(
                f"{job.dataset.name} has no row to probe. One needs an answer and a passage, "
                "and must not be labelled unfaithful."
            )
        order = Random(seed).sample(range(len(pool)), len(pool))  # a larger limit keeps these rows
        self._originals = [pool[index] for index in sorted(order[:limit])]
        self._notes = tuple(_sampling_notes(len(job.dataset.rows), len(pool), limit, seed))
        drafts = [each for row in self._originals for each in draft(row, probes, pool, seed)]
        self._pairs = {pair.variant: pair for pair, _ in drafts}
        self._variants = {row.id: row for pair, row in drafts if not pair.skipped}
        if clash := self._pairs.keys() & {row.id for row in self._originals}:
            raise InputError(f"The id {min(clash)!r} is also the id of a variant. Rename it.")
        if not self._variants:
            raise InputError(
                f"None of the {len(self._originals):,} rows fits {', '.join(probes)}. "
                "Give other --probes or a larger --limit."
            )

    def job(self) -> Job:
        rows = [row for row in self._variants.values() if self._pairs[row.id].author == "judge"]
        editing = replace(
            self._job,
            dataset=replace(self._job.dataset, rows=rows),
            adapters=[Editor()],
            metrics=Editor.metrics,
            repeats=1,
        )
        return replace(self._job, prelude=(editing, self._scoring))

    def _scoring(self, edits: Iterable[RowResult]) -> Job:
        for row, (cell,), judged in edits:
            if edited := next(iter(judged), None):
                self._variants[row.id] = replace(row, answer=edited.claims[0].text)
            else:
                why = _UNWRITTEN.get(cell.status) or Skip(cell.reason.partition(";")[0])
                self._pairs[row.id] = replace(self._pairs[row.id], skipped=why)
                del self._variants[row.id]
        with replacing(self._job.folder.path / PAIRS) as file:
            for variant, pair in self._pairs.items():
                line = asdict(pair) | {"variant": None if pair.skipped else variant}
                file.write(json.dumps(line, ensure_ascii=False) + "\n")
        rows: list[Row] = [*self._originals, *self._variants.values()]
        needs = {variant: self._pairs[variant].probe.metrics for variant in self._variants}
        dataset = self._job.dataset
        return replace(
            self._job,
            dataset=replace(dataset, rows=rows, notes=(*self._notes, *dataset.notes)),
            only={variant: needed[0] for variant, needed in needs.items() if len(needed) == 1},
        )


def _chosen(names: str | Sequence[str], metrics: Sequence[Metric]) -> list[Probe]:
    known = {probe.value: (probe,) for probe in Probe} | {"distractors": DISTRACTORS}
    wanted: set[Probe] = set()
    for name in filter(None, map(str.strip, names.split(",") if isinstance(names, str) else names)):
        if name not in known:
            raise unknown("probe", name, known)
        wanted.update(known[name])
    if chosen := [probe for probe in Probe if probe in wanted and set(probe.metrics) & {*metrics}]:
        return chosen
    raise InputError(f"--probes names no probe of {' or '.join(metrics)}.")


def _sampling_notes(rows: int, usable: int, limit: int, seed: int) -> Iterable[str]:
    if limit < usable:
        yield (
            f"A random sample of {limit:,} of {usable:,} rows, drawn with seed {seed}, as every "
            "probe multiplies the cost. --limit takes more."
        )
    if usable < rows:
        yield f"Rows left out, as incomplete or labelled unfaithful: {rows - usable:,}."
