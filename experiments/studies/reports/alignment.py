"""Agreement and accuracy before and after alignment, against targets set beforehand."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from typing import Any

import pandas as pd

from ..results import TOOLS, Result, Results
from . import figures
from .measures import ENDS, Sample
from .page import PAIRS, Block, Picture, bullets, estimate, not_run, number, table
from .targets import kinds, misses, remainder, scorecard

TITLE = "Does alignment work?"


def report(results: Results, settings: dict[str, Any]) -> Iterator[Block]:
    targets, samples = settings["targets"], _strong(results)
    yield (
        "Alignment has each tool's own verdict prompt judge the same claims against the same "
        "passages by one rule, here `entailed`. The gap is the mean distance between two tools' "
        "faithfulness scores for a row. Kappa is their agreement beyond chance on pass or fail, "
        "where only a score of 1 passes. Brackets hold 95% intervals, resampled by question. "
        "A target is held against the unrounded estimate, not its interval."
    )
    yield "## Under a large model"
    yield _outcome(samples, targets)
    yield scorecard(samples, targets)
    yield kinds(results["cases-large"], targets["kinds"])
    yield Picture(
        "alignment",
        "Each pair's gap and kappa, native and aligned, against the targets",
        partial(figures.agreement, samples, targets),
        height=4.2,
    )
    yield "### Why a gap remains"
    yield (
        "After alignment only the wording of the verdict prompts and the judge's noise are left. "
        "A misleading claim follows from the passages literally but distorts them. `entailed` "
        "passes it, yet no tool's prompt has a word for it, so each may draw its own line. One "
        "split claim barely moves a long answer's score but can flip its decision, so kappa can "
        "miss its target where the gap meets it."
    )
    yield from remainder(samples)
    yield from _tables(samples, "ladder")
    yield "## Twenty bundled cases under the embedded judge"
    if embedded := results.get("cases-embedded"):
        sample = Sample(embedded)
        yield (
            "The targets were set for a strong judge, and are shown for comparison. These rows are "
            "too few for a bootstrap interval, so any drop in AUROC counts as a miss. Faithful "
            f"answers among them: {embedded.rows['faithful'].eq(True).sum()}, so AUROC says little."
        )
        yield scorecard([sample], targets)
        yield kinds(embedded, targets["kinds"])
        yield from remainder([sample])
        yield from _tables([sample], "ladder-embedded")
    else:
        yield not_run("cases-embedded")
    yield "## CLAPNQ under the embedded judge"
    clapnq = results.get("clapnq-embedded")
    yield from _native(clapnq) if clapnq else [not_run("clapnq-embedded")]
    yield "## What this can show"
    yield _limits(results["labelled-large"])


def headline(results: Results, settings: dict[str, Any]) -> Iterator[str]:
    """The README's figures."""
    samples = _strong(results)
    labelled = samples[1]
    lines = (
        [
            PAIRS[pair],
            " → ".join(number(views[view].scores.mean_absolute_gap) for view in ENDS),
            " → ".join(number(views[view].decisions.kappa, ".2f") for view in ENDS),
        ]
        for pair, views in labelled.pairs.items()
    )
    yield table(["Faithfulness, native → aligned", "Mean gap", "Kappa"], lines)
    aurocs = (
        f"{TOOLS[tool]} " + " → ".join(number(v.auroc, ".2f") for v in reversed(found.tools))
        for tool, found in labelled.changes.items()
    )
    yield (
        f"AUROC against the human labels: {', '.join(aurocs)}. The sample is "
        f"{len(labelled.result.rows)} public rows, enriched for unfaithful answers, and the judge "
        f"a large model with no pinned sampling. {_outcome(samples, settings['targets'])} "
        "[The study](reports/alignment.md) has the intervals, the causes and the embedded judge's "
        "figures."
    )


def _strong(results: Results) -> list[Sample]:
    labelled = results["labelled-large"]
    clapnq = labelled.where("source == 'clapnq'", "CLAPNQ alone")
    return [Sample(result) for result in (results["cases-large"], labelled, clapnq)]


def _outcome(samples: Sequence[Sample], targets: dict[str, float]) -> str:
    short = [each for sample in samples for each in misses(sample, targets).values()]
    missed = " ".join(chain(*short))
    clear = [name for name in PAIRS.values() if name not in missed]
    ladders = [sample.ladder(*pair) for sample in samples for pair in PAIRS]
    return (
        f"Over that model's {len(samples)} samples, alignment narrows "
        f"{sum(gaps[-1] < gaps[0] for gaps in ladders)} of {len(ladders)} gaps but misses "
        f"{sum(map(bool, short))} of {len(short)} targets. Pairs that meet the targets for gap "
        f"and kappa in every sample: {'; '.join(clear) or 'none'}."
    )


