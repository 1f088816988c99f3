"""A run folder, from Python. Nothing here calls a judge."""

from contextlib import suppress
from dataclasses import asdict, fields
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from samejudge.analysis.attribution import attribute_pairs
from samejudge.analysis.explanation import explain
from samejudge.analysis.summary import Summary, summarise
from samejudge.analysis.summary.metrics import summarise_metric
from samejudge.analysis.summary.scope import Scope
from samejudge.analysis.switching import switch
from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError, unknown
from samejudge.core.rows import Row
from samejudge.core.scores import Claim, Metric, View
from samejudge.core.thresholds import ThresholdOption, parse_thresholds
from samejudge.data.columns import ColumnOption, parse_columns
from samejudge.data.labels import join_labels
from samejudge.data.tables import Data
from samejudge.data.words import WordsOption, parse_label_words
from samejudge.report.explanation import RowExplanation
from samejudge.report.gate import GateResult, gate
from samejudge.report.notebook import AgreementReport, opening_html
from samejudge.report.translation import SwitchResult
from samejudge.report.words import count
from samejudge.report.writing import write_report
from samejudge.store.checks import find_check
from samejudge.store.folder import RunFolder
from samejudge.store.info import RunInfo

_KEY = ("id", "tool", "metric", "view", "repeat")


