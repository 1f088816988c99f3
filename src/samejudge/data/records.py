"""The one shape in which every format is handed on."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from samejudge.core.errors import InputError
from samejudge.data.limits import MAX_ROWS
from samejudge.data.values import is_blank, listed, plain

type Record = dict[str, Any]
"""Plain values by column."""

DAMAGE = "\0damage"
"""The key under which a record that could not be read says why."""

# How pandas names an index that was saved with the data.
_INDEX = re.compile(r"|Unnamed: \d+(\.\d+)?|__index_level_\d+__")


@dataclass(slots=True)
class Table:
    name: str
    columns: list[str]
    records: Iterable[Record]
    """May be a stream, so a table is read once."""
    section: str = ""
    """The key under which a JSON document held the records."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.columns = [name for name in self.columns if not _INDEX.fullmatch(name)]
        seen: set[str] = set()
        for name in self.columns:
            if name in seen:
                raise InputError(f"{self.name} has two columns named {listed([name])}.")
            seen.add(name)

    def __iter__(self) -> Iterator[Record]:
        count = 0
        for count, record in enumerate(self.records, 1):
            check_count(self.name, count)
            yield record
        if not count:
            raise InputError(f"{self.name} has no rows.")


def table_of(name: str, items: Iterable[object], section: str = "") -> Table:
    """A table of objects whose keys may differ from one to the next."""
    name = plain(name)
    records: list[Record] = []
    for item in map(plain, items):
        records.append(item if isinstance(item, dict) else {DAMAGE: "it is not an object"})
        check_count(name, len(records))
    if not records:
        raise InputError(f"{name} has no rows.")
    if all(DAMAGE in record for record in records):
        raise InputError(f"{name} has no readable row. Row 1: {records[0][DAMAGE]}.")
    columns = dict.fromkeys(key for record in records for key in record if key != DAMAGE)
    return Table(name, list(columns), records, section)


def is_empty(cells: Iterable[object]) -> bool:
    return all(map(is_blank, cells))


def check_count(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Split it.")


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e9:.1f} GB, and the limit for this format is "
            f"{limit / 1e9:g} GB. Split it."
        )


@contextmanager
def reading(name: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn a failure to read a file into a message."""
    failures: tuple[type[Exception], ...] = (OSError, RecursionError, *errors)
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(
            f"{name} is not UTF-8 text. Save it again as UTF-8 (in Excel, as CSV UTF-8)."
        ) from None
    except failures as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"{name} cannot be read: {cause.rstrip('.')}.") from None
