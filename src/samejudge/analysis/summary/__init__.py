"""Every figure that the report shows, as one object. Renderers only format it."""

from dataclasses import dataclass

from pydantic import TypeAdapter
from pydantic_core import to_json

from samejudge.analysis.quadrants import Diagnosis, find_quadrants
from samejudge.analysis.summary.cases import Casebook, collect_cases
from samejudge.analysis.summary.metrics import MetricSummary, summarise_metric
from samejudge.analysis.summary.scope import Scope
from samejudge.analysis.summary.trust import Problem, find_problems, without_text
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import Metric
from samejudge.store.info import RunInfo


@dataclass(frozen=True, kw_only=True)
class Diagnoses:
    """Rows by tool and by what their faithfulness and relevancy say together."""

    counts: dict[str, dict[Diagnosis, int]]
    note: str | None


@dataclass(frozen=True, kw_only=True)
class Summary:
    info: RunInfo
    metrics: dict[Metric, MetricSummary]
    problems: tuple[Problem, ...]
    diagnoses: Diagnoses
    casebook: Casebook
    by: str | None
    groups: dict[str, dict[Metric, MetricSummary]]
    """`metrics` again, for each value of the column `by`."""

    @property
    def lead(self) -> MetricSummary:
        """The metric that the report opens with: faithfulness, where it was scored."""
        return next(iter(self.metrics.values()))

    def to_json(self) -> str:
        return to_json(self, indent=1).decode() + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> Summary:
        return TypeAdapter(cls).validate_json(text)


def summarise(tables: RunTables, by: str | None = None) -> Summary:
    """Analyse a run at its own thresholds. Under `no_text` the result holds no user text."""
    info = tables.info
    scope = Scope(tables, info.thresholds)
    groups = scope.split(by) if by else {}

    def metrics(scope: Scope) -> dict[Metric, MetricSummary]:
        return {m: summarise_metric(scope, m) for m in Metric if m in info.metrics}

    return Summary(
        info=without_text(info, tables.rows.index) if info.no_text else info,
        metrics=metrics(scope),
        problems=find_problems(tables),
        diagnoses=_diagnoses(tables),
        casebook=collect_cases(scope),
        by=by,
        groups={name: metrics(part) for name, part in groups.items()},
    )


def _diagnoses(tables: RunTables) -> Diagnoses:
    quadrants = find_quadrants(tables)
    return Diagnoses(counts=quadrants.counts, note=quadrants.note)
