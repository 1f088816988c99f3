"""The run folder."""

import csv
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from pydantic_core import to_json

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, JudgedClaims
from samejudge.store.files import PARTIAL, guard_formula, replacing, unguard_formula
from samejudge.store.info import FORMAT, RunInfo

if TYPE_CHECKING:
    import pandas as pd

type RowResult = tuple[Row, Iterable[Cell], Iterable[JudgedClaims]]

_ROW = TypeAdapter(Row)
_CLAIMS = TypeAdapter(JudgedClaims)
_CHUNK_LINES = 50_000
_WORDS = ("id", "tool", "metric", "view", "predicate", "status", "reason")
_NUMBERS = ("score", "low", "high")
_LOCK = ".lock"
# What a folder can hold before its run.json exists.
_LEFTOVERS = {_LOCK, ".DS_Store", f"run.json{PARTIAL}"}


class RunFolder:
    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)

    @property
    def started(self) -> bool:
        return (self.path / "run.json").exists()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for writing. Refuses one that is in use or holds other files."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make the folder {self.path}: {error.strerror}.") from None
        others = sorted({entry.name for entry in self.path.iterdir()} - _LEFTOVERS)
        if others and not self.started:
            raise InputError(
                f"{self.path} is not a run folder and holds other files, such as {others[0]}. "
                "Give --out a new or empty folder."
            )
        lock = FileLock(self.path / _LOCK, blocking=False, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(f"Another samejudge process is writing to {self.path}.") from None
        try:
            yield
        finally:
            lock.release()

    def info(self) -> RunInfo:
        if not self.started:
            raise InputError(f"{self.path} is not a run folder: it has no run.json.")
        with self._reading("run.json") as path:
            fields = json.loads(path.read_bytes())
            if fields["format"] > FORMAT:
                raise InputError(
                    f"{self.path} has format {fields['format']}, and this samejudge reads up to "
                    f"{FORMAT}. Upgrade samejudge to open it."
                )
            return RunInfo.model_validate(fields)

    def rows(self) -> Iterator[Row]:
        with self._reading("rows.jsonl") as path, path.open("rb") as lines:
            yield from map(_ROW.validate_json, lines)

    def claims(self, ids: Collection[str] | None = None) -> Iterator[JudgedClaims]:
        """The claims of the given rows, or of all, in row order."""
        with self._reading("claims.jsonl") as path, path.open("rb") as lines:
            # A line starts with its id, so most need not be parsed.
            wanted = None if ids is None else {b'{"id":' + to_json(each) for each in ids}
            for line in lines:
                if wanted is None or line[: line.find(b',"tool":')] in wanted:
                    yield _CLAIMS.validate_json(line)

    def scores(self) -> pd.DataFrame:
        """scores.csv in row order. Missing numbers are NaN and missing words are empty."""
        return self.compact_scores().astype(dict.fromkeys(_WORDS, "str"))

    def compact_scores(self) -> pd.DataFrame:
        """The same with its words as categories, in a third of the memory."""
        import pandas as pd

        types = dict.fromkeys(_WORDS, "str") | dict.fromkeys(_NUMBERS, "float64")
        with (
            self._reading("scores.csv") as path,
            pd.read_csv(
                path,
                dtype=types | {"repeat": "int64"},
                keep_default_na=False,
                na_values={name: [""] for name in _NUMBERS},
                chunksize=_CHUNK_LINES,
            ) as reader,
        ):
            # Read straight into categories, an id such as 007 would become a number.
            chunks = [chunk.astype(dict.fromkeys(_WORDS, "category")) for chunk in reader]
            scores = pd.DataFrame()
            for name in Cell._fields:
                parts = [chunk.pop(name) for chunk in chunks]
                if name in _WORDS:
                    words = pd.api.types.union_categoricals(parts)
                    scores[name] = words.map(unguard_formula, na_action="ignore")
                else:
                    scores[name] = pd.concat(parts)
        return scores

    def write_info(self, info: RunInfo) -> None:
        with replacing(self.path / "run.json") as file:
            file.write(info.model_dump_json(indent=2) + "\n")

    def write_rows(self, rows: Iterable[Row]) -> None:
        """Replace the rows alone, as when labels are joined to a finished run."""
        with replacing(self.path / "rows.jsonl") as file:
            file.writelines(_row_line(row) for row in rows)

    def write_results(self, results: Iterable[RowResult]) -> None:
        """Stream rows, scores and claims to their files. An error leaves the old ones."""
        with (
            replacing(self.path / "rows.jsonl") as row_file,
            replacing(self.path / "claims.jsonl") as claim_file,
            replacing(self.path / "scores.csv") as score_file,
        ):
            table = csv.writer(score_file)
            table.writerow(Cell._fields)
            for row, cells, claims in results:
                row_file.write(_row_line(row))
                row_id = guard_formula(row.id)
                table.writerows(
                    (row_id, guard_formula(cell.tool), *cell[2:-1], guard_formula(cell.reason))
                    for cell in cells
                )
                claim_file.writelines(
                    _CLAIMS.dump_json(judged, exclude_defaults=True).decode() + "\n"
                    for judged in claims
                )
            # A full disk must show before the first of the three is swapped in.
            for file in (row_file, claim_file, score_file):
                file.flush()

    @contextmanager
    def _reading(self, name: str) -> Iterator[Path]:
        path = self.path / name
        if not path.exists():
            raise InputError(f"{self.path} has no {name} yet. Repeat its command to finish it.")
        try:
            yield path
        except (ValueError, KeyError, TypeError) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{path} is damaged or is not samejudge's: {cause}") from None


def data_hash(rows: Iterable[Row]) -> str:
    """A digest of all that the tools read, so the same data hashes alike in any file format."""
    digest = hashlib.sha256()
    for row in rows:
        fields = (row.id, row.question, row.answer, row.contexts, row.claims)
        digest.update(json.dumps(fields).encode())
    return digest.hexdigest()


def _row_line(row: Row) -> str:
    return _ROW.dump_json(row, exclude_defaults=True).decode() + "\n"
