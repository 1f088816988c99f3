"""Rows of cells under a header: CSV, TSV and xlsx."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from samejudge.core.errors import InputError
from samejudge.data.columns import fold
from samejudge.data.limits import (
    MAX_CELL_CHARACTERS,
    MAX_FILE_BYTES,
    MAX_ROWS,
    check_count,
    check_size,
    count_lines,
)
from samejudge.data.records import DAMAGE, Record, Table, reading
from samejudge.data.values import as_text, is_blank, listed, plain

type Cells = Sequence[Any]

_HEADER_WITHIN = 30
"""Rows that are searched for the header."""


def from_grid(name: str, header: Cells, rows: Iterable[Cells]) -> Table:
    """Blank rows are left out, as is the header where joining two files has repeated it."""
    header = plain(header)
    names = _names(header)

    def records() -> Iterator[Record]:
        for cells in map(plain, rows):
            if len(cells) > len(header) and not _is_empty(cells[len(names) :]):
                yield {DAMAGE: f"it has {len(cells)} cells under {len(header)} column names"}
            elif cells != header and not _is_empty(cells):
                yield dict(zip(names, cells, strict=False))

    return Table(plain(name), names, records())


def read_delimited(path: Path, expected: Collection[str]) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))

    def rows(delimiter: str, *, strict: bool = False, spaced: bool = False) -> Iterator[Cells]:
        with reading(path.name), path.open(encoding="utf-8-sig", newline="") as file:
            reader = csv.reader(file, delimiter=delimiter, strict=strict, skipinitialspace=spaced)
            line = 1
            try:
                for cells in reader:
                    yield cells
                    line = reader.line_num + 1
            except csv.Error as error:
                raise InputError(
                    f"{path.name}, line {line}: {error}. Look for a quotation mark that is not "
                    "closed or not doubled."
                ) from None

    tops = {mark: list(islice(rows(mark), _HEADER_WITHIN)) for mark in ",;\t"}
    delimiter, start = _find_header(path.name, tops, expected)
    # A space after each delimiter is layout if the header has it too, and text otherwise.
    spaced = all(name.startswith(" ") for name in tops[delimiter][start][1:])
    if count_lines(path) > MAX_ROWS:  # a cell can hold many lines
        filled = filter(any, islice(rows(delimiter, spaced=spaced), start + 1, None))
        check_count(path.name, sum(1 for _ in islice(filled, MAX_ROWS + 1)))
    grid = islice(rows(delimiter, strict=True, spaced=spaced), start, None)
    return from_grid(path.name, next(grid), grid)


def read_workbook(path: Path, expected: Collection[str]) -> Table:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    damage = (BadZipFile, KeyError, ValueError, TypeError, SyntaxError)

    def rows(sheet: Any) -> Iterator[Cells]:
        sheet.reset_dimensions()  # some writers state a wrong size, which would drop rows
        for cells in sheet.iter_rows(values_only=True):
            yield [unescape(cell) if isinstance(cell, str) else cell for cell in cells]

    def body(title: str, start: int, width: int) -> Iterator[Cells]:
        with reading(path.name, *damage), closing(book):
            for cells in islice(rows(book[title]), start + 1, None):
                yield [*cells, *[None] * width][:width]  # a sheet stores no empty last cells

    with reading(path.name, *damage):
        with ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        check_size(path.name, size, MAX_FILE_BYTES)
        book = load_workbook(path, read_only=True, data_only=True)
        tops = {s.title: list(islice(rows(s), _HEADER_WITHIN)) for s in book.worksheets}
    title, start = _find_header(path.name, tops, expected)
    header = tops[title][start]
    table = from_grid(path.name, header, body(title, start, len(header)))
    if sum(not all(map(_is_empty, top)) for top in tops.values()) > 1:
        table.notes.append(f"{table.name} has several sheets. Only {listed([title])} was read.")
    return table


def _find_header(
    name: str, tops: dict[str, list[Cells]], expected: Collection[str]
) -> tuple[str, int]:
    """The reading and row with the most expected names, or else the widest of the first rows."""
    wanted = set(map(fold, expected))
    fits: dict[tuple[str, int], tuple[int, int]] = {}
    for key, rows in tops.items():
        widest = 0
        for index, cells in enumerate(rows):
            names = _names(cells)
            hits = len(wanted.intersection(map(fold, names)))
            # A header is wider than its title. A row of data may hold a word such as "faithful".
            if len(names) > widest or hits > 1:
                fits[key, index] = (hits, len(names) if hits or not widest else 0)
            widest = max(widest, len(names))
    if not fits:
        raise InputError(f"{name} is empty.")
    return max(fits, key=fits.__getitem__)


def _names(header: Cells) -> list[str]:
    names = [as_text(cell).strip() for cell in plain(header)]
    while names and not names[-1]:
        names.pop()
    return names


def _is_empty(cells: Cells) -> bool:
    return all(map(is_blank, cells))
