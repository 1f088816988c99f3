"""Scores as files spell them, and the totals that spreadsheets put under them."""

import math
import re
from collections.abc import Iterator

from samejudge.core.errors import InputError
from samejudge.core.scores import DECIMALS
from samejudge.data.records import Record
from samejudge.data.values import as_text

_NO_SCORE = {"", "nan", "na", "n/a", "<na>", "none", "null", "-", "error"}
_SHEET_ERROR = re.compile(r"#(?:n/a|div/0!|value!|ref!|num!|name\?|null!)")
_TRUTH = {"true": "1", "false": "0"}
_ROUNDING = 1e-6
"""A cosine can pass 1 by this much."""
_SUMMARY = re.compile(r"\s*(?:(?:grand )?total|sum|mean|average|avg|median|overall):?\s*", re.I)


def read_score(value: object, where: str) -> float | None:
    """A number from 0 to 1, or None for any spelling of a missing one."""
    if (score := _number(value)) is None:
        return None
    if not -_ROUNDING <= score <= 1 + _ROUNDING:
        raise InputError(
            f"{where}: {as_text(value).strip()[:40]!r} is not a score from 0 to 1. Rescale the "
            "column, or leave the cell blank if it has no score."
        )
    return round(min(max(0.0, score), 1.0), DECIMALS)


def above_totals(records: Iterator[Record], notes: list[str], source: str) -> Iterator[Record]:
    """Leave out closing rows that hold a word such as "Mean" and otherwise only numbers."""
    held: list[Record] = []
    seen: set[str] = set()
    for record in records:
        held.append(record)
        # A word that comes again is some rows' category, such as the task "sum".
        words = {v for v in record.values() if isinstance(v, str) and _SUMMARY.fullmatch(v)} - seen
        seen |= words
        if not words or sum(math.isnan(_number(value) or 0) for value in record.values()) > 1:
            yield from held
            held.clear()
    if held:
        notes.append(f"From {source}, left out the closing totals or means.")


def _number(value: object) -> float | None:
    """None for a missing number, and NaN for text."""
    text = as_text(value).strip().casefold()
    if text in _NO_SCORE or _SHEET_ERROR.fullmatch(text):
        return None
    # Between 0 and 1, a comma can only be a decimal mark.
    text = _TRUTH.get(text, text).replace(",", ".").replace("−", "-")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan
