"""One question, answer and its passages."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    id: str
    question: str | None
    answer: str
    contexts: tuple[str, ...]
    claims: tuple[str, ...] | None = None
    """Ready-made claims, which replace the reference's split."""
    system: str | None = None
    faithful: bool | None = None
    relevant: bool | None = None
    time: str | None = None
    """ISO 8601."""
    extra: dict[str, Any] = field(default_factory=dict)
    """The other columns, as JSON values, kept for grouping."""
    defect: str | None = None
    """Why the row cannot be scored. Its cells fail and the others go on."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Dataset:
    name: str
    """The file's name without its folder, or a word for data held in memory."""
    rows: Sequence[Row]
    """May lie on disk: a list of them would bring all their text into memory."""
    notes: tuple[str, ...] = ()
    """What the reader wants the user to know. Notes name rows and never quote them."""
    label_source: str | None = None
    """Who made the labels, where that is known."""
