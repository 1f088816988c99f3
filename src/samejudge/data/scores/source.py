"""One file's scores, in the run folder's terms."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from samejudge.core.errors import InputError
from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.core.scores import DECIMALS, Cell, JudgedClaims, Metric, Reason, Status, View
from samejudge.core.verdicts import Predicate
from samejudge.data.columns import ABSENT, fold
from samejudge.data.matching import Side
from samejudge.data.reader import RowReader
from samejudge.data.records import DAMAGE, Record, Table
from samejudge.data.values import as_text

type Results = tuple[Sequence[Cell], Sequence[JudgedClaims]]
type ToolFacts = dict[str, Any]
"""The fields of a tool's entry in run.json."""

KNOWN_TOOLS: dict[str, ToolFacts] = {
    "ragas": {"title": "Ragas", "predicate": Predicate.ENTAILED},
    "deepeval": {"title": "DeepEval", "predicate": Predicate.UNCONTRADICTED},
    "llamaindex": {"title": "LlamaIndex", "predicate": Predicate.ENTAILED, "whole_answer": True},
}

_METRICS = {
    Metric.CONTEXT_RELEVANCY: r"(?:nv[\s_-]?)?context(?:ual)?[\s_-]?relevanc[ey]",
    Metric.ANSWER_RELEVANCY: r"(?:(?:answer|response)[\s_-]?)?relevanc[ey]",
    Metric.FAITHFULNESS: r"faithfulness",
}
_NO_SCORE = {"", "nan", "na", "n/a", "<na>", "none", "null", "-", "error"}
_SHEET_ERROR = re.compile(r"#(?:n/a|div/0!|value!|ref!|num!|name\?|null!)")
_TRUTH = {"true": "1", "false": "0"}
_ROUNDING = 1e-6
"""A cosine can pass 1 by this much."""


class Series(NamedTuple):
    """The part of a cell's key that all rows share."""

    tool: str
    metric: Metric
    view: View = View.NATIVE
    repeat: int = 0

    def scored(self, score: float, *flags: str, predicate: Predicate | None = None) -> Cell:
        status = Status.FLAGGED if flags else Status.OK
        return Cell("", *self, predicate, score, None, None, status, "; ".join(flags))

    def unscored(self, status: Status, reason: str) -> Cell:
        return Cell("", *self, None, None, None, None, status, reason)

    def failed(self, error: object = None) -> Cell:
        detail = as_text(error).strip()[:200] or "the file holds no score"
        return self.unscored(Status.FAILED, Reason.TOOL_ERROR.because(detail))


@dataclass(slots=True, kw_only=True)
class Source:
    name: str
    side: Side
    tools: dict[str, ToolFacts]
    series: list[Series]
    results: Callable[[int], Results]
    """By a row's position, asked once for each. Ids are filled in when rows are joined."""
    pin: Pin | None = None
    notes: list[str] = field(default_factory=list)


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
    importer: Importer, columns: Mapping[str, str], label_words: Mapping[str, bool] | None
) -> Source:
    table = importer.table
    reader = RowReader(table, columns, label_words, ignored=importer.columns)
    passages = reader.roles.get("contexts")
    rows, found, damaged = [], [], set()
    for at, (row, record) in enumerate(reader):
        cells, claims = importer.read(row, record, f"{table.name}, row {at + 1}")
        stated = passages and passages.of(record) not in (None, ABSENT) and not row.defect
        if stated and not any(map(str.strip, row.contexts)):
            cells = [_flag_empty_context(cell) for cell in cells]
        if DAMAGE in record:
            damaged.add(at)
        rows.append(row)
        found.append((cells, claims))
    series = list(dict.fromkeys(Series(*cell[1:5]) for cells, _ in found for cell in cells))
    if not series:
        raise InputError(f"{table.name} holds no faithfulness or relevancy scores.")
    rows = reader.identify(rows)

    def results(at: int) -> Results:
        if at in damaged:
            reason = Reason.BAD_ROW.because(rows[at].defect or "")
            return [each.unscored(Status.FAILED, reason) for each in series], ()
        cells, claims = found[at]
        held = {cell[1:5] for cell in cells}
        return [*cells, *(each.failed() for each in series if each not in held)], claims

    return Source(
        name=table.name,
        side=Side(rows, reader.numbered()),
        tools=importer.tools(),
        series=series,
        results=results,
        notes=[*importer.notes, *reader.notes(dict(enumerate(rows, 1)))],
    )


def read_score(value: object, where: str) -> float | None:
    """A number from 0 to 1, or None for any spelling of a missing one."""
    text = "" if value is ABSENT else as_text(value).strip().casefold()
    if text in _NO_SCORE or _SHEET_ERROR.fullmatch(text):
        return None
    # Between 0 and 1, a comma can only be a decimal mark.
    number = _TRUTH.get(text, text).replace(",", ".").replace("−", "-")
    try:
        score = float(number[:-1]) / 100 if number.endswith("%") else float(number)
    except ValueError:
        score = math.nan
    if not -_ROUNDING <= score <= 1 + _ROUNDING:
        raise InputError(
            f"{where}: {text[:40]!r} is not a score from 0 to 1. Rescale the column, or leave the "
            "cell blank if it has no score."
        )
    return round(min(max(0.0, score), 1.0), DECIMALS)


def split_metric(name: str) -> tuple[Metric | None, str]:
    """The metric that a name mentions, and the rest of the name."""
    for metric, pattern in _METRICS.items():
        rest, count = re.subn(rf"{pattern}(?:[\s_-]?score)?", " ", name, flags=re.IGNORECASE)
        if count:
            return metric, rest.strip()
    return None, name


def tool_facts(tool: str) -> ToolFacts:
    return {"title": tool} | KNOWN_TOOLS.get(tool.partition("@")[0], {})


def slug(name: str) -> str:
    """A name that can stand in `TOOL:METRIC=VALUE`, in a list and in the signature."""
    return re.sub(r"[^\w.-]+", "-", name).strip("._-")


def has_all(names: Iterable[str], *wanted: str) -> bool:
    return set(map(fold, names)).issuperset(map(fold, wanted))


def _flag_empty_context(cell: Cell) -> Cell:
    if cell.metric != Metric.FAITHFULNESS or cell.score is None:
        return cell
    reason = "; ".join(filter(None, (cell.reason, Reason.NO_CONTEXT)))
    return cell._replace(status=Status.FLAGGED, reason=reason)
