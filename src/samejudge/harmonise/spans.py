"""Finds a quotation in its text."""

from collections.abc import Sequence

from samejudge.core.scores import Evidence

_PLAIN = str.maketrans("‘’“”„–—", '\'\'"""--')
_ENDS = " \n\"'“”.,;…。，"


def find_span(quotation: str, text: str) -> tuple[int, int] | None:
    """Where the words stand, ignoring only case, spacing, end punctuation and typography."""
    for wanted in (quotation.strip(), quotation.strip(_ENDS)):
        if wanted and (start := text.find(wanted)) >= 0:
            return start, start + len(wanted)
    wanted = "".join(char for _, char in _folded(quotation.strip(_ENDS)))
    kept = _folded(text)
    start = "".join(char for _, char in kept).find(wanted)
    if not wanted or start < 0:
        return None
    return kept[start][0], kept[start + len(wanted) - 1][0] + 1


def find_evidence(quotation: str, passages: Sequence[str]) -> Evidence | None:
    # A passage that holds the very words wins over one that holds them loosely.
    for index in sorted(range(len(passages)), key=lambda i: quotation not in passages[i]):
        if span := find_span(quotation, passages[index]):
            return Evidence(index, *span)
    return None


def _folded(text: str) -> list[tuple[int, str]]:
    """The characters that count, each with its position in the text."""
    return [
        (position, folded)
        for position, char in enumerate(text.translate(_PLAIN))
        if not char.isspace()
        for folded in char.casefold()
    ]
