"""Notices a judge that writes in another script than the user."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from samejudge.core.scores import Reason

_CJK = {"HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC"}


def script_flags(question: str, generated: Iterable[str]) -> list[str]:
    """A flag when a generated question cannot be compared fairly with the real one."""
    script = _script(question)
    others = {_script(text) for text in generated} - {script, None}
    if script and others:
        return [Reason.OTHER_SCRIPT.because(f"the user's is {script.lower()}")]
    return []


def _script(text: str) -> str | None:
    """The main script. Latin names turn up in every language, so any other outweighs them."""
    names = [unicodedata.name(char, "?").split()[0] for char in text if char.isalpha()]
    others = ["CJK" if name in _CJK else name for name in names if name != "LATIN"]
    if len(others) * 5 > len(names):
        return Counter(others).most_common(1)[0][0]
    return "LATIN" if names else None
