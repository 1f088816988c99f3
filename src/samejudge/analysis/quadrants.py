"""Faithfulness against relevancy: what is wrong with an answer, and what to tune."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from samejudge.analysis.tables import RunTables
from samejudge.core.scores import Metric, View
from samejudge.core.thresholds import Thresholds, threshold_for


class Diagnosis(StrEnum):
    """The four quadrants, and poor retrieval, which overrides them."""

    SOUND = "supported and relevant"
    CONFIDENTLY_WRONG = "confidently wrong"
    OFF_QUESTION = "faithful but off the question"
    DRIFTING = "drifting"
    RETRIEVAL = "poor retrieval"

    @property
    def tune(self) -> str:
        return _TUNE[self]


_TUNE = {
    Diagnosis.SOUND: "nothing",
    Diagnosis.CONFIDENTLY_WRONG: "the model",
    Diagnosis.OFF_QUESTION: "the prompt",
    Diagnosis.DRIFTING: "the prompt and the model",
    Diagnosis.RETRIEVAL: "chunk size, top-k or the embedder",
}

RETRIEVAL_UNMEASURED = "Context relevancy was not measured, so poor retrieval is not ruled out."


@dataclass(frozen=True)
class Quadrants:
    rows: pd.DataFrame
    """A line for each row and tool: id, tool, a score for each Metric, `quadrant`, and `diagnosis`,
    which is the quadrant unless retrieval was poor. Both are missing where scores are."""
    note: str | None
    """What the diagnosis could not take into account."""

    @property
    def counts(self) -> dict[str, dict[Diagnosis, int]]:
        """The number of rows by tool and diagnosis, for the tools that have any."""
        found = Counter(self.rows.value_counts(["tool", "diagnosis"]).to_dict())
        counts = {t: {d: found[t, d] for d in Diagnosis} for t in self.rows["tool"].unique()}
        return {tool: count for tool, count in counts.items() if any(count.values())}


def find_quadrants(tables: RunTables) -> Quadrants:
    """Diagnose each row by each tool's own scores.

    A declined answer has no quadrant, as it has no rescored relevancy.
    """
    wide = {metric: tables.wide(metric, View.NATIVE) for metric in Metric}
    rescored = tables.wide(Metric.ANSWER_RELEVANCY, View.RESCORED)
    wide[Metric.ANSWER_RELEVANCY] = wide[Metric.ANSWER_RELEVANCY].assign(
        **{tool: rescored[tool] for tool in rescored.columns}
    )
    tools, ids = tables.info.compared_tools, tables.rows.index
    scores = pd.DataFrame(
        {
            metric.value: wide[metric].reindex(columns=tools).to_numpy(float).ravel()
            for metric in Metric
        },
        pd.MultiIndex.from_product([ids, tools], names=["id", "tool"]),
    )
    rows = diagnose(scores.reset_index(), tables.info.thresholds)
    return Quadrants(rows, _note(rows))


def diagnose(scores: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """Add `quadrant` and `diagnosis` to a frame with `tool` and a column for each Metric."""

    def below(metric: Metric) -> pd.Series[bool]:
        limits = {tool: threshold_for(thresholds, tool, metric) for tool in scores["tool"].unique()}
        return scores[metric] < scores["tool"].map(limits).astype(float)

    names = pd.Index([diagnosis.value for diagnosis in Diagnosis])
    corner = below(Metric.FAITHFULNESS).to_numpy() + 2 * below(Metric.ANSWER_RELEVANCY).to_numpy()
    scored = scores[Metric.FAITHFULNESS].notna() & scores[Metric.ANSWER_RELEVANCY].notna()
    quadrant = pd.Series(names[corner], scores.index).where(scored)
    diagnosis = quadrant.mask(below(Metric.CONTEXT_RELEVANCY), Diagnosis.RETRIEVAL.value)
    return scores.assign(quadrant=quadrant, diagnosis=diagnosis)


def _note(rows: pd.DataFrame) -> str | None:
    placed = rows[rows["quadrant"].notna()]
    if placed.empty:
        return "No row has both a faithfulness and an answer relevancy score."
    unmeasured = placed[Metric.CONTEXT_RELEVANCY].isna()
    if unmeasured.all():
        return RETRIEVAL_UNMEASURED
    if unmeasured.any():
        return (
            f"Context relevancy is missing for {unmeasured.sum():,} of {len(placed):,} diagnoses, "
            "so poor retrieval is not ruled out there."
        )
    return None
