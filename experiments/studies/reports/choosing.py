"""Accuracy, planted faults and cost in one table, and whether thresholds carry over."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from samejudge import stats

from ..results import TOOLS, Result, Results
from . import figures
from .measures import Sample
from .page import NOT_RUN, PAIRS, Block, Picture, bullets, estimate, number, table

TITLE = "Choosing a tool"
_FAULTS = {
    "Contradictions caught": ["date", "number", "unit", "name", "negation"],
    "Unsupported claims caught": ["added-detail", "passage-removed"],
    "Misleading claims caught": ["dropped-condition", "false-exclusivity"],
    "Harmless changes that lower the score": [
        *("reordered", "paraphrase"),
        *("evidence-first", "evidence-middle", "evidence-last"),
    ],
}


def report(results: Results, settings: dict[str, Any]) -> Iterator[Block]:
    labelled = results["labelled-large"]
    sample, scores = Sample(labelled), labelled.scores("native")[list(TOOLS)]
    accuracy = sample.accuracy(scores)
    yield (
        "Each tool's native faithfulness, with its default settings and a large model as judge. "
        f"Accuracy is on all {len(scores)} human-labelled rows, those without claims included, and "
        "only a score of 1 passes. [Probes](../docs/probe.md) are changes planted in the clean "
        "bundled cases. Brackets hold 95% intervals."
    )
    tools = accuracy.tools
    yield table(
        ["", *TOOLS.values()],
        [
            ["AUROC", *(estimate(each.auroc) for each in tools)],
            ["Balanced accuracy", *(estimate(each.balanced_accuracy) for each in tools)],
            ["Unfaithful answers failed", *(f"{t.caught} of {t.caught + t.missed}" for t in tools)],
            [
                "Faithful answers failed",
                *(f"{t.false_alarms} of {t.false_alarms + t.cleared}" for t in tools),
            ],
            *(
                [f"Probes: {title.lower()}", *_lowered(results.get("probes-large"), probes)]
                for title, probes in _FAULTS.items()
            ),
            ["Judge calls a row", *_usage(labelled, ["calls"], ".1f")],
            [
                "Tokens a row, on CLAPNQ under the embedded judge",
                *_usage(results.get("clapnq-embedded"), ["input_tokens", "output_tokens"], ",.0f"),
            ],
        ],
    )
    yield (
        "LlamaIndex scores only 0 or 1, which AUROC understates, so one tool beats another only if "
        "it leads on both paired differences. DeepEval by default fails only a contradiction, "
        "while the raters also failed what the passages do not say; "
        "[aligned](alignment.md#accuracy), it answers their question."
    )
    yield table(
        ["First minus second", "AUROC", "Balanced accuracy", "Shown to be better"],
        map(_difference, accuracy.differences),
    )
    yield "## Do the vendors' thresholds carry over?"
    yield from _thresholds(sample, scores, settings["thresholds"])
    yield (
        "[Translation](../docs/translate.md) looks for a threshold on the new tool that fails the "
        "same rows. Its kappa is cross-validated."
    )
    yield table(
        ["From", "To", "Rows passing before", "Threshold", "Rows passing after", "Kappa"],
        (_switch(labelled, scores, **switch) for switch in settings["switches"]),
    )
    yield "## What this can show"
    yield bullets(
        "The rows are [enriched for unfaithful answers](alignment.md#what-this-can-show), so the "
        "pass rates and translated thresholds are not those of your data. Repeat this on it.",
        "A probe's pairs share their few cases, so the counts have no interval. Missing a "
        "misleading claim is within all three tools' definitions, and missing an unsupported one "
        "is within DeepEval's.",
        "The large model's replies came without token counts, so no price is given.",
        "Openlayer's and Deepchecks's thresholds belong to their own metrics, which were not run.",
    )


def _lowered(result: Result | None, probes: list[str]) -> list[str]:
    if result is None:
        return [NOT_RUN] * len(TOOLS)
    matrix = result.table("probes").query("metric == 'faithfulness' and view == 'native'")
    counts = matrix[matrix["probe"].isin(probes)].groupby("tool")[["lower", "same", "higher"]].sum()
    return [f"{counts['lower'][tool]} of {counts.loc[tool].sum()}" for tool in TOOLS]


def _usage(result: Result | None, fields: list[str], form: str) -> list[str]:
    if result is None:
        return [NOT_RUN] * len(TOOLS)
    usage = pd.DataFrame(result.info["usage"]).query("purpose == 'native'")
    totals = usage.groupby("tool")[fields].sum().sum(axis="columns")
    return [format(totals[tool] / len(result.rows), form) for tool in TOOLS]


def _difference(pair: stats.AccuracyDifference) -> list[str]:
    both = pair.auroc, pair.balanced_accuracy
    lead = sum(each.sign for each in both if isinstance(each, stats.Estimate))
    better = {2: TOOLS[pair.a], -2: TOOLS[pair.b]}.get(lead, "neither")
    return [PAIRS[pair.a, pair.b], *(estimate(each, "+z.3f") for each in both), better]


def _thresholds(
    sample: Sample, scores: pd.DataFrame, published: list[dict[str, Any]]
) -> Iterator[Block]:
    lines, flips = [], []
    for each in published:
        found = sample.agreement(scores, each["value"])
        rates = [p.decisions.counts.flips / p.n for p in found.pairs]
        passing = [number(tool.pass_rate, ".0%") for tool in found.tools]
        lines.append([*each.values(), *passing, f"{min(rates):.0%} to {max(rates):.0%}"])
        flips += rates
    yield (
        f"Keeping a published threshold while changing the tool flips {min(flips):.0%} to "
        f"{max(flips):.0%} of the decisions."
    )
    passes = (f"{name} passes" for name in TOOLS.values())
    yield table(["Threshold", "Published by", *passes, "Flipped by a switch"], lines)
    marked = [each["value"] for each in published]
    yield Picture(
        "thresholds",
        "The share of unfaithful and of faithful answers that each tool passes, by threshold",
        partial(figures.thresholds, scores, sample.result.rows["faithful"], marked),
    )


def _switch(
    result: Result, scores: pd.DataFrame, source: str, threshold: float, target: str
) -> list[str]:
    questions = result.rows["question"]
    found = stats.translate(scores, source, target, threshold=threshold, clusters=questions)
    line = [f"{TOOLS[source]} {threshold}", TOOLS[target], number(found.source_pass_rate, ".0%")]
    if not (match := found.sound):
        return [*line, "none is sound", "", ""]
    after = number(match.pass_rate, ".0%")
    return [
        *line,
        f"{estimate(match.threshold)}, by {match.rule}",
        after,
        estimate(match.held_out_kappa),
    ]
