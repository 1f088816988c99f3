"""The known-answer cases that ship with the package."""

import json
from collections.abc import Collection
from importlib.resources import files

from samejudge.core.errors import unknown
from samejudge.core.rows import Dataset, Row

DEMO_CASES = (
    "founder-exclusivity",
    "date-mismatch",
    "einstein-wrong",
    "true-but-absent",
    "four-seasons",
)
"""Short enough for the embedded judge to score live."""


def bundled_cases(ids: Collection[str] | None = None) -> Dataset:
    """Every case, or those named in `ids`, once each and in that order."""
    lines = files("samejudge.data").joinpath("cases.jsonl").read_bytes().splitlines()
    cases = {row.id: row for row in map(_row, lines)}
    if ids is not None:
        for case_id in ids:
            if case_id not in cases:
                raise unknown("case", case_id, cases)
        cases = {case_id: cases[case_id] for case_id in ids}
    return Dataset(name="bundled cases", rows=list(cases.values()), label_source="model-labelled")


def _row(line: bytes) -> Row:
    case = json.loads(line)
    return Row(
        id=case.pop("id"),
        question=case.pop("question"),
        answer=case.pop("answer"),
        contexts=tuple(case.pop("contexts")),
        faithful=case.pop("faithful"),
        relevant=case.pop("relevant"),
        extra=case,
    )
