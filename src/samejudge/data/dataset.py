"""The dataset that a run scores."""

import random
from collections.abc import Mapping
from dataclasses import replace

from samejudge.core.errors import InputError
from samejudge.core.rows import Dataset
from samejudge.data.columns import expected_names
from samejudge.data.reader import RowReader
from samejudge.data.spool import RowSpool
from samejudge.data.tables import Data, open_table


def read_dataset(
    data: Data,
    *,
    columns: Mapping[str, str] | None = None,
    label_words: Mapping[str, bool] | None = None,
    limit: int | None = None,
    seed: int = 0,
) -> Dataset:
    """Read rows under any of the tools' column names.

    `columns` maps a role to a column or a dotted path, and `label_words` gives the meaning of
    unusual labels. `limit` takes a seeded sample, which stays in file order. A larger limit
    with the same seed keeps the rows of a smaller one, so their calls are not paid twice.
    """
    if limit is not None and limit < 1:
        raise InputError(f"--limit must be at least 1, not {limit}.")
    table = open_table(data, expected_names(columns or {}))
    reader = RowReader(table, columns or {}, label_words or {}, required=("answer", "contexts"))
    rows = RowSpool(map(reader.read, table))
    renamed = reader.finish()
    if all(row.defect for row in rows):
        raise InputError(f"{table.name} has no usable row. Row 1: {rows[0].defect}.")
    if not any(row.answer.strip() for row in rows):
        raise InputError(f"{table.name} has no answers to score: every row's is blank.")
    notes = [] if any(row.contexts for row in rows) else [f"No row of {table.name} has a passage."]
    kept, drawn = _draw(len(rows), limit, seed)
    notes += [*drawn, *reader.notes(kept)]
    if renamed or len(kept) < len(rows):
        rows = RowSpool(
            replace(rows[at], id=renamed[at]) if at in renamed else rows[at] for at in kept
        )
    return Dataset(name=table.name, rows=rows, notes=tuple(notes))


def sampled(dataset: Dataset, limit: int | None, seed: int) -> Dataset:
    """The rows that `read_dataset` would keep of the same data in a file."""
    kept, drawn = _draw(len(dataset.rows), limit, seed)
    if not drawn:
        return dataset
    rows = RowSpool(dataset.rows[at] for at in kept)
    return replace(dataset, rows=rows, notes=(*drawn, *dataset.notes))


def _draw(rows: int, limit: int | None, seed: int) -> tuple[list[int], list[str]]:
    """The positions to keep, and a note if they are not all."""
    order = list(range(rows))
    if limit is None or limit >= rows:
        return order, []
    random.Random(seed).shuffle(order)
    note = f"A random sample of {limit:,} of {rows:,} rows, drawn with seed {seed}."
    return sorted(order[:limit]), [note]
