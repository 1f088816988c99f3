"""What the rules can tell of a text without a model."""

import re
from collections.abc import Set

from samejudge.core.rows import Row

_CJK = "\u3040-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[^\W{_CJK}]+")
_CJK_PAIR = re.compile(rf"(?=([{_CJK}]{{2}}))")
_SENTENCE = re.compile(r"(?:[^.!?。！？\n]|\.(?=\S))+[.!?。！？]*")


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_ONLY_ENGLISH = word_set(
    "the and with what which who how when where why does did that this these from you your were "
    "have they their there would about been"
)
_ENGLISH = _ONLY_ENGLISH | word_set("to on for at by it are has can")
_NOT_ENGLISH = word_set(
    "der die das und ist ein eine nicht im am um de mit von wird le la les des est et une du el "
    "los las es y en una del por que il di che het een van och og er av da um uma jest na yang dan"
)


def is_english(row: Row) -> bool:
    """Whether the answer is plainly English. In doubt it is not, and the judge edits it."""
    words = _WORD.findall(row.answer.lower())
    asked = _WORD.findall((row.question or "").lower())
    letters = [char for char in row.answer if char.isalpha()]
    foreign = sum(word in _NOT_ENGLISH for word in words)
    return (
        sum(map(str.isascii, letters)) > 0.95 * len(letters)
        and sum(word in _ENGLISH for word in words) > 3 * foreign
        and not _ONLY_ENGLISH.isdisjoint([*words, *asked])
    )


def terms(*texts: str | None) -> set[str]:
    """The content of a text in any language: numbers, stems of longer words, CJK pairs."""
    text = " ".join(filter(None, texts)).casefold()
    words = (word for word in _WORD.findall(text) if word not in _ENGLISH)
    stems = {word[:6] for word in words if len(word) > 3 or word.isdigit()}
    return stems.union(_CJK_PAIR.findall(text))


def share(wanted: Set[str], within: Set[str]) -> float:
    return len(wanted & within) / len(wanted) if wanted else 0


def sentences(text: str) -> list[re.Match[str]]:
    return list(_SENTENCE.finditer(text))


def stands_in(words: str, *texts: str) -> bool:
    """Whether the words stand whole in a text, whatever their case and spacing."""
    spaced = r"\s*".join(map(re.escape, words.split()))
    pattern = re.compile(rf"(?<![a-z\d])(?<!\d[.,]){spaced}(?![a-z\d]|[.,]\d)", re.IGNORECASE)
    return any(map(pattern.search, texts))
