"""A judge's decisions on the known-answer cases, against what each tool's predicate requires."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from samejudge.analysis.tables import RunTables
from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Claim, Metric, Status, View
from samejudge.core.verdicts import Verdict
from samejudge.store.info import CheckResult

FIT_SHARE = 0.8
"""The least share of clear cases to get right, among those to pass and among those to fail."""


@dataclass(frozen=True, kw_only=True)
class Decision:
    """One tool on one case."""

    case: str
    tool: str
    language: str
    verdict: Verdict
    kind: str | None
    should_pass: bool
    right: bool
    scored: bool
    kind_named: bool | None = None
    """For the reference on a faulty case: it gave the verdict and named the kind."""

    @property
    def clear(self) -> bool:
        """Sound judges differ on whether a misleading claim follows from its passage."""
        return self.verdict != Verdict.MISLEADING


@dataclass(frozen=True)
class Side:
    """The clear cases that a tool should pass, or should fail."""

    tool: str
    should_pass: bool
    right: int
    cases: int

    @property
    def enough(self) -> bool:
        return self.cases > 0 and self.right / self.cases >= FIT_SHARE


def decide(tables: RunTables) -> Iterator[Decision]:
    scores = tables.wide(Metric.FAITHFULNESS, View.NATIVE)
    statuses = tables.wide(Metric.FAITHFULNESS, View.NATIVE, field="status")
    said = {
        judged.id: judged.claims for judged in tables.folder.claims() if judged.tool == REFERENCE
    }
    for row in tables.folder.rows():
        verdict, kind = Verdict(row.extra["expected_verdict"]), row.extra["expected_kind"]
        for tool, about in tables.info.tools.items():
            scored = statuses.loc[row.id, tool] in (Status.OK, Status.FLAGGED)
            if about.predicate:
                should_pass, named = bool(about.predicate.decides([verdict])), None
                right = scored and bool(scores.loc[row.id, tool] == 1) == should_pass
            else:
                should_pass = verdict == Verdict.SUPPORTED
                right, named = _reference_on(row, said.get(row.id, ()))
            yield Decision(
                case=row.id,
                tool=tool,
                language=row.extra["language"],
                verdict=verdict,
                kind=kind,
                should_pass=should_pass,
                right=right,
                scored=scored,
                kind_named=named,
            )


def _reference_on(row: Row, claims: Sequence[Claim]) -> tuple[bool, bool | None]:
    """Whether its worst verdict is the expected one, and whether it also names the kind."""
    worst = max((v for c in claims for v in c.verdicts), key=list(Verdict).index, default=None)
    right, kind = worst == row.extra["expected_verdict"], row.extra["expected_kind"]
    named = right and any(claim.kind == kind for claim in claims if worst in claim.verdicts)
    return right, named if kind else None


def sides(decisions: Sequence[Decision]) -> Iterator[Side]:
    for tool in dict.fromkeys(decision.tool for decision in decisions):
        for passing in (True, False):
            own = [d for d in decisions if d.clear and (d.tool, d.should_pass) == (tool, passing)]
            yield Side(tool, passing, sum(d.right for d in own), len(own))


def conclude(decisions: Sequence[Decision]) -> CheckResult:
    tools = dict.fromkeys(decision.tool for decision in decisions)
    return CheckResult(
        fit=all(side.enough for side in sides(decisions)),
        cases=len({decision.case for decision in decisions}),
        right={tool: sum(d.right for d in decisions if d.tool == tool) for tool in tools},
        wrong={
            tool: [d.case for d in decisions if d.tool == tool and not d.right] for tool in tools
        },
    )
