"""JSON and JSON Lines, in the layouts that the tools and pandas write."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samejudge.core.errors import InputError
from samejudge.data.limits import (
    MAX_JSON_BYTES,
    MAX_ROW_CHARACTERS,
    check_count,
    check_size,
    count_lines,
)
from samejudge.data.records import DAMAGE, Record, Table, as_record, columns_of, reading, table_of
from samejudge.data.values import plain


def read_json(path: Path) -> Table:
    """Either ending may hold either layout: the datasets library writes lines to a .json file."""
    if _by_line(path):
        check_count(path.name, count_lines(path))
        name = plain(path.name)
        # The lines are read twice rather than held, since any of them may bring a new column.
        return Table(name, columns_of(name, _lines(path)), map(plain, _lines(path)))
    check_size(path.name, path.stat().st_size, MAX_JSON_BYTES)
    text = path.read_text(encoding="utf-8-sig")
    try:
        document = json.loads(text)
    except ValueError as error:
        raise InputError(f"{path.name} is not valid JSON: {error}.") from None
    return from_document(path.name, document)


def _by_line(path: Path) -> bool:
    with path.open(encoding="utf-8-sig") as file:
        top = file.read(MAX_ROW_CHARACTERS).lstrip()
    if not top:
        raise InputError(f"{path.name} is empty.")
    if path.suffix.lower() != ".json":
        return not top.startswith("[")
    first, _, rest = top.partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")


def _lines(path: Path) -> Iterator[Record]:
    with reading(path.name), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield as_record(json.loads(line))
            except ValueError, RecursionError:
                yield {DAMAGE: f"line {number} is not a whole JSON object"}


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
            return table_of(name, filled)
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
