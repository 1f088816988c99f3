"""The pieces of work that a row needs from the judge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from importlib.metadata import version

from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Metric, Reason, View
from samejudge.harmonise.reference import shared_claims
from samejudge.judge.cell import Judge
from samejudge.judge.client import Client
from samejudge.judge.messages import digest
from samejudge.tools.adapter import Adapter, Outcome
from samejudge.tools.judgement import Judgement, judged


@dataclass(frozen=True, eq=False)
class Task:
    """One tool, metric and rung. No task waits for another, so batch rounds stay few."""

    adapter: Adapter
    metric: Metric
    rung: View
    repeat: int

    @cached_property
    def key(self) -> str:
        """Its name in the ledger. A new release of the tool or of samejudge judges afresh."""
        settings = [getattr(self.adapter, field.name) for field in fields(self.adapter)]
        tool = f"{self.adapter.name}@{self.adapter.info.version}#{digest(repr(settings))[:8]}"
        return f"{tool}|{self.metric}|{self.rung}|{self.repeat}|{version('samejudge')}"

    async def run(self, row: Row, client: Client, priority: int) -> Judgement:
        # The rung is no part of the cell's name, so a request that two rungs share is one draw.
        # Nor is the id, which for numbered rows shifts when one is added.
        cell = (
            digest(repr((row.question, row.answer, row.contexts))),
            self.adapter.name,
            self.metric.value,
        )
        judge = Judge(client, cell, self.repeat, priority)
        return await judged(self._work, row, self.metric, judge)

    async def _work(self, row: Row, judge: Judge) -> Outcome:
        if self.rung == View.NATIVE:
            return await self.adapter.score(row, self.metric, judge)
        if self.rung == View.EVIDENCE:
            return await self.adapter.score_on_passages(row, judge)
        claims = await shared_claims(row, judge.on_behalf_of(REFERENCE))
        if not claims:
            return Outcome(None, reasons=[Reason.NO_CLAIMS])
        outcome = await self.adapter.score_claims(row, [claim.text for claim in claims], judge)
        flags = [flag for claim in claims for flag in claim.flags]
        return replace(outcome, reasons=[*outcome.reasons, *flags])


def tasks_for(
    adapters: Sequence[Adapter], metrics: Sequence[Metric], repeats: int, *, native_only: bool
) -> list[Task]:
    return [
        Task(adapter, metric, rung, repeat)
        for adapter in adapters
        for metric in metrics
        if metric in adapter.metrics
        for repeat in range(repeats)
        for rung in _rungs(adapter, metric, native_only)
    ]


def _rungs(adapter: Adapter, metric: Metric, native_only: bool) -> Iterator[View]:
    yield View.NATIVE
    if native_only or metric != Metric.FAITHFULNESS or adapter.name == REFERENCE:
        return
    if adapter.labels and adapter.summarises_passages:
        yield View.EVIDENCE
    if adapter.labels:
        yield View.CLAIMS
