"""Files, frames and lists, all as tables of records."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import zip_longest
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from samejudge.core.errors import InputError
from samejudge.data import documents, grids
from samejudge.data.limits import MAX_FILE_BYTES, check_count, check_size
from samejudge.data.records import Record, Table, reading, table_of
from samejudge.data.values import listed, plain

if TYPE_CHECKING:
    import pandas as pd

type File = str | PathLike[str]
type Data = File | Iterable[File] | pd.DataFrame | Iterable[Mapping[str, Any]]
"""A file, two files that join by position, a DataFrame or a list of dicts."""


def open_table(data: Data, expected: Collection[str] = ()) -> Table:
    """`expected` holds column names, which tell the header from a title above it."""
    if isinstance(data, str | PathLike):
        return _open_file(Path(data).expanduser(), expected)
    if hasattr(data, "to_pandas"):  # Ragas's datasets and results, Arrow, Polars
        return _from_frame(cast("Any", data).to_pandas())
    if hasattr(data, "itertuples"):
        return _from_frame(cast("pd.DataFrame", data))
    if isinstance(data, Mapping):
        return documents.from_document("records", plain(data))
    if not isinstance(data, Iterable):
        kind = type(data).__name__
        raise InputError(f"Give a file, a DataFrame or a list of dicts as data, not {kind}.")
    items: list[Any] = list(data)
    if not items or not all(isinstance(item, str | PathLike) for item in items):
        return table_of("records", items)
    if len(items) > 2:
        raise InputError(
            f"Give one data file, or a LlamaIndex dataset and its predictions, not {len(items)}."
        )
    tables = [open_table(item, expected) for item in items]
    return tables[0] if len(tables) == 1 else _side_by_side(*tables)


def _open_file(path: Path, expected: Collection[str]) -> Table:
    with reading(path.name):
        if not path.is_file():
            raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
        check_size(path.name, path.stat().st_size, MAX_FILE_BYTES)
        match path.suffix.lower():
            case ".csv" | ".tsv":
                return grids.read_delimited(path, expected)
            case ".xlsx":
                return grids.read_workbook(path, expected)
            case ".json" | ".jsonl" | ".ndjson":
                return documents.read_json(path)
            case ".parquet":
                return _read_parquet(path)
    raise InputError(
        f"{path.name} has none of the endings .csv, .tsv, .json, .jsonl, .parquet and .xlsx."
    )


def _read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def records() -> Iterator[Record]:
        with reading(path.name, pa.ArrowException), pq.ParquetFile(path) as file:
            for batch in file.iter_batches(batch_size=1024):
                yield from map(plain, batch.to_pylist(maps_as_pydicts="lossy"))

    with reading(path.name, pa.ArrowException):
        check_count(path.name, pq.read_metadata(path).num_rows)
        names = pq.read_schema(path).names
    return Table(plain(path.name), names, records())


def _from_frame(frame: pd.DataFrame) -> Table:
    check_count("DataFrame", len(frame))
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        frame = frame.reset_index(levels)
    return grids.from_grid("DataFrame", list(frame), frame.itertuples(index=False, name=None))


def _side_by_side(left: Table, right: Table) -> Table:
    """LlamaIndex's predictions have no ids, so they join their dataset by position."""
    name = f"{left.name} + {right.name}"
    if shared := [column for column in left.columns if column in right.columns]:
        raise InputError(
            f"{name}: two files are joined side by side, as a LlamaIndex dataset and its "
            f"predictions are, but both of these have {listed(shared)}."
        )

    def records() -> Iterator[Record]:
        for count, (one, other) in enumerate(zip_longest(left, right)):
            if one is None or other is None:
                short, long = (left, right) if one is None else (right, left)
                raise InputError(
                    f"{short.name} ends after {count} rows and {long.name} has more. They join "
                    "by position, so they must be equally long."
                )
            yield one | other

    return Table(name, left.columns + right.columns, records(), notes=left.notes + right.notes)
