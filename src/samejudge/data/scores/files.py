"""Choosing the importer for each file."""

from collections.abc import Iterable, Mapping, Sequence

from samejudge.core.errors import InputError
from samejudge.core.scores import Metric
from samejudge.core.verdicts import Predicate
from samejudge.data.columns import expected_names, find_column, has_all
from samejudge.data.records import Table
from samejudge.data.scores.deepeval_runs import DeepEvalRun
from samejudge.data.scores.importing import Importer, import_scores
from samejudge.data.scores.llamaindex_results import LlamaIndexResults, holds_results
from samejudge.data.scores.numbers import above_totals
from samejudge.data.scores.source import KNOWN_TOOLS, Source
from samejudge.data.scores.wide import WideTable, column_of
from samejudge.data.tables import Data, open_table
from samejudge.data.values import listed

_USUAL = [f"{tool}_{metric}" for tool in ("", *KNOWN_TOOLS) for metric in Metric]


def read_score_files(
    files: Iterable[Data],
    *,
    scores: Sequence[str],
    columns: Mapping[str, str],
    label_words: Mapping[str, bool],
    predicate: Predicate,
    labels: Data | None = None,
) -> list[Source]:
    """Each of `scores` and `columns` applies to the files that have it, and one must."""
    expected = {*expected_names(columns), *map(column_of, scores), *_USUAL}
    tables = [open_table(file, expected) for file in files]
    names = [name for table in tables for name in table.columns]
    wanted = [*map(column_of, scores), *([] if labels is not None else columns.values())]
    for name in wanted:
        if name and not any(find_column(table.columns, name) for table in tables):
            found = listed([*dict.fromkeys(names)], 30) or "none, as run folders have no columns"
            raise InputError(f"No file has a column {name!r}. The columns are: {found}.")
    return [
        import_scores(_importer(table, scores, predicate), columns, label_words) for table in tables
    ]


def _importer(table: Table, scores: Sequence[str], predicate: Predicate) -> Importer:
    table.records = above_totals(table.records, table.notes, table.name)
    named = {item: c for item in scores if (c := find_column(table.columns, column_of(item)))}
    if not named and has_all(table.columns, "metricsData"):
        return DeepEvalRun(table, predicate)
    if not named and holds_results(table):
        return LlamaIndexResults(table)
    return WideTable(table, named)
