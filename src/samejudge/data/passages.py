"""Lists of passages, in every spelling that files give them."""

import ast
import json
import re
import warnings
from enum import StrEnum
from typing import Any

from samejudge.data.values import as_text, is_blank, plain

_LITERAL = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# numpy writes no commas, and Python would join such neighbours into one string.
_ITEM = re.compile(rf"(?:(?:np\.str_\()?({_LITERAL})\)?|None|nan|(\.\.\.))\s*+,?\s*+", re.DOTALL)
_ARRAY = re.compile(r"array\((\[.*\])(?:,\s*dtype=[^()\[\]]*)?\)", re.DOTALL)
_LIST_START = re.compile(r"""\[[\s\[]*(?:['"‘’“”„{]|Document\()""")
_SOURCED = re.compile(r"\Adeepeval_source=.*?,deepeval_context=", re.DOTALL)
# A pipe that DeepEval put between passages has text on both sides. A table's has spaces.
_PIPE_IN_TEXT = re.compile(r"(?:\A|[\s|])\|(?:\Z|[\s|])|\A\||\|\Z|\|\||\|:?--")
_TEXT_KEYS = ("page_content", "text", "content", "context")


class Doubt(StrEnum):
    """Why a cell was kept as one passage although it may hold several."""

    PIPES = (
        "DeepEval joins passages with |, which seems to be part of the text too, so the split is "
        'ambiguous and the cell was kept as one passage. DeepEval\'s save_as("json") keeps lists'
    )
    BROKEN_LIST = (
        "the cell starts like a list but cannot be read as one, perhaps because it was cut off, "
        "so it was kept as one passage"
    )


def read_passages(value: Any, *, pipes: bool = False) -> tuple[tuple[str, ...], Doubt | None]:
    """The passages in a plain value. `pipes` says that DeepEval wrote it.

    Raises ValueError when passages are known to be lost or are not text.
    """
    if is_blank(value):
        return (), None
    doubt = None
    items = value if isinstance(value, list) else [value]
    if isinstance(value, str):
        if (parsed := _parse_list(value.strip())) is not None:
            items = plain(parsed)
        elif pipes and _PIPE_IN_TEXT.search(value):
            doubt = Doubt.PIPES
        elif pipes and "|" in value:
            items = value.split("|")
        elif _LIST_START.match(value.lstrip()):
            doubt = Doubt.BROKEN_LIST
    texts = (_passage(item) for item in items if item is not None)
    return tuple(_SOURCED.sub("", text) if pipes else text for text in texts), doubt


def _passage(item: Any) -> str:
    if isinstance(item, dict):
        for key in _TEXT_KEYS:
            if isinstance(text := item.get(key), str):
                return text
    if isinstance(item, list):
        raise ValueError("a passage is itself a list")
    return as_text(item)


def _parse_list(text: str) -> list[Any] | None:
    """The items of a list written by JSON, Python or numpy. None for any other text."""
    if array := _ARRAY.fullmatch(text):
        text = array[1]
    if text[0] + text[-1] != "[]" and not (text[:2] in ("('", '("') and text.endswith(")")):
        return None
    try:
        items = json.loads(text)
    except ValueError, RecursionError:
        items = _parse_python(text)
    # "[1]" is a citation mark, not a list of passages.
    if isinstance(items, list) and all(isinstance(item, str | dict | None) for item in items):
        return items
    return None


def _parse_python(text: str) -> Any:
    body = text[1:-1].strip()
    if body.startswith("{"):
        return _evaluate(text)
    items, position, elided = [], 0, False
    while position < len(body):
        item = _ITEM.match(body, position)
        if not item:
            return None
        if literal := item[1]:
            if (passage := _unquote(literal)) is None:
                return None
            items.append(passage)
        elided = elided or bool(item[2])
        position = item.end()
    if elided and items:
        raise ValueError("the passage list was saved with ... in place of some passages")
    return items or None


def _unquote(literal: str) -> Any:
    if "\\" not in literal:
        return literal[1:-1]
    return _evaluate(literal.replace("\n", "\\n").replace("\r", "\\r"))


def _evaluate(source: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return ast.literal_eval(source)
    except ValueError, TypeError, SyntaxError, MemoryError, RecursionError:
        return None
