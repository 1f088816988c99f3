"""The words in which labels are written."""

from collections.abc import Iterable, Mapping

from samejudge.core.errors import InputError
from samejudge.data.values import as_text

_TRUTH = {"true": True, "false": False, "1": True, "0": False, "yes": True, "no": False}
_USUAL = _TRUTH | {"faithful": True, "hallucinated": False}


type WordsOption = Mapping[str, bool] | str | Iterable[str] | None


def parse_label_words(items: WordsOption) -> dict[str, bool]:
    """Read comma-separated `WORD=true` and `WORD=false` items."""
    if isinstance(items, Mapping):
        return dict(items)
    words: dict[str, bool] = {}
    for item in [items] if isinstance(items, str) else items or ():
        for pair in item.split(","):
            word, _, meaning = map(_spelling, pair.rpartition("="))
            if not word or meaning not in _TRUTH:
                raise InputError(f"--label-words takes WORD=true or WORD=false, not {pair!r}.")
            if words.setdefault(word, _TRUTH[meaning]) != _TRUTH[meaning]:
                raise InputError(f"--label-words makes {word!r} both true and false.")
    return words


class LabelWords:
    """The usual spellings, overruled by the user's."""

    def __init__(self, stated: Mapping[str, bool] | None) -> None:
        self._words = _USUAL.copy()
        for word, meaning in (stated or {}).items():
            if meaning not in (True, False):
                raise InputError(f"label_words must map {word!r} to True or False.")
            self._words[_spelling(word)] = bool(meaning)

    def read(self, value: object, where: str) -> bool | None:
        word = _spelling(value)
        if word and word not in self._words:
            raise InputError(
                f"{where}: {word[:40]!r} is not a known label. Use true/false, 1/0, yes/no or "
                "faithful/hallucinated, leave it blank, or state its meaning with --label-words "
                "WORD=true,WORD=false."
            )
        return self._words.get(word)


def _spelling(value: object) -> str:
    word = as_text(value).strip().casefold()
    return word[:-2] if word.endswith((".0", ",0")) and word[:-2].isdecimal() else word
