"""DeepEval's test runs, whose logs keep the claims and verdicts behind each score."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from samejudge.core.rows import Row
from samejudge.core.scores import DECIMALS, Cell, Claim, Metric, Reason, Status, View
from samejudge.core.verdicts import FOLLOWS, Predicate, Verdict
from samejudge.data.columns import fold
from samejudge.data.records import Record, Table
from samejudge.data.scores.numbers import read_score
from samejudge.data.scores.source import Results, Series, ToolFacts, split_metric, tool_facts
from samejudge.data.values import as_text, listed, plain

_LABELS = {
    "yes": FOLLOWS,
    "idk": (Verdict.UNSUPPORTED,),
    "borderline": (Verdict.UNSUPPORTED,),
    "no": (Verdict.CONTRADICTED,),
}
# What the score means by default, then with `penalize_ambiguous_claims`.
_NATIVE = (Predicate.UNCONTRADICTED, Predicate.ENTAILED)
_CLAIMS = re.compile(r"(?:\A|\] \n \n)(?:Claims|Statements):\n")


class DeepEvalRun:
    def __init__(self, table: Table, predicate: Predicate) -> None:
        self.table = table
        self.columns = [name for name in table.columns if fold(name) == "metricsdata"]
        self._predicate = predicate
        self._judges: defaultdict[str, set[str]] = defaultdict(set)
        self._ruled_out: set[tuple[str, Predicate]] = set()
        self._left_out: dict[str, None] = {}

    @property
    def notes(self) -> list[str]:
        names = list(self._left_out)
        return [f"From {self.table.name}, left out the metrics {listed(names)}."] if names else []

    def tools(self) -> dict[str, ToolFacts]:
        return {
            tool: tool_facts(tool)
            | {
                "judge": " and ".join(sorted(judges - {""})) or None,
                "predicate": next((p for p in _NATIVE if (tool, p) not in self._ruled_out), None),
            }
            for tool, judges in self._judges.items()
        }

    def read(self, row: Row, record: Record, where: str) -> Results:
        cells, judged = [], []
        for series, entry in self._entries(record):
            self._judges[series.tool].add(as_text(entry.get("evaluationmodel")))
            error = entry.get("error")
            score = None if error else read_score(entry.get("score"), f"{where}, {series.metric}")
            claims = None if score is None else _read_log(entry.get("verboselogs"), series.metric)
            flags = _flags(claims)
            native = series.failed(error) if score is None else series.scored(score, *flags)
            cells.append(native)
            if claims is not None:
                judged.append(series.judged(*claims))
            if series.metric == Metric.FAITHFULNESS:
                cells.append(self._rescore(series._replace(view=View.RESCORED), native, claims))
        return cells, judged

    def _entries(self, record: Record) -> Iterator[tuple[Series, dict[str, Any]]]:
        entries = record.get(self.columns[0])
        seen: Counter[Metric] = Counter()
        for entry in entries if isinstance(entries, list) else ():
            fields = {fold(key): entry[key] for key in entry} if isinstance(entry, dict) else {}
            metric, rest = split_metric(name := as_text(fields.get("name")))
            if metric is None or rest:
                self._left_out[name] = None
                continue
            seen[metric] += 1  # a case can carry one metric twice, under two judges
            tool = "deepeval" if seen[metric] == 1 else f"deepeval@{seen[metric]}"
            yield Series(tool, metric), fields

    def _rescore(self, series: Series, native: Cell, claims: tuple[Claim, ...] | None) -> Cell:
        if native.score is None:
            return series.unscored(native.status, native.reason)
        if claims is None:
            return series.failed("the file holds no verdicts")
        if not claims:
            return series.unscored(Status.SKIPPED, Reason.NO_CLAIMS)
        if native.reason:
            return series.unscored(Status.FAILED, native.reason)
        verdicts = [claim.verdicts for claim in claims]
        for meaning in _NATIVE:
            if not math.isclose(meaning.bounds(verdicts)[0], native.score, abs_tol=1e-6):
                self._ruled_out.add((series.tool, meaning))
        low, high = (round(bound, DECIMALS) for bound in self._predicate.bounds(verdicts))
        if self._predicate.expressible(_LABELS.values()):
            return series.scored(low, predicate=self._predicate)
        cell = series.unscored(Status.RANGE, Reason.UNDECIDED)
        return cell._replace(predicate=self._predicate, low=low, high=high)


def _flags(claims: tuple[Claim, ...] | None) -> list[str]:
    if claims is None:
        return []
    if not claims:
        return [Reason.NO_CLAIMS]
    return [claims[0].reason] if claims[0].label is None else []


def _read_log(log: object, metric: Metric) -> tuple[Claim, ...] | None:
    """The claims with their verdicts, or None when the log does not hold them.

    Verdicts are JSON. Claims only look like it, as nothing inside them is escaped.
    """
    head, _, tail = as_text(log).rpartition(" \n \nVerdicts:\n")
    sections = _CLAIMS.split(head)
    try:
        verdicts = plain(json.JSONDecoder().raw_decode(tail)[0])
        labels = [verdict["verdict"].strip().lower() for verdict in verdicts]
        meanings = [_LABELS[label] if metric == Metric.FAITHFULNESS else () for label in labels]
    except ValueError, TypeError, KeyError, AttributeError, RecursionError:
        return None
    if len(sections) < 2:
        return None
    body = sections[-1].removeprefix('[\n    "').removesuffix('"\n]')
    texts = [] if sections[-1] == "[]" else body.split('",\n    "')
    if len(texts) != len(labels):
        reason = Reason.VERDICT_MISMATCH.because(f"{len(texts)} claims, {len(labels)} verdicts")
        return tuple(Claim(text=text, reason=reason) for text in texts)
    return tuple(
        Claim(text=text, label=label, verdicts=meaning, reason=as_text(verdict.get("reason")))
        for text, label, meaning, verdict in zip(texts, labels, meanings, verdicts, strict=True)
    )
