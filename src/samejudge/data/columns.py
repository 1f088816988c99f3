"""Which column plays which role."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from samejudge.core.errors import InputError, unknown
from samejudge.data.values import listed, plain

# By role: the names that the tools use, then names taken only when none of those is present.
_NAMES = {
    "id": ("id", ""),
    "question": ("question user_input query input", "inputs.query"),
    "answer": ("answer response actual_output", "output inputs.response"),
    "contexts": (
        "contexts retrieved_contexts retrieval_context",
        "context passages inputs.context",
    ),
    "claims": ("claims", ""),
    "system": ("system", ""),
    "faithful": ("faithful", ""),
    "relevant": ("relevant", ""),
    "time": ("time", "timestamp"),
}
LABELS = ("faithful", "relevant")
_SEPARATORS = re.compile(r"[\s_-]+")

type ColumnOption = Mapping[str, str] | str | Iterable[str] | None


def fold(name: str) -> str:
    """One spelling for `actualOutput`, `actual_output` and ` Actual Output`."""
    return _SEPARATORS.sub("", name).casefold()


def has_all(names: Iterable[str], *wanted: str) -> bool:
    return set(map(fold, names)).issuperset(map(fold, wanted))


def parse_columns(items: ColumnOption) -> dict[str, str]:
    """Read `ROLE=NAME` items, which may be comma-separated. An empty name means no column."""
    columns: dict[str, str] = {}
    for role, name in items.items() if isinstance(items, Mapping) else _pairs(items or ()):
        if role not in _NAMES:
            raise unknown("column role", role, _NAMES)
        if columns.setdefault(role, name) != name:
            raise InputError(f"--column gives {role} two names.")
    return columns


def _pairs(items: str | Iterable[str]) -> Iterator[tuple[str, str]]:
    for item in [items] if isinstance(items, str) else items:
        for pair in re.split(r",(?=\s*\w+\s*=)", item):
            role, equals, name = pair.partition("=")
            if not equals:
                raise InputError(f"--column takes ROLE=NAME, such as answer=reply, not {pair!r}.")
            yield role.strip(), name.strip()


def expected_names(chosen: Mapping[str, str]) -> set[str]:
    """The names by which a header row is recognised."""
    usual = {name for tiers in _NAMES.values() for tier in tiers for name in tier.split()}
    return usual | {name for name in chosen.values() if name}


@dataclass(frozen=True, slots=True)
class Column:
    """A column, or a key nested in one."""

    name: str
    path: tuple[str, ...] = ()

    def __str__(self) -> str:
        return ".".join((self.name, *self.path))

    def of(self, record: Mapping[str, Any], default: object = None) -> Any:
        value = record.get(self.name, default)
        for step in self.path:
            if isinstance(value, str):  # a table holds nested records as JSON text
                try:
                    value = plain(json.loads(value))
                except ValueError, RecursionError:
                    return default
            if isinstance(value, list):
                value = {str(index): item for index, item in enumerate(value)}
            value = value.get(step, default) if isinstance(value, dict) else default
        return value


def find_column(names: Sequence[str], wanted: str) -> Column | None:
    """The column that a user named, in any case, or the dotted path into one."""
    steps = wanted.split(".")
    for length in range(len(steps), 0, -1):
        head = ".".join(steps[:length])
        found = [head] if head in names else [n for n in names if fold(n) == fold(head)]
        if len(found) == 1:
            return Column(found[0], tuple(steps[length:]))
    return None


def present(chosen: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """The part of a mapping that concerns one of several files."""
    return {role: name for role, name in chosen.items() if not name or find_column(names, name)}


def find_roles(source: str, names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column for each role that has one: as `chosen`, or else by its name."""
    roles = {}
    for role, wanted in chosen.items():
        if wanted and (column := find_column(names, wanted)):
            roles[role] = column
        elif wanted:
            raise InputError(
                f"{source} has no column {wanted!r}. Its columns are: {listed(names, 30)}."
            )
    taken = {column.name for column in roles.values()}
    if written_by_deepeval(names):
        taken |= {name for name in names if fold(name) == "context"}  # ideal, not retrieved
    for role, tiers in _NAMES.items():
        for tier in () if role in chosen else tiers:
            spellings = {fold(name) for name in tier.split()}
            found = [name for name in names if fold(name) in spellings and name not in taken]
            if len(found) > 1:
                raise InputError(
                    f"{source} has several columns that could be the {role}: {listed(found)}. "
                    f"Choose one with --column {role}=NAME."
                )
            if found:
                roles[role] = Column(found[0])
                break
    return roles


def written_by_deepeval(names: Iterable[str]) -> bool:
    return not {"actualoutput", "retrievalcontext"}.isdisjoint(map(fold, names))


def missing_role(source: str, names: Sequence[str], role: str) -> InputError:
    """The error for a role that no column plays, with the likely way out."""
    ideal = [name for name in names if fold(name) in ("context", "referencecontexts")]
    advice = f"Name it with --column {role}=NAME, using dots for a nested key."
    if role == "answer" and "reference_answer" in names:
        advice = "A LlamaIndex dataset holds no answers: give its predictions file after it."
    elif role == "contexts" and ideal:
        advice = (
            f"{ideal[0]} holds ideal passages, not retrieved ones. To judge against them all the "
            f"same, add --column contexts={ideal[0]}."
        )
    what = "retrieved passages" if role == "contexts" else role
    return InputError(
        f"{source} has no column for the {what}. Its columns are: {listed(names, 30)}. {advice}"
    )
