"""How much input is accepted. Each limit lies far above an ordinary evaluation set."""

from pathlib import Path

from samejudge.core.errors import InputError

MAX_FILE_BYTES = 4 * 10**9
MAX_JSON_BYTES = 10**9
"""A JSON document is parsed whole, unlike JSON Lines."""
MAX_ROWS = 1_000_000
MAX_ROW_CHARACTERS = 4_000_000
"""Question, answer and passages together: about a million tokens."""
MAX_CELL_CHARACTERS = 50_000_000


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e9:.1f} GB, and the limit for this format is "
            f"{limit / 1e9:g} GB. Split it."
        )


def check_count(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Split it.")


def count_lines(path: Path) -> int:
    """Those that are not blank. It takes a small part of the time that parsing them would."""
    with path.open("rb") as lines:
        return sum(not line.isspace() for line in lines)
