"""The one shape in which every format is handed on."""

import re
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import tee
from typing import Any

from samejudge.core.errors import InputError
from samejudge.data.limits import check_count
from samejudge.data.values import listed, plain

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
    records: Iterator[Record]
    """A stream, so a table is read once."""
    section: str = ""
    """The key under which a JSON document held the records."""
    notes: list[str] = field(default_factory=list)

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

    def peek(self) -> Record:
        """The first record, which stays in the stream."""
        self.records, ahead = tee(self.records)
        return next(ahead, {})


def table_of(name: str, items: Iterable[object], section: str = "") -> Table:
    """A table of objects that are already in memory."""
    name = plain(name)
    if isinstance(items, Sized):
        check_count(name, len(items))
    records = [as_record(plain(item)) for item in items]
    return Table(name, columns_of(name, records), iter(records), section)


def as_record(item: object) -> Record:
    return item if isinstance(item, dict) else {DAMAGE: "it is not an object"}


def columns_of(name: str, records: Iterable[Record]) -> list[str]:
    """Every key of any record, as keys may differ from one to the next."""
    keys: Record = {}
    damage = None
    for record in records:
        keys |= dict.fromkeys(record)
        damage = damage or record.get(DAMAGE)
    if not keys:
        raise InputError(f"{name} has no rows.")
    if list(keys) == [DAMAGE]:
        raise InputError(f"{name} has no readable row. Row 1: {damage}.")
    return [plain(key) for key in keys if key != DAMAGE]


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
