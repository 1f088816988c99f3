"""From a row's judgements to its cells in every view. No judge is involved."""

from collections.abc import Iterator, Mapping

from samejudge.core.scores import (
    DECIMALS,
    REFERENCE,
    Cell,
    JudgedClaims,
    Metric,
    Reason,
    Status,
    View,
)
from samejudge.core.verdicts import Predicate
from samejudge.harmonise.tasks import Task
from samejudge.tools.adapter import Adapter
from samejudge.tools.judgement import Judgement

# score, low, high, status, reason
type _Result = tuple[float | None, float | None, float | None, Status, str]


def cells_of(
    row_id: str, judgements: Mapping[Task, Judgement], predicate: Predicate
) -> Iterator[Cell]:
    rungs: dict[tuple[str, Metric, int], dict[View, Judgement]] = {}
    for task, judgement in judgements.items():
        rungs.setdefault((task.adapter.name, task.metric, task.repeat), {})[task.rung] = judgement
    for task in judgements:
        if task.rung != View.NATIVE:
            continue
        adapter, metric, repeat = task.adapter, task.metric, task.repeat
        own = rungs[adapter.name, metric, repeat]
        reference = rungs.get((REFERENCE, metric, repeat))
        views = {View.NATIVE: _as_judged(own[View.NATIVE])}
        if metric == Metric.FAITHFULNESS and (View.CLAIMS in own or adapter.name == REFERENCE):
            views |= _ladder(adapter, own, predicate)
        elif metric == Metric.ANSWER_RELEVANCY and reference:
            views[View.RESCORED] = _unless_declined(own[View.NATIVE], reference[View.NATIVE])
        for view, result in views.items():
            native = view == View.NATIVE and adapter.name != REFERENCE
            means = adapter.predicate if native else predicate
            shown = means if metric == Metric.FAITHFULNESS else None
            yield Cell(row_id, adapter.name, metric, view, repeat, shown, *result)


def claims_of(row_id: str, judgements: Mapping[Task, Judgement]) -> Iterator[JudgedClaims]:
    for task, judgement in judgements.items():
        if judgement.claims:
            shared = task.adapter.name == REFERENCE and task.metric == Metric.FAITHFULNESS
            yield JudgedClaims(
                id=row_id,
                tool=task.adapter.name,
                metric=task.metric,
                view=View.CLAIMS if shared else task.rung,
                repeat=task.repeat,
                claims=judgement.claims,
            )


def _ladder(
    adapter: Adapter, rungs: Mapping[View, Judgement], predicate: Predicate
) -> dict[View, _Result]:
    """A rung that leaves the tool unchanged has no judgement of its own, and copies its score."""
    expressible = predicate.expressible(adapter.labels.values())
    native = rungs[View.NATIVE]
    rescored = _recounted(native, predicate, expressible)
    if adapter.name == REFERENCE:
        return dict.fromkeys(View, rescored)
    evidence, shared = rungs.get(View.EVIDENCE), rungs[View.CLAIMS]
    return {
        View.RESCORED: rescored,
        View.EVIDENCE: _recounted(evidence, predicate, expressible) if evidence else rescored,
        View.CLAIMS: _recounted(shared, predicate, expressible, all_or_none=adapter.whole_answer),
        View.ALIGNED: _recounted(shared, predicate, expressible),
    }


def _recounted(
    judgement: Judgement, predicate: Predicate, expressible: bool, *, all_or_none: bool = False
) -> _Result:
    """The share of the judgement's claims that pass the predicate."""
    reason = "; ".join(judgement.reasons)
    if judgement.score is None:
        return _as_judged(judgement)
    if not judgement.claims:
        return None, None, None, Status.SKIPPED, reason
    if not all(claim.verdicts for claim in judgement.claims):
        return None, None, None, Status.FAILED, reason
    low, high = (
        float(share == 1) if all_or_none else round(share, DECIMALS)
        for share in predicate.bounds([claim.verdicts for claim in judgement.claims])
    )
    if expressible:
        return low, None, None, judgement.status, reason
    # Even a row without undecided claims keeps no score: those rows alone would flatter the tool.
    return None, low, high, Status.RANGE, "; ".join((Reason.UNDECIDED, *judgement.reasons))


def _unless_declined(own: Judgement, reference: Judgement) -> _Result:
    """Relevancy with declined answers set aside. That is unknown while the reference has failed."""
    if reference.score is not None:
        return _as_judged(own)
    return _as_judged(reference)


def _as_judged(judgement: Judgement) -> _Result:
    return judgement.score, None, None, judgement.status, "; ".join(judgement.reasons)
