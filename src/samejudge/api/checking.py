"""The judge's check."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from random import Random
from typing import TYPE_CHECKING, Any

from samejudge.api.demonstrating import use_recording
from samejudge.api.planning import plan
from samejudge.api.running import CHECK_DATA, complete
from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.verdicts import Verdict
from samejudge.data.cases import bundled_cases
from samejudge.engine.thread import Background
from samejudge.harmonise.reference import Reference
from samejudge.store.checks import keep_check

if TYPE_CHECKING:
    from samejudge.report.check import CheckReport

_FEWEST_CASES = 12


def check(*, limit: int | None = None, recorded: bool = False, **options: Any) -> CheckReport:
    """Run the known-answer cases on a judge, and keep the result for later runs under its pin.

    `limit` takes a seeded sample, and `recorded` checks the judge that `demo` can replay. The
    other keywords are the judge's options of `run`, with `tools`, `out` and `quiet`.
    """
    if limit is not None and limit < _FEWEST_CASES:
        raise InputError(f"A check needs --limit {_FEWEST_CASES} or more, not {limit}.")
    recording = use_recording(options) if recorded else None
    name = re.sub(r"[^\w.]+", "-", options.get("judge", "local"))
    options.setdefault("out", f"runs/check-{name}")
    cases = bundled_cases()
    options.update(metrics="faithfulness", native_only=True)
    job = plan(cases, **options)
    for adapter in job.adapters:
        if adapter.own_judge or not adapter.predicate:
            raise InputError(
                f"{adapter.name} cannot check a judge: a tool must ask it and declare a predicate."
            )
    if (job.folder.path / "scores.csv").exists() and job.folder.info().data != CHECK_DATA:
        raise InputError(f"{job.folder.path} holds a run. Give --out another folder.")
    job = replace(
        job,
        dataset=replace(cases, name=CHECK_DATA, rows=_sample(cases.rows, limit, job.judge.seed)),
        adapters=[*job.adapters, Reference()],
        recording=recording,
    )
    Background(complete(job, write=lambda _: None)).result()

    from samejudge.report.check import CheckReport

    report = CheckReport(job.folder)
    if (pin := report.info.pin) and keep_check(pin, report.result):
        report.notes.append("Reports under this pin will show this result.")
    else:
        report.notes.append("Reports go on showing an earlier, fuller check of this judge.")
    return report


def _sample(rows: Sequence[Row], limit: int | None, seed: int) -> list[Row]:
    """The verdicts take turns. Refusals are left out: no predicate says how they should score."""
    rows = [row for row in rows if row.extra["expected_verdict"] in Verdict]
    drawn: dict[str, count[int]] = defaultdict(count)
    shuffled = Random(seed).sample(rows, len(rows))
    turns = {row.id: next(drawn[row.extra["expected_verdict"]]) for row in shuffled}
    chosen = set(sorted(turns, key=turns.__getitem__)[:limit])
    return [row for row in rows if row.id in chosen]
