"""Comparing scores that already exist, with no judge."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from samejudge.core.errors import InputError, unknown
from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Cell, JudgedClaims, Metric, Status, View
from samejudge.core.thresholds import ThresholdOption, parse_thresholds
from samejudge.core.verdicts import Predicate
from samejudge.data.columns import ColumnOption, parse_columns
from samejudge.data.labels import join_labels
from samejudge.data.matching import Side
from samejudge.data.scores.files import read_score_files
from samejudge.data.scores.joining import Comparison
from samejudge.data.scores.naming import shared_pin
from samejudge.data.scores.source import Series, Source
from samejudge.data.tables import Data
from samejudge.data.words import WordsOption, parse_label_words
from samejudge.store.folder import RunFolder, data_hash
from samejudge.store.info import RunInfo, ToolInfo

if TYPE_CHECKING:
    from samejudge.api.results import Run


def compare(
    *files: Data | Run,
    out: str | PathLike[str] | None = None,
    scores: str | Iterable[str] | None = None,
    column: ColumnOption = None,
    threshold: ThresholdOption | None = None,
    labels: Data | None = None,
    labels_random: bool = False,
    label_words: WordsOption = None,
    by: str | None = None,
    no_text: bool = False,
) -> Run:
    """Join Ragas tables, DeepEval test runs, LlamaIndex results, wide tables and run folders.

    `scores` names a wide table's score columns, each as `NAME` or `TOOL[:METRIC]=NAME`. The
    result is a run folder with its report, by default `runs/compare`.
    """
    from samejudge.api.results import Run

    if not files:
        raise InputError("Give at least one score file or run folder to compare.")
    inputs = [file.path if isinstance(file, Run) else file for file in files]
    target = RunFolder(Path(out or "runs/compare").expanduser())
    _protect(target, [*inputs, labels])
    columns, words = parse_columns(column), parse_label_words(label_words)
    named = ",".join([scores] if isinstance(scores, str) else scores or ())

    paths = [_path(each) for each in inputs]
    folders = {at: RunFolder(path) for at, path in enumerate(paths) if path and path.is_dir()}
    runs = {at: folder.info() for at, folder in folders.items()}
    predicate = next((run.predicate for run in runs.values()), Predicate.ENTAILED)
    imported = read_score_files(
        [each for at, each in enumerate(inputs) if at not in folders],
        scores=[name for name in named.split(",") if name.strip()],
        columns=columns,
        label_words=words,
        predicate=predicate,
        labels=labels,
    )
    sources = [
        _read_folder(folders[at], runs[at], predicate) if at in folders else imported.pop(0)
        for at in range(len(inputs))
    ]
    comparison = Comparison(sources, predicate)
    if labels is not None:
        joined = join_labels(comparison.rows, labels, columns=columns, label_words=words)
        comparison.rows = list(joined.rows)
        comparison.notes += joined.notes
    _check_groups(by, comparison.rows)

    info = RunInfo(
        status="finished",
        data=" + ".join(source.name for source in sources),
        data_hash=data_hash(comparison.rows),
        rows=len(comparison.rows),
        pin=shared_pin(sources),
        imported=True,
        tools={name: ToolInfo(**facts) for name, facts in comparison.tools.items()},
        metrics=comparison.metrics,
        predicate=predicate,
        thresholds=parse_thresholds(threshold, comparison.tools),
        no_text=no_text or any(run.no_text for run in runs.values()),
        labels_random=labels_random,
        notes=tuple(dict.fromkeys(comparison.notes)),
        **_inherited(runs, comparison, relabelled=labels is not None),
    )
    with target.claimed():
        target.write_info(info.model_copy(update={"status": "unfinished"}))
        target.write_results(comparison.results())
        target.write_info(info)
    run = Run(target.path)
    run.report(by=by)
    return run


def _protect(target: RunFolder, inputs: Iterable[object]) -> None:
    """Only an earlier comparison may be replaced, and only when nothing is read from it."""
    for each in inputs:
        for path in map(_path, each if isinstance(each, list | tuple) else [each]):
            if path and target.path.resolve() in (path.resolve(), path.resolve().parent):
                raise InputError(
                    f"{target.path} holds an input, {path}. Give --out another folder."
                )
    judged = (target.path / "calls.sqlite").exists()
    if judged or (target.started and not target.info().imported):
        raise InputError(f"{target.path} holds a judged run. Give --out another folder.")


def _read_folder(folder: RunFolder, run: RunInfo, predicate: Predicate) -> Source:
    name = folder.path.resolve().name
    rows, scores = list(folder.rows()), folder.scores()
    notes = [note if run.imported else f"{name}: {note}" for note in run.notes]
    if run.status != "finished":
        notes.append(f"{name} is unfinished, so some of its cells have no score yet.")
    tools = {tool: facts.model_dump() for tool, facts in run.tools.items()}
    if run.predicate != predicate:
        native = (scores["view"] == View.NATIVE) | (scores["metric"] != Metric.FAITHFULNESS)
        scores = scores[native & (scores["tool"] != REFERENCE)]
        tools.pop(REFERENCE, None)
        notes.append(
            f"{name} was aligned under {run.predicate}, not {predicate}, so only its native "
            "faithfulness scores are compared."
        )
    keys = scores[list(Series._fields)].drop_duplicates().itertuples(index=False, name=None)
    series = [Series(tool, Metric(metric), View(view), n) for tool, metric, view, n in keys]
    lines = scores.itertuples(index=False, name=None)
    cells = _by_row(map(_cell, lines), rows)
    views = set(series)
    claims = _by_row((c for c in folder.claims() if Series.of(c) in views), rows)
    return Source(
        name=name,
        side=Side(rows),
        tools=tools,
        series=series,
        results=lambda at: (cells(at), claims(at)),
        pin=run.pin,
        notes=notes,
    )


def _cell(line: Any) -> Cell:
    """A line of scores.csv, where pandas has put NaN for each missing number."""
    *key, predicate, score, low, high, status, reason = line
    numbers = (None if math.isnan(number) else number for number in (score, low, high))
    return Cell._make((*key, predicate or None, *numbers, Status(status), reason))


def _by_row[T: (Cell, JudgedClaims)](
    stream: Iterator[T], rows: Sequence[Row]
) -> Callable[[int], list[T]]:
    """Hand out a stream that is in row order, holding only what was read ahead of its turn."""
    positions = {row.id: at for at, row in enumerate(rows)}
    waiting: defaultdict[int, list[T]] = defaultdict(list)
    reached = -1

    def take(at: int) -> list[T]:
        nonlocal reached
        while reached <= at and (item := next(stream, None)) is not None:
            reached = positions.get(item.id, -1)
            waiting[reached].append(item)
        return waiting.pop(at, [])

    return take


def _inherited(
    runs: Mapping[int, RunInfo], comparison: Comparison, *, relabelled: bool
) -> dict[str, Any]:
    """What the run folders say of their own scores and labels."""

    def stated(name: str) -> str | None:
        values = dict.fromkeys(getattr(run, name) for run in runs.values())
        return "; ".join(filter(None, values)) or None

    return {
        "repeats": max((run.repeats for run in runs.values()), default=1),
        "replies": stated("replies"),
        "label_source": None if relabelled else stated("label_source"),
        "usage": [
            usage.model_copy(update={"tool": comparison.names[at][usage.tool]})
            for at, run in runs.items()
            for usage in run.usage
            if usage.tool in comparison.names[at]
        ],
    }


def _check_groups(by: str | None, rows: Sequence[Row]) -> None:
    """Fail before writing, so that new scores never sit beside an old report."""
    names = {"system", "faithful", "relevant", "time"}.union(*(row.extra for row in rows))
    if by is not None and by not in names:
        raise unknown("column", by, sorted(names))


def _path(data: object) -> Path | None:
    return Path(data).expanduser() if isinstance(data, str | PathLike) else None
