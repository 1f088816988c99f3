"""Records into rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.data.columns import ABSENT, find_roles, fold, missing_role, written_by_deepeval
from samejudge.data.limits import MAX_ROW_CHARACTERS
from samejudge.data.passages import read_passages
from samejudge.data.records import DAMAGE, Record, Table
from samejudge.data.values import as_name, as_text, as_time, is_blank, listed, named_rows
from samejudge.data.words import LabelWords

_PIPED = ("retrievalcontext", "context")


class RowReader:
    """Reads one table. A row that cannot be read gets a defect, and the rest go on."""

    def __init__(
        self,
        table: Table,
        columns: Mapping[str, str] | None,
        label_words: Mapping[str, bool] | None,
        *,
        required: Collection[str] = (),
        ignored: Collection[str] = (),
    ) -> None:
        """`required` names roles. `ignored` names columns that the caller reads itself."""
        self.table = table
        self._chosen = columns or {}
        names = [name for name in table.columns if name not in ignored]
        self.roles = find_roles(table.name, names, columns)
        self._required = [role for role in required if self._chosen.get(role) != ""]
        for role in self._required:
            if role not in self.roles:
                raise missing_role(table.name, names, role)
        used = {column.name for column in self.roles.values() if not column.path}
        self._extras = {name for name in names if name not in used}
        passages = self.roles.get("contexts")
        self._pipes = written_by_deepeval(names) and fold(str(passages)) in _PIPED
        self._words = LabelWords(label_words)
        self._remarks: defaultdict[int, list[str]] = defaultdict(list)
        self._unnamed: set[int] = set()
        self._found: set[str] = set()

    def __iter__(self) -> Iterator[tuple[Row, Record]]:
        """Each row beside its record. Pass the rows to `identify` afterwards."""
        for number, record in enumerate(self.table, 1):
            yield self._row(number, record), record
        for role, column in self.roles.items():
            if column.path and role not in self._found:
                raise InputError(f"{self.table.name}: no row has the key {str(column)!r}.")

    def identify(self, rows: list[Row]) -> list[Row]:
        """Make ids unique: `system/id` where they repeat across systems."""
        given = Counter(row.id for n, row in enumerate(rows, 1) if n not in self._unnamed)
        if len(given) < given.total():
            rows = [replace(r, id=f"{r.system}/{r.id}") if r.system else r for r in rows]
        for number in self._unnamed:
            if (row := rows[number - 1]).id in given:
                rows[number - 1] = replace(row, id=f"row-{number}")
        first: dict[str, int] = {}
        for number, row in enumerate(rows, 1):
            if first.setdefault(row.id, number) != number:
                raise InputError(
                    f"{self.table.name}, rows {first[row.id]} and {number}: both have the id "
                    f"{listed([row.id])}. Make the ids unique, name the column that tells them "
                    "apart with --column system=NAME, or number the rows with --column id=."
                )
            if row.defect:
                self._remarks[number].append(row.defect)
        return rows

    def numbered(self) -> set[int]:
        """The positions, from 0, of the rows that had no id and were given their number."""
        return {number - 1 for number in self._unnamed}

    def notes(self, rows: Mapping[int, Row]) -> list[str]:
        """What the user should know of these rows, which are given by number."""
        ids = defaultdict(list)
        for number, row in rows.items():
            for remark in self._remarks.get(number, ()):
                ids[remark].append(row.id)
        name = self.table.name
        remarks = (f"{name}, {named_rows(names)}: {remark}." for remark, names in ids.items())
        return [*self.table.notes, *remarks]

    def _row(self, number: int, record: Record) -> Row:
        cells = {role: column.of(record) for role, column in self.roles.items()}
        cells = {role: value for role, value in cells.items() if value is not ABSENT}
        self._found.update(cells)
        if not (name := as_name(cells.get("id"))):
            self._unnamed.add(number)
        extra = {k: v for k, v in record.items() if k in self._extras and not is_blank(v)}
        time = self._time(number, cells.get("time"), extra)
        text: dict[str, Any] = {"question": None, "answer": "", "contexts": ()}
        try:
            self._read_text(number, record, cells, text)
        except ValueError as error:
            text["defect"] = str(error)
        return Row(
            id=name or str(number),
            system=as_name(cells.get("system")) or None,
            faithful=self._label(number, cells, "faithful"),
            relevant=self._label(number, cells, "relevant"),
            time=time,
            extra=extra,
            **text,
        )

    def _read_text(self, number: int, record: Record, cells: Record, text: Record) -> None:
        """Fill in what the tools read, up to the row's defect, which is raised as ValueError."""
        if DAMAGE in record:
            raise ValueError(record[DAMAGE])
        question, answer = (self._prose(cells, role) for role in ("question", "answer"))
        _check_length(question, answer)
        text.update(question=question if question.strip() else None, answer=answer)
        for role in self._required:
            if role not in cells:
                raise ValueError(f"{self.roles[role]} is missing")
        contexts, doubt = read_passages(cells.get("contexts"), pipes=self._pipes)
        _check_length(question, answer, *contexts)
        text["contexts"] = contexts
        if doubt:
            self._remarks[number].append(doubt)
        if not is_blank(cells.get("claims")):
            text["claims"] = tuple(filter(str.strip, read_passages(cells["claims"])[0]))

    def _prose(self, cells: Record, role: str) -> str:
        value = cells.get(role)
        if isinstance(value, list | dict):
            raise ValueError(
                f"{self.roles[role]} holds a list or an object, not text. Name the key inside it "
                f"with --column {role}={self.roles[role]}.KEY"
            )
        return as_text(value)

    def _label(self, number: int, cells: Record, role: str) -> bool | None:
        if role not in cells:
            return None
        return self._words.read(cells[role], f"{self.table.name}, row {number}, {self.roles[role]}")

    def _time(self, number: int, value: object, extra: Record) -> str | None:
        if is_blank(value):
            return None
        if time := as_time(value):
            return time
        problem = f"{self.roles['time']} is not an unambiguous time, such as 2026-03-01T09:30"
        if "time" in self._chosen:
            raise InputError(f"{self.table.name}, row {number}: {problem}.")
        # A column that is merely called "time" may well hold a duration.
        extra[str(self.roles["time"])] = value
        self._remarks[number].append(f"{problem}, so it was not taken as the row's time")
        return None


def _check_length(*texts: str) -> None:
    if sum(map(len, texts)) > MAX_ROW_CHARACTERS:
        raise ValueError(f"the text is over the limit of {MAX_ROW_CHARACTERS:,} characters")