class Run:
    """Every attribute reads the folder anew, so it stays true when the run is resumed."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self._folder = RunFolder(path)
        self._folder.info()  # Refuses a folder that holds no run.
        self.path = self._folder.path

    @property
    def info(self) -> RunInfo:
        return self._folder.info()

    @property
    def scores(self) -> pd.DataFrame:
        """A line for each row, tool, metric, view and repeat."""
        return self._folder.scores()

    @property
    def rows(self) -> pd.DataFrame:
        """The data as it was read, with its other columns last."""
        roles = [field.name for field in fields(Row) if field.name != "extra"]
        rows = list(self._folder.rows())
        frame = pd.DataFrame(
            [[getattr(row, role) for role in roles] for row in rows], columns=roles
        )
        extra = pd.DataFrame([row.extra for row in rows])
        return frame.join(extra.rename(columns={role: f"{role}_extra" for role in roles}))

    @property
    def claims(self) -> pd.DataFrame:
        """A line for each claim that a tool judged, under the key of its cell."""
        lines = (
            [*(getattr(judged, name) for name in _KEY), position, *asdict(claim).values()]
            for judged in self._folder.claims()
            for position, claim in enumerate(judged.claims)
        )
        return pd.DataFrame(lines, columns=[*_KEY, "position", *(f.name for f in fields(Claim))])

    @property
    def summary(self) -> Summary:
        """Every figure of the report: summary.json, unless the run has changed since."""
        sources = (self.path / name for name in ("run.json", "rows.jsonl", "scores.csv"))
        changed = max(file.stat().st_mtime_ns for file in sources if file.exists())
        stored = self.path / "summary.json"
        if stored.exists() and stored.stat().st_mtime_ns >= changed:
            # One written by another version may not load, and is simply worked out again.
            with suppress(ValidationError):
                return Summary.from_json(stored.read_bytes())
        return summarise(RunTables(self._folder))

    def agreement(
        self,
        metric: str | None = None,
        view: str | None = None,
        by: str | None = None,
        threshold: ThresholdOption | None = None,
    ) -> AgreementReport:
        """Tables and figures for one metric: by default faithfulness, native beside aligned."""
        tables = RunTables(self._folder)
        info = tables.info
        metric = metric or min(info.metrics, key=list(Metric).index)
        if metric not in info.metrics:
            raise unknown("metric of this run", metric, map(str, info.metrics))
        if view and view not in (views := tables.views(Metric(metric))):
            raise unknown(f"view of {metric}", view, map(str, views))
        scope = Scope(tables, parse_thresholds(threshold, info.tools) or info.thresholds)
        wanted = Metric(metric), View(view) if view else None
        groups = scope.split(by) if by else {}
        return AgreementReport(
            info,
            summarise_metric(scope, *wanted),
            by,
            {name: summarise_metric(part, *wanted) for name, part in groups.items()},
        )

    def attribution(self, *, rows: bool = False) -> pd.DataFrame:
        """Each pair's mean faithfulness gap and its parts, or with `rows` each row's.

        A step's part is the gap that it removes, and is negative where it adds to the gap. The
        parts add up to the native gap. Only rows scored at every step are used.
        """
        found = attribute_pairs(self.scores)
        frames = {(pair.first, pair.second): pair.rows for pair in found if not pair.undefined}
        if not frames:
            why = found[0].undefined if found else "fewer than two tools scored faithfulness"
            raise InputError(f"{self.path} has no attribution: {why}.")
        parts = pd.concat(frames, names=["first", "second"])
        pairs = parts.groupby(["first", "second"], sort=False)
        return parts if rows else pairs.mean().assign(rows=pairs.size())

    def explain(self, id: str | int) -> RowExplanation:
        """One row: its claims, each tool's verdicts, the evidence, and why the tools differ."""
        return RowExplanation(explain(self._folder, str(id)))

    def gate(self, **options: Any) -> GateResult:
        """As `samejudge gate`, with its options as keywords. The result is true if it passes."""
        return gate(self._folder, **options)

    def translate(self, source: str, target: str, **options: str) -> SwitchResult:
        """The threshold on `target` that matches `source`, as in `("deepeval:0.5", "ragas")`.

        The options are `metric` and `view`.
        """
        return SwitchResult(switch(self._folder, source, target, **options))

    def report(
        self,
        threshold: ThresholdOption | None = None,
        by: str | None = None,
        labels: Data | None = None,
        labels_random: bool = False,
        label_words: WordsOption = None,
        column: ColumnOption = None,
        no_text: bool | None = None,
        export: str | PathLike[str] | None = None,
    ) -> Path:
        """Rebuild the report, and return the path of report.html.

        `threshold`, `labels`, `labels_random` and `no_text` are kept in the folder. `export` names
        a folder for the tables as CSV and LaTeX and the figures as PDF and SVG.
        """
        if labels is None and (label_words or column):
            raise InputError("--label-words and --column describe the file given with --labels.")
        try:
            with self._folder.claimed():
                info = self.info
                changes: dict[str, object] = {
                    "thresholds": parse_thresholds(threshold, info.tools) or info.thresholds,
                    "labels_random": labels_random or (info.labels_random and labels is None),
                    "no_text": info.no_text if no_text is None else no_text,
                    "check": find_check(info.pin) or info.check,
                }
                if by and (labels is None or by not in ("faithful", "relevant")):
                    RunTables(self._folder).groups(by)  # A bad name must change nothing.
                if labels is not None:
                    changes |= self._join(labels, label_words, column)
                if (changed := info.model_copy(update=changes)) != info:
                    self._folder.write_info(changed)
                write_report(self._folder, by, export)
        except OSError as error:
            raise InputError(f"Cannot write the report: {error}.") from None
        return self.path / "report.html"

    def _join(self, labels: Data, words: WordsOption, columns: ColumnOption) -> dict[str, object]:
        """Write the labels into the rows, and return what changes in run.json."""
        info, rows = self.info, list(self._folder.rows())
        joined = join_labels(
            rows, labels, columns=parse_columns(columns), label_words=parse_label_words(words)
        )
        self._folder.write_rows(joined.rows)
        labelled = any((row.faithful, row.relevant) != (None, None) for row in rows)
        earlier = (info.label_source or info.data).split("; ") if labelled else []
        return {
            "label_source": "; ".join(dict.fromkeys([*earlier, joined.name])),
            "notes": tuple(dict.fromkeys([*info.notes, *joined.notes])),
        }

    def __repr__(self) -> str:
        info = self.info
        tools = ", ".join(info.compared_tools)
        return f"<Run {str(self.path)!r}: {info.status}, {count(info.rows, 'row')}, {tools}>"

    def _repr_html_(self) -> str:
        return opening_html(self.summary)


def load(path: str | PathLike[str]) -> Run:
    """Open a run folder."""
    return Run(path)
