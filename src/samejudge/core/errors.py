"""The two ways a command stops early."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum


class InputError(Exception):
    """Bad data or settings. The message names the file, the row and the cause. Exit code 2."""


class Unfinished(Exception):
    """The run stopped with work left, and the same call resumes it. Exit code 3."""


def unknown(what: str, value: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is none of the choices, with the likely slip."""
    choices = list(map(str, choices))
    close = get_close_matches(value, choices, n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    return InputError(f"Unknown {what} {value!r}.{hint} Choose from: {', '.join(choices)}.")


def choose[E: StrEnum](choices: type[E], value: str) -> E:
    """The member that a user named."""
    if value not in choices:
        raise unknown(choices.__name__.lower(), value, choices)
    return choices(value)
