"""Whether alignment meets its targets, and where the tools still differ."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from samejudge.stats import Estimate, Interval, Value, wilson

from ..results import TOOLS, VERDICTS, Result
from .measures import Sample
from .page import PAIRS, Block, estimate, number, table


def misses(sample: Sample, targets: Mapping[str, float]) -> dict[str, list[str]]:
    """For each target, what falls short of it. An undefined figure meets no target."""
    aligned = {PAIRS[pair]: views["aligned"] for pair, views in sample.pairs.items()}
    gaps = {name: pair.scores.mean_absolute_gap for name, pair in aligned.items()}
    kappas = {name: pair.decisions.kappa for name, pair in aligned.items()}
    changes = {TOOLS[tool]: found.differences[0].auroc for tool, found in sample.changes.items()}
    failed = sample.failed.mean()
    return {
        f"Aligned gap at most {targets['gap']} for every pair": _outside(gaps, 0, targets["gap"]),
        f"Aligned kappa at least {targets['kappa']} for every pair": _outside(
            kappas, targets["kappa"], 1
        ),
        f"At most {targets['failed']:.0%} of cells failed": (
            [f"{failed:.1%}"] if failed > targets["failed"] else []
        ),
        "No drop in AUROC whose paired interval excludes 0": [
            f"{tool} {number(change, '+z.3f')}"
            for tool, change in changes.items()
            if not _holds_up(change)
        ],
    }


def scorecard(samples: Sequence[Sample], targets: Mapping[str, float]) -> str:
    found = [misses(sample, targets) for sample in samples]
    lines = (
        [target, *(f"**missed**: {'; '.join(f[target])}" if f[target] else "met" for f in found)]
        for target in found[0]
    )
    return table(["Target", *(sample.title for sample in samples)], lines)


def remainder(samples: Sequence[Sample]) -> Iterator[Block]:
    """The shared claims on which the tools' own verdict prompts differ."""
    lines = []
    for sample in samples:
        claims = sample.result.table("verdicts").dropna(subset=list(TOOLS))
        split = claims[claims[list(TOOLS)].nunique(axis="columns") > 1]
        total, contested = (
            part.groupby("reference")["claims"].sum().reindex(VERDICTS, fill_value=0)
            for part in (claims, split)
        )
        lines.append([sample.title, *(f"{contested[v]} of {total[v]}" for v in VERDICTS)])
        if not split.empty:
            dissents = split.groupby(split.apply(_dissent, axis="columns"))["claims"].sum()
            yield (
                f"**{sample.title}.** The tools split on {contested.sum()} of {total.sum()} "
                f"claims. The reference calls {contested.max()} of those {contested.idxmax()}, "
                f"and in {dissents.max()} {dissents.idxmax()}."
            )
    yield table(["Claims that split the tools, by the reference's verdict", *VERDICTS], lines)


def kinds(result: Result, target: float) -> str:
    cases = result.rows.join(result.findings()).query("split == 'held-out'")
    faulty = cases.dropna(subset="expected_kind")
    wrong = faulty.index[faulty["kind"] != faulty["expected_kind"]]
    right = len(faulty) - len(wrong)
    sound = cases.drop(faulty.index)
    text = (
        f"The reference names the expected kind, and no other, in {right} of the {len(faulty)} "
        f"held-out cases that have a fault: {estimate(wilson(right, len(faulty)), '.0%')}. "
        f"The target of {target:.0%} is {'met' if right >= target * len(faulty) else '**missed**'}."
    )
    if len(wrong):
        text += f" It errs on {', '.join(f'`{case}`' for case in wrong)}."
    if len(sound):
        alarms = sound["verdict"].isin(VERDICTS[1:]).sum()
        text += f" It finds a fault in {alarms} of the other {len(sound)}."
    return text


def _outside(figures: Mapping[str, Value], low: float, high: float) -> list[str]:
    return [
        f"{name} {number(figure)}"
        for name, figure in figures.items()
        if not (isinstance(figure, Estimate) and low <= round(figure.value, 12) <= high)
    ]


def _holds_up(change: Value) -> bool:
    """A drop is excused only by an interval that reaches 0."""
    if not isinstance(change, Estimate):
        return False
    return (change.interval.high if isinstance(change.interval, Interval) else change.value) >= 0


def _dissent(claim: pd.Series[str]) -> str:
    votes = claim[list(TOOLS)]
    ((tool, vote),) = votes.drop_duplicates(keep=False).items()
    return f"{TOOLS[str(tool)]} alone {'passes' if vote == 'pass' else 'fails'} the claim"