def _tables(samples: Sequence[Sample], picture: str) -> Iterator[Block]:
    yield "### Agreement"
    yield "A pair's figures use the rows that both tools scored at every step."
    yield table(
        [
            "Sample",
            "Pair",
            "Rows",
            "Gap, native",
            "Gap, aligned",
            "Kappa, native",
            "Kappa, aligned",
        ],
        (
            [sample.title, PAIRS[pair], views["native"].n]
            + [estimate(views[view].scores.mean_absolute_gap) for view in ENDS]
            + [estimate(views[view].decisions.kappa) for view in ENDS]
            for sample in samples
            for pair, views in sample.pairs.items()
        ),
    )
    yield (
        "Rows without claims, such as refusals, and rows with a failed cell are left out above. "
        "Alignment does nothing for their native gap, here the mean over all pairs of scores."
    )
    yield table(
        ["Sample", "Rows", "Failed cells", "Rows left out of some pair", "Their native gap"],
        map(_left_out, samples),
    )
    yield "### The ladder"
    yield (
        "Each step removes one difference and keeps the earlier ones removed. A step's figure is "
        "the gap that it removes, and is negative where it widens the gap. The split depends on "
        "this order."
    )
    yield Picture(picture, "The gap after each step", partial(figures.ladder, samples))
    yield table(
        ["Sample", "Pair", "Native", *figures.STEPS[1:], "Remainder"],
        (
            [sample.title, name, *(number(a - b) for a, b in [(gaps[0], 0), *pairwise([*gaps, 0])])]
            for sample in samples
            for pair, name in PAIRS.items()
            if (gaps := sample.ladder(*pair))
        ),
    )
    yield "### Accuracy"
    yield (
        "Tools can agree and be wrong. AUROC is the chance that an unfaithful answer scores below "
        "a faithful one. The change is paired: the same rows, and the same draws."
    )
    yield table(
        ["Sample", "Tool", "Unfaithful, faithful", "AUROC, native", "AUROC, aligned", "Change"],
        (
            [sample.title, TOOLS[tool], f"{found.bad}, {found.good}"]
            + [estimate(view.auroc) for view in reversed(found.tools)]
            + [estimate(found.differences[0].auroc, "+z.3f")]
            for sample in samples
            for tool, found in sample.changes.items()
        ),
    )


def _left_out(sample: Sample) -> list[object]:
    native = sample.result.scores("native")
    left = native.drop(sample.steps(*TOOLS).index)
    gap = pd.concat([left[a] - left[b] for a, b in PAIRS]).abs().mean()
    failed = f"{sample.failed.sum()} of {len(sample.failed):,}"
    return [sample.title, len(native), failed, len(left), number(gap)]


def _native(result: Result) -> Iterator[Block]:
    sample, scores = Sample(result), result.scores("native")[list(TOOLS)]
    failed = result.cells("native").eq("failed").sum()
    agreement, accuracy = sample.agreement(scores), sample.accuracy(scores)
    yield (
        f"Native scores only, on {len(scores)} rows, of which people labelled {accuracy.bad} "
        f"unfaithful and {accuracy.good} faithful. That is too few for an interval or a ranking."
    )
    yield table(
        ["Pair", "Rows", "Gap", "Kappa"],
        (
            [
                PAIRS[p.a, p.b],
                p.n,
                estimate(p.scores.mean_absolute_gap),
                estimate(p.decisions.kappa),
            ]
            for p in agreement.pairs
        ),
    )
    yield table(
        ["Tool", "Failed cells", "Labelled rows scored", "AUROC"],
        ([TOOLS[t.tool], failed[t.tool], t.n, estimate(t.auroc)] for t in accuracy.tools),
    )


def _limits(labelled: Result) -> str:
    counts = labelled.rows.groupby("source", sort=False)["faithful"].agg(["size", "sum"])
    drawn = "; ".join(
        f"{str(source).upper()} {size - good} and {good}"
        for source, size, good in counts.itertuples()
    )
    return bullets(
        "The human-labelled rows were drawn with a seed before any judging. Unfaithful and "
        f"faithful answers number: {drawn}. They include every CLAPNQ answer that all raters "
        "called unfaithful.",
        "So the sample is enriched for unfaithful answers, and omits those on which raters split. "
        "That flatters accuracy, and the gaps are not those of an everyday mix of answers.",
        "The cases' label fails a misleading answer, which `entailed` passes. On the cases, a tool "
        "that applied `entailed` perfectly would not reach an AUROC of 1.",
        "BEGIN is chat from small, old models. Most of MTRAG's questions are follow-ups, judged "
        "here without the earlier turns, and those of one conversation are resampled apart.",
        "Each request was answered once, so the remainder cannot be split into wording and noise. "
        "Intervals on fewer than 100 questions may be too narrow.",
    )
