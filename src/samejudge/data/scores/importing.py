"""What all importers share: reading a table's rows beside their scores."""

from collections.abc import Mapping
from typing import Protocol

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, Metric, Reason, Status
from samejudge.data.columns import present
from samejudge.data.reader import RowReader
from samejudge.data.records import DAMAGE, Record, Table
from samejudge.data.scores.source import Results, Series, Source, ToolFacts


class Importer(Protocol):
    """Reads one tool's layout. Its tools and notes are complete once every row is read."""

    table: Table
    columns: list[str]
    """Those that hold scores."""

    @property
    def notes(self) -> list[str]: ...

    def read(self, row: Row, record: Record, where: str) -> Results: ...

    def tools(self) -> dict[str, ToolFacts]: ...


def import_scores(
    importer: Importer, columns: Mapping[str, str], label_words: Mapping[str, bool]
) -> Source:
    table = importer.table
    reader = RowReader(
        table, present(columns, table.columns), label_words, ignored=importer.columns
    )
    passages = reader.roles.get("contexts")
    rows: list[Row] = []
    found: list[Results] = []
    damage = {}
    for at, record in enumerate(table):
        rows.append(row := reader.read(record))
        cells, claims = importer.read(row, record, f"{table.name}, row {at + 1}")
        stated = passages and passages.of(record) is not None and not row.defect
        if stated and not any(map(str.strip, row.contexts)):
            cells = [_flag_empty_context(cell) for cell in cells]
        if DAMAGE in record:
            damage[at] = Reason.BAD_ROW.because(record[DAMAGE])
        found.append((cells, claims))
    series = list(dict.fromkeys(Series.of(cell) for cells, _ in found for cell in cells))
    if not series:
        raise InputError(f"{table.name} holds no faithfulness or relevancy scores.")

    def results(at: int) -> Results:
        if at in damage:
            return [each.unscored(Status.FAILED, damage[at]) for each in series], ()
        cells, claims = found[at]
        held = set(map(Series.of, cells))
        return [*cells, *(each.failed() for each in series if each not in held)], claims

    side = reader.side(rows)
    notes = [*importer.notes, *reader.notes()]
    return Source(
        name=table.name,
        side=side,
        tools=importer.tools(),
        series=series,
        results=results,
        notes=notes,
    )


def _flag_empty_context(cell: Cell) -> Cell:
    if cell.metric != Metric.FAITHFULNESS or cell.score is None:
        return cell
    reason = "; ".join(filter(None, (cell.reason, Reason.NO_CONTEXT)))
    return cell._replace(status=Status.FLAGGED, reason=reason)
