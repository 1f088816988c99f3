"""Counting tokens without the judge's tokeniser."""

import re

_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|\w+|[^\w\s]+")


def least_tokens(text: str) -> int:
    """Any tokeniser spends about a token on a word, two CJK characters or a run of signs."""
    return len(_PIECE.findall(text))
