"""What went wrong in a run, and what may be said of it without users' text."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from samejudge.analysis.tables import RunTables
from samejudge.core.scores import Metric, Reason, Status, View
from samejudge.store.info import RunInfo

type Stage = Literal["native", "alignment", "reruns"]

_STAGES: tuple[Stage, ...] = ("native", "alignment", "reruns")


@dataclass(frozen=True, kw_only=True)
class Problem:
    """The rows in which cells are flagged or empty for one reason."""

    metric: Metric
    stage: Stage
    status: Status
    reason: str
    rows: dict[str, int]
    """By tool."""
    example: str
    """One cell's reason in full, where that says more."""


def find_problems(tables: RunTables) -> tuple[Problem, ...]:
    cells = tables.scores[tables.scores["status"] != Status.OK]
    heads = {
        text: ", ".join(Reason.within(text)) or "no reason given"
        for text in cells["reason"].unique()
    }
    # As plain strings, the groups come in alphabetical order.
    cells = cells.astype(dict.fromkeys(("metric", "status", "tool"), "str")).assign(
        stage=np.where(cells["repeat"] > 0, 2, cells["view"] != View.NATIVE),
        head=cells["reason"].map(heads).astype("str"),
    )
    rows: dict[Any, dict[str, int]] = defaultdict(dict)
    examples: dict[Any, str] = {}
    found = cells.groupby(["metric", "stage", "status", "head", "tool"]).agg(
        rows=("id", "nunique"), example=("reason", "first")
    )
    for (*key, tool), count, example in found.itertuples():
        rows[*key][tool] = count
        if ":" in example and not tables.info.no_text:
            examples.setdefault((*key,), example[:300])
    problems = (
        Problem(
            metric=Metric(key[0]),
            stage=_STAGES[key[1]],
            status=Status(key[2]),
            reason=key[3],
            rows=counts,
            example=examples.get(key, ""),
        )
        for key, counts in rows.items()
    )
    return tuple(sorted(problems, key=lambda problem: list(Metric).index(problem.metric)))


def without_text(info: RunInfo, ids: Iterable[str]) -> RunInfo:
    """Leave out the endpoint's address and the ids that notes list.

    Ids count as text: they are often questions, names or ticket numbers.
    """
    names = [name for name in ids if not name.isdigit()]

    def withheld(note: str) -> str:
        note = re.sub(r"(?s)(\d rows?) \(.*\)", r"\1", note)
        if any(
            name in note and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", note) for name in names
        ):
            return "A note that names rows is left out here; run.json has it."
        return note

    pin = info.pin and info.pin.model_copy(update={"base_url": None})
    notes = tuple(dict.fromkeys(map(withheld, info.notes)))
    return info.model_copy(update={"pin": pin, "notes": notes})
