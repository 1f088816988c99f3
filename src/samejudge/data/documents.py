"""JSON and JSON Lines, in the layouts that the tools and pandas write."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samejudge.core.errors import InputError
from samejudge.data.limits import MAX_JSON_BYTES
from samejudge.data.records import DAMAGE, Table, check_size, table_of

TEST_CASES = "testCases"
"""The section of a DeepEval test run."""


def read_json_lines(path: Path) -> Table:
    def items() -> Iterator[Any]:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        yield json.loads(line)
                except ValueError, RecursionError:
                    yield {DAMAGE: f"line {number} is not a whole JSON object"}

    return table_of(path.name, items())


def read_json(path: Path) -> Table:
    check_size(path.name, path.stat().st_size, MAX_JSON_BYTES)
    text = path.read_text(encoding="utf-8-sig")
    if not text.strip():
        raise InputError(f"{path.name} is empty.")
    try:
        document = json.loads(text)
    except ValueError as error:
        if str(error).startswith("Extra data: line 2 "):
            return read_json_lines(path)  # as the datasets library writes a .json file
        raise InputError(f"{path.name} is not valid JSON: {error}.") from None
    return from_document(path.name, document)


def from_document(name: str, document: Any) -> Table:
    match document:
        case list():
            return table_of(name, document)
        case {"testRunData": dict(run)}:
            return from_document(name, run)
        case {"testCases": list(cases)}:
            # DeepEval leaves an empty list of passages out.
            blank: dict[str, Any] = {"retrievalContext": []}
            filled = (blank | case if isinstance(case, dict) else case for case in cases)
            return table_of(name, filled, TEST_CASES)
        case {"testRunLink": _}:
            raise InputError(
                f"{name} holds only a link: DeepEval uploaded this test run and kept no cases."
            )
        case {"columns": list(names), "data": list(rows)} if _all(list, rows):
            return table_of(name, (dict(zip(map(str, names), row, strict=False)) for row in rows))
        case dict():
            return _from_object(name, document)
    raise InputError(f"{name} holds a single value, not a list of rows.")


def _from_object(name: str, document: dict[str, Any]) -> Table:
    values = list(document.values())
    if len(values) > 1 and _all(list, values) and len(set(map(len, values))) == 1:
        rows = zip(*values, strict=True)
        return table_of(name, (dict(zip(document, row, strict=True)) for row in rows))
    if values and _all(dict, values) and all(map(str.isdecimal, values[0])):  # pandas' default
        return table_of(name, ({n: v.get(row) for n, v in document.items()} for row in values[0]))
    lists = [key for key, value in document.items() if isinstance(value, list)]
    sections = [key for key in lists if _all(dict, document[key])]
    if len(sections) == 1 and document[sections[0]]:
        return table_of(name, document[sections[0]], sections[0])
    if len(values) > 1 and len(lists) == len(values):
        raise InputError(f"{name} holds lists of different lengths, so they are not columns.")
    return table_of(name, [document] if len(values) > len(sections) else [])


def _all(kind: type, values: list[Any]) -> bool:
    return all(isinstance(value, kind) for value in values)
