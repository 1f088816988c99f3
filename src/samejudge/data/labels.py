"""Labels that come in a file of their own."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from samejudge.core.errors import InputError
from samejudge.core.rows import Dataset, Row
from samejudge.data.columns import LABELS, expected_names, present
from samejudge.data.matching import Side, match_rows
from samejudge.data.reader import RowReader
from samejudge.data.tables import Data, open_table
from samejudge.data.values import listed, named_rows


def join_labels(
    rows: Iterable[Row],
    labels: Data,
    *,
    columns: Mapping[str, str] | None = None,
    label_words: Mapping[str, bool] | None = None,
) -> Dataset:
    """The rows with the labels of those that match, by id or else by question and answer.

    A label replaces the row's own, and a blank leaves it. Entries of `columns` that name no
    column of `labels` are taken to describe the dataset instead.
    """
    table = open_table(labels, expected_names(columns or {}))
    reader = RowReader(table, present(columns or {}, table.columns), label_words or {})
    if reader.roles.keys().isdisjoint(LABELS):
        raise InputError(
            f"{table.name} has no column of labels. Its columns are: {listed(table.columns, 30)}. "
            "Name one with --column faithful=NAME or --column relevant=NAME."
        )
    given = reader.side([reader.read(record) for record in table])
    joined = list(rows)
    matches = match_rows(Side(joined), given)
    if not matches.pairs:
        raise InputError(
            f"No row of {table.name} matches exactly one row of the data. Labels join on id, or "
            "else on question and answer. Name those columns with --column, as in id=NAME."
        )
    changed = []
    for source, target in matches.pairs.items():
        row = joined[target]
        new = {role: v for role in LABELS if (v := getattr(given.rows[source], role)) is not None}
        if any(getattr(row, role) not in (None, label) for role, label in new.items()):
            changed.append(row.id)
        joined[target] = replace(row, **new)
    notes = reader.notes() + matches.notes(table.name, given)
    if changed:
        notes.append(f"{table.name} reversed the earlier label of {named_rows(changed)}.")
    return Dataset(name=table.name, rows=joined, notes=tuple(notes))
