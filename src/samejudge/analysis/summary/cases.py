"""The rows worth reading: disagreements, shared blind spots and published cases."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, zip_longest
from math import isnan
from typing import NamedTuple

from pydantic_core import to_json

from samejudge.analysis.causes import Category, find_causes
from samejudge.analysis.summary.excerpts import Excerpt, excerpt
from samejudge.analysis.summary.scope import Scope
from samejudge.core.rows import Row
from samejudge.core.scores import Metric, View

MAX_CASES = 200
MAX_BYTES = 1_500_000
"""Of all cases as JSON. Escaping can make text five times longer, and a page stays under 10 MB."""

BLIND_SPOT = "shared blind spot"
RELEVANCY = "relevancy decision"
PUBLISHED = "published case"

_SENTENCE = re.compile(r"[^\W\d] [^\W\d]+ [^\W\d]")
"""Three words in a row. In users' data, a column named `published` often holds dates."""


class Mark(NamedTuple):
    """A tool's native score for a row."""

    score: float | None
    passes: bool | None


@dataclass(frozen=True, kw_only=True)
class Case:
    id: str
    """Under `no_text`, the row's position."""
    metric: Metric
    finding: str
    """The Category of the widest disagreement, or one of the findings named above."""
    kind: str | None
    sentences: tuple[str, ...]
    marks: dict[str, Mark]
    label: bool | None
    published: str | None
    excerpt: Excerpt


@dataclass(frozen=True, kw_only=True)
class Tally:
    finding: str
    kind: str | None
    rows: int


@dataclass(frozen=True, kw_only=True)
class PairCauses:
    a: str
    b: str
    rows: dict[Category, int]
    """Rows whose native faithfulness scores differ."""
    flips: dict[Category, int]
    """Those that one tool passes and the other fails."""


@dataclass(frozen=True, kw_only=True)
class Casebook:
    tallies: tuple[Tally, ...]
    """All that was found, each row counted once."""
    causes: tuple[PairCauses, ...]
    cases: tuple[Case, ...]
    """Taken in turn from each tally: split decisions first, then the widest gaps."""

    def count(self, *findings: str) -> int:
        return sum(t.rows for t in self.tallies if not findings or t.finding in findings)


@dataclass(slots=True)
class _Lead:
    """A row that could become a case."""

    finding: str
    kind: str | None = None
    sentences: list[str] = field(default_factory=list)
    metric: Metric = Metric.FAITHFULNESS


def collect_cases(scope: Scope) -> Casebook:
    leads, causes = _faithfulness(scope) if Metric.FAITHFULNESS in scope.info.metrics else ({}, ())
    for row_id, lead in _relevancy(scope):
        leads.setdefault(row_id, lead)
    rows = scope.tables.folder.rows()
    published = dict.fromkeys(row.id for row in rows if _published(row, scope.info.no_text))
    first_metric = min(scope.info.metrics, key=list(Metric).index)
    for row_id in published:
        leads.setdefault(row_id, _Lead(PUBLISHED, metric=first_metric))

    groups: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for row_id, lead in leads.items():
        groups[lead.finding, lead.kind].append(row_id)
    turns = (i for turn in zip_longest(*groups.values()) for i in turn if i is not None)
    chosen = sorted(turns, key=lambda row_id: row_id not in published)[:MAX_CASES]
    cases = dict(_cases(scope, {row_id: leads[row_id] for row_id in chosen}))
    sizes = accumulate(len(to_json(cases[row_id])) for row_id in chosen)
    return Casebook(
        tallies=tuple(Tally(finding=f, kind=k, rows=len(ids)) for (f, k), ids in groups.items()),
        causes=causes,
        cases=tuple(cases[i] for i, size in zip(chosen, sizes, strict=True) if size <= MAX_BYTES),
    )


def _published(row: Row, no_text: bool) -> str | None:
    """The sentence in the row's column `published`, if it has one that may be shown."""
    note = None if no_text else row.extra.get("published")
    return note if isinstance(note, str) and _SENTENCE.search(note) else None


def _faithfulness(scope: Scope) -> tuple[dict[str, _Lead], tuple[PairCauses, ...]]:
    found, spots = find_causes(scope.tables)
    leads = {spot.id: _Lead(BLIND_SPOT, spot.kind, [spot.sentence]) for spot in spots}
    rows: dict[tuple[str, str], Counter[Category]] = defaultdict(Counter)
    flips: dict[tuple[str, str], Counter[Category]] = defaultdict(Counter)
    for cause in sorted(found, key=lambda cause: (cause.flips, cause.gap), reverse=True):
        lead = leads.setdefault(cause.id, _Lead(cause.category))
        lead.kind = lead.kind or cause.kind
        lead.sentences.append(cause.sentence)
        rows[cause.first, cause.second][cause.category] += 1
        flips[cause.first, cause.second][cause.category] += cause.flips
    order = scope.info.compared_tools.index
    causes = tuple(
        PairCauses(a=a, b=b, rows=dict(rows[a, b]), flips=dict(flips[a, b]))
        for a, b in sorted(rows, key=lambda pair: [*map(order, pair)])
    )
    return leads, causes


def _relevancy(scope: Scope) -> Iterator[tuple[str, _Lead]]:
    for metric in scope.info.metrics:
        if metric != Metric.FAITHFULNESS:
            scores, cuts = scope.scores(metric, View.NATIVE), scope.thresholds(metric)
            margins = scores - [cuts[tool] for tool in scores.columns]
            high, low = margins.max(axis="columns"), margins.min(axis="columns")
            spread = (high - low)[(high >= 0) & (low < 0)]
            sentence = f"One tool passes this row on {metric.replace('_', ' ')}; another fails it."
            for row_id in spread.sort_values(ascending=False, kind="stable").index:
                yield row_id, _Lead(RELEVANCY, None, [sentence], metric)


def _cases(scope: Scope, leads: dict[str, _Lead]) -> Iterator[tuple[str, Case]]:
    """Each lead's id and case, in row order. A row's text is dropped once it is excerpted."""
    if not leads:
        return
    tables = scope.tables
    rows = (row for row in tables.folder.rows() if row.id in leads)
    scores = {metric: scope.scores(metric, View.NATIVE) for metric in scope.info.metrics}
    for row, (position, lines) in zip(rows, tables.claims_by_row(leads), strict=True):
        lead = leads[row.id]
        cuts, table = scope.thresholds(lead.metric), scores[lead.metric]
        found = zip(table.columns, table.iloc[position].tolist(), strict=True)
        claims = (line for line in lines if line.metric == lead.metric)
        case = Case(
            id=f"row {position + 1}" if scope.info.no_text else row.id,
            metric=lead.metric,
            finding=lead.finding,
            kind=lead.kind,
            sentences=tuple(dict.fromkeys(lead.sentences)),
            marks={t: Mark(None, None) if isnan(x) else Mark(x, x >= cuts[t]) for t, x in found},
            label=row.faithful if lead.metric == Metric.FAITHFULNESS else row.relevant,
            published=_published(row, scope.info.no_text),
            excerpt=excerpt(row, claims, scope.info.predicate, scope.info.no_text),
        )
        yield row.id, case
