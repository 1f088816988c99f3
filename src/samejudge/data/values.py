"""Single cells, whichever library or file they came from."""

import json
import math
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
_MAX_DEPTH = 32
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y")
# Unix times from 2001 to 2286: in seconds, or with three, six or nine more digits.
_EPOCH = re.compile(r"([1-9]\d{9})((?:\d{3}){0,3})(?:\.(\d+))?")


def plain(value: object, depth: int = 0) -> Any:
    """The value as JSON can hold it. Every kind of missing value becomes None."""
    if depth > _MAX_DEPTH:
        return "…"
    match value:
        case str():
            return str(value) if value.isascii() else _SURROGATE.sub("\ufffd", str(value))
        case None | bool():
            return value
        case int():
            return int(value)
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case _ if type(value).__name__ in ("NAType", "NaTType"):
            return None
        case date():
            return value.isoformat()
        case bytes():
            return value.decode(errors="replace")
        case Mapping():
            # Interned, as every row repeats its keys.
            return {
                sys.intern(plain(str(key))): plain(item, depth + 1) for key, item in value.items()
            }
        case list() | tuple() | set():
            return [plain(item, depth + 1) for item in value]
        case _ if hasattr(value, "tolist"):
            return plain(value.tolist(), depth + 1)
        case _ if hasattr(value, "model_dump"):
            return plain(value.model_dump(), depth + 1)
        case _:
            return plain(str(value))


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_text(value: object) -> str:
    """A plain value as text. A whole number has no ".0", which pandas adds beside a blank."""
    match value:
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case list() | dict():
            return json.dumps(value, ensure_ascii=False)
        case _:
            return str(value)


def as_name(value: object) -> str:
    """A plain value as an id or a system's name."""
    return as_text(value).strip().replace("\0", "\ufffd")


def as_time(value: object) -> str | None:
    """The time in ISO 8601. None for a spelling such as 01/02/2026, which reads two ways."""
    text = as_text(value).strip()
    if epoch := _EPOCH.fullmatch(text):
        seconds, finer, decimals = epoch.groups("")
        return datetime.fromtimestamp(float(f"{seconds}.{finer}{decimals}"), UTC).isoformat()
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace(" UTC", "Z")).isoformat()
    clock = ("", " %H:%M", " %H:%M:%S")[min(text.count(":"), 2)]
    for day in _DAYS:
        with suppress(ValueError):
            return datetime.strptime(text, day + clock).isoformat()
    return None


def listed(names: Sequence[str], most: int = 10) -> str:
    """Ids or column names for a message: the first few, escaped, and how many are left."""
    shown = [name if name.isprintable() else ascii(name) for name in names[:most]]
    text = ", ".join(name if len(name) <= 80 else name[:79] + "…" for name in shown)
    return text + (f" and {len(names) - most:,} more" if len(names) > most else "")


def named_rows(ids: Sequence[str]) -> str:
    """For a note: "1 row (7)" or "2 rows (7, 9)"."""
    return f"{len(ids):,} row{'s' * (len(ids) != 1)} ({listed(ids)})"
