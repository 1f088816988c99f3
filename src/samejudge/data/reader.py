"""Records into rows."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.data.columns import find_roles, fold, missing_role, written_by_deepeval
from samejudge.data.limits import MAX_ROW_CHARACTERS
from samejudge.data.matching import Side
from samejudge.data.passages import read_passages
from samejudge.data.records import DAMAGE, Record, Table
from samejudge.data.values import as_name, as_text, as_time, is_blank, listed, named_rows
from samejudge.data.words import read_label

_PIPED = ("retrievalcontext", "context")
_ABSENT = object()


class RowReader:
    """Reads one table, and keeps none of its text. A row that cannot be read gets a defect."""

    def __init__(
        self,
        table: Table,
        columns: Mapping[str, str],
        label_words: Mapping[str, bool],
        *,
        required: Collection[str] = (),
        ignored: Collection[str] = (),
    ) -> None:
        """`required` names roles. `ignored` names columns that the caller reads itself."""
        self._table = table
        self._time_was_named = "time" in columns
        self._words = label_words
        names = [name for name in table.columns if name not in ignored]
        self.roles = find_roles(table.name, names, columns)
        self._required = [role for role in required if columns.get(role) != ""]
        for role in self._required:
            if role not in self.roles:
                raise missing_role(table.name, names, role)
        used = {column.name for column in self.roles.values() if not column.path}
        self._extras = {name for name in names if name not in used}
        passages = self.roles.get("contexts")
        self._pipes = written_by_deepeval(names) and fold(str(passages)) in _PIPED
        self._ids: list[str] = []
        self._systems: list[str | None] = []
        self._remarks: defaultdict[int, list[str]] = defaultdict(list)
        self._numbered: set[int] = set()
        self._found: set[str] = set()

    def read(self, record: Record) -> Row:
        """The next row, whose id is not yet final."""
        cells = {
            role: value
            for role, column in self.roles.items()
            if (value := column.of(record, _ABSENT)) is not _ABSENT
        }
        self._found.update(cells)
        if not (name := as_name(cells.get("id"))):
            self._numbered.add(len(self._ids))
        extra = {k: v for k, v in record.items() if k in self._extras and not is_blank(v)}
        time = self._time(cells.get("time"), extra)
        text: dict[str, Any] = {"question": None, "answer": "", "contexts": ()}
        try:
            self._read_text(record, cells, text)
        except ValueError as error:
            text["defect"] = str(error)
            self._remark(str(error))
        row = Row(
            id=name or str(len(self._ids) + 1),
            system=as_name(cells.get("system")) or None,
            faithful=self._label(cells, "faithful"),
            relevant=self._label(cells, "relevant"),
            time=time,
            extra=extra,
            **text,
        )
        self._ids.append(row.id)
        self._systems.append(row.system)
        return row

    def finish(self) -> dict[int, str]:
        """Make the ids unique, and return those that change, by position."""
        for role, column in self.roles.items():
            if column.path and role not in self._found:
                raise InputError(f"{self._table.name}: no row has the key {str(column)!r}.")
        ids, renamed = self._ids, {}
        given = Counter(name for at, name in enumerate(ids) if at not in self._numbered)
        if len(given) < given.total():
            for at, system in enumerate(self._systems):
                if system:
                    ids[at] = renamed[at] = f"{system}/{ids[at]}"
        for at in self._numbered:
            if ids[at] in given:
                ids[at] = renamed[at] = f"row-{at + 1}"
        first: dict[str, int] = {}
        for number, name in enumerate(ids, 1):
            if first.setdefault(name, number) != number:
                raise InputError(
                    f"{self._table.name}, rows {first[name]} and {number}: both have the id "
                    f"{listed([name])}. Make the ids unique, name the column that tells them "
                    "apart with --column system=NAME, or number the rows with --column id=."
                )
        return renamed

    def side(self, rows: list[Row]) -> Side:
        """Finish, and give all the rows that were read their final ids, ready to be joined."""
        for at, name in self.finish().items():
            rows[at] = replace(rows[at], id=name)
        return Side(rows, self._numbered)

    def notes(self, positions: Iterable[int] | None = None) -> list[str]:
        """What the user should know of the rows at these positions, or of all."""
        ids = defaultdict(list)
        for at in self._remarks if positions is None else positions:
            for remark in self._remarks.get(at, ()):
                ids[remark].append(self._ids[at])
        name = self._table.name
        remarks = (f"{name}, {named_rows(names)}: {remark}." for remark, names in ids.items())
        return [*self._table.notes, *remarks]

    @property
    def _where(self) -> str:
        """The row that is read next, for a message."""
        return f"{self._table.name}, row {len(self._ids) + 1}"

    def _remark(self, remark: str) -> None:
        self._remarks[len(self._ids)].append(remark)

    def _read_text(self, record: Record, cells: Record, text: Record) -> None:
        """Fill in what the tools read, up to the row's defect, which is raised as ValueError."""
        if DAMAGE in record:
            raise ValueError(record[DAMAGE])
        question, answer = (self._prose(cells, role) for role in ("question", "answer"))
        _check_length(question, answer)
        text.update(question=question if question.strip() else None, answer=answer)
        for role in self._required:
            if role not in cells:
                raise ValueError(f"{self.roles[role]} is missing")
        if "answer" in self._required and not answer.strip():
            self._remark("the answer is blank, so there is nothing to score")
        contexts, doubt = read_passages(cells.get("contexts"), pipes=self._pipes)
        _check_length(question, answer, *contexts)
        text["contexts"] = contexts
        if doubt:
            self._remark(doubt)
        if not is_blank(cells.get("claims")):
            claims, doubt = read_passages(cells["claims"])
            if doubt:
                raise ValueError(
                    f"{self.roles['claims']} starts like a list but is not a whole one"
                )
            text["claims"] = tuple(filter(str.strip, claims))

    def _prose(self, cells: Record, role: str) -> str:
        value = cells.get(role)
        if isinstance(value, list | dict):
            raise ValueError(
                f"{self.roles[role]} holds a list or an object, not text. Name the key inside it "
                f"with --column {role}={self.roles[role]}.KEY"
            )
        return as_text(value)

    def _label(self, cells: Record, role: str) -> bool | None:
        if role not in cells:
            return None
        return read_label(cells[role], self._words, f"{self._where}, {self.roles[role]}")

    def _time(self, value: object, extra: Record) -> str | None:
        if is_blank(value):
            return None
        if time := as_time(value):
            return time
        problem = f"{self.roles['time']} is not an unambiguous time, such as 2026-03-01T09:30"
        if self._time_was_named:
            raise InputError(f"{self._where}: {problem}.")
        # A column that is merely called "time" may well hold a duration.
        extra[str(self.roles["time"])] = value
        self._remark(f"{problem}, so it was not taken as the row's time")
        return None


def _check_length(*texts: str) -> None:
    if sum(map(len, texts)) > MAX_ROW_CHARACTERS:
        raise ValueError(f"the text is over the limit of {MAX_ROW_CHARACTERS:,} characters")
