"""Keeping users' text as text in terminals and Markdown."""

import re

from rich.text import Text

# Controls but tab and newline, line separators, the bidi marks that reorder what follows them,
# and code points that XML or UTF-8 cannot hold. Joiners stay: Persian and emoji need them.
_UNSAFE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(
    r"""
    [\\`*\[\]<>|~$&{}\#@]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore inside a word is no emphasis
    | :(?=\S) | (?<=www)\.          # bare links and emoji codes
    | ^[-+=] | [.)](?=\s|$)(?<=\d.) # lists and rules
    """,
    re.VERBOSE | re.IGNORECASE,
)


def printable(text: str) -> str:
    r"""Spell out, as `\x1b`, each character that would steer a terminal or reorder the text."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    """Printable text on a single line, cut to `width` characters with an ellipsis."""
    line = " ".join(printable(text).split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def terminal(text: str, style: str = "") -> Text:
    """Text for rich, which reads no markup or emoji codes in it."""
    return Text(printable(text), style)


def markdown(text: str) -> str:
    """One line that renders as itself in a paragraph, heading, list item or table cell."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))
