"""Which tool notices which planted fault."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from samejudge.analysis.stats import Value, wilson
from samejudge.analysis.tables import RunTables
from samejudge.core.probes import Pair, Probe
from samejudge.core.scores import REFERENCE, Metric, Status, View


@dataclass(frozen=True, kw_only=True)
class Response:
    """One tool's scores on one probe's pairs. Each pair is in exactly one of the counts."""

    probe: Probe
    metric: Metric
    view: View
    tool: str
    lower: int
    same: int
    higher: int
    at_zero: int
    """The original scored 0, so its variant could not score lower."""
    failed: int
    unscored: int
    """A side has no score for another reason: no claims, a range, or a pending call."""
    by_definition: bool
    """The predicate passes this fault, so missing it is no mistake."""
    clustered: bool

    @property
    def compared(self) -> int:
        return self.lower + self.same + self.higher

    @property
    def rate(self) -> Value:
        """Detections for a fault, and false alarms for a harmless change."""
        return wilson(self.lower, self.compared, clustered=self.clustered)


def responses(tables: RunTables, pairs: Sequence[Pair]) -> Iterator[Response]:
    for probe in Probe:
        made = [pair for pair in pairs if pair.probe == probe and not pair.skipped]
        for metric in probe.metrics if made else ():
            for view in (View.NATIVE, View.ALIGNED):
                if view in tables.views(metric):
                    yield from _responses(tables, made, metric, view)


def _responses(
    tables: RunTables, pairs: Sequence[Pair], metric: Metric, view: View
) -> Iterator[Response]:
    info, probe = tables.info, pairs[0].probe
    originals, variants = [pair.original for pair in pairs], [pair.variant for pair in pairs]
    scores, statuses = tables.wide(metric, view), tables.wide(metric, view, field="status")
    for tool in scores.columns:
        if tool == REFERENCE and (metric, view) == (Metric.FAITHFULNESS, View.NATIVE):
            continue  # its native score is its aligned one
        before, after = (scores[tool].loc[ids].to_numpy() for ids in (originals, variants))
        broken = statuses[tool] == Status.FAILED
        failed = broken.loc[originals].to_numpy() | broken.loc[variants].to_numpy()
        scored = ~np.isnan(before - after)
        change = (after - before)[scored & (before != 0)]
        predicate = info.tools[tool].predicate if view == View.NATIVE else info.predicate
        yield Response(
            probe=probe,
            metric=metric,
            view=view,
            tool=tool,
            lower=int((change < 0).sum()),
            same=int((change == 0).sum()),
            higher=int((change > 0).sum()),
            at_zero=int(scored.sum()) - len(change),
            failed=int(failed.sum()),
            unscored=int((~scored & ~failed).sum()),
            by_definition=bool(probe.verdict and predicate and predicate.decides([probe.verdict])),
            clustered=not tables.clusters.loc[originals].is_unique,
        )
