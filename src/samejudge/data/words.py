"""The words in which labels are written."""

from collections.abc import Iterable, Mapping

from samejudge.core.errors import InputError
from samejudge.data.values import as_text

_TRUTH = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
_USUAL = _TRUTH | {"faithful": True, "hallucinated": False}
_UNLABELLED = ("", "na", "n/a", "<na>", "nan", "null")
"""Not "none", which may well mean no hallucination."""

type WordsOption = Mapping[str, bool] | str | Iterable[str] | None


def parse_label_words(items: WordsOption) -> dict[str, bool]:
    """Read a mapping, or comma-separated `WORD=true` and `WORD=false` items."""
    if isinstance(items, Mapping):
        pairs = [f"{as_text(word)}={meaning}" for word, meaning in items.items()]
    else:
        texts = [items] if isinstance(items, str) else items or ()
        pairs = [pair for text in texts for pair in text.split(",")]
    words: dict[str, bool] = {}
    for pair in pairs:
        word, _, meaning = map(_spelling, pair.rpartition("="))
        if not word or meaning not in _TRUTH:
            raise InputError(f"--label-words takes WORD=true or WORD=false, not {pair!r}.")
        if words.setdefault(word, _TRUTH[meaning]) != _TRUTH[meaning]:
            raise InputError(f"--label-words makes {word!r} both true and false.")
    return words


def read_label(value: object, stated: Mapping[str, bool], where: str) -> bool | None:
    """`stated` comes from `parse_label_words`, and overrules the usual words."""
    word = _spelling(value)
    label = stated.get(word, _USUAL.get(word))
    if label is None and word not in _UNLABELLED:
        raise InputError(
            f"{where}: {word[:40]!r} is not a known label. Use true/false, 1/0, yes/no or "
            "faithful/hallucinated, leave it blank, or state its meaning with --label-words "
            "WORD=true,WORD=false."
        )
    return label


def _spelling(value: object) -> str:
    word = as_text(value).strip().casefold()
    return word[:-2] if word.endswith((".0", ",0")) and word[:-2].isdecimal() else word
