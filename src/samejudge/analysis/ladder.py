"""One row's faithfulness in every view, with the verdicts behind it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from samejudge.analysis.attribution import says_no_claims
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import REFERENCE, Claim, JudgedClaims, Metric, View
from samejudge.core.verdicts import Verdict
from samejudge.store.info import RunInfo

type ClaimsByView = Mapping[tuple[str, View], tuple[Claim, ...]]


@dataclass(frozen=True, slots=True)
class Ladder:
    info: RunInfo
    scores: Mapping[str, Sequence[float]]
    """By tool, a score for each View in order; NaN where there is none."""
    claims: ClaimsByView
    claimless: Sequence[str]
    """The tools that found nothing to judge, the reference among them."""

    def judged(self, tool: str, view: View) -> tuple[Claim, ...]:
        """A tool's claims in a view, if it gave each a verdict."""
        claims = self.claims.get((tool, view), ())
        return claims if all(claim.verdicts for claim in claims) else ()

    def passes(self, claim: Claim) -> bool | None:
        """What the run's predicate makes of a claim."""
        return self.info.predicate.decides(claim.verdicts)

    def failed(self, tool: str, view: View) -> list[int]:
        """The positions of the claims that the run's predicate fails."""
        claims = self.judged(tool, view)
        return [index for index, claim in enumerate(claims) if self.passes(claim) is False]

    def reference(self, index: int) -> Claim | None:
        """The reference's verdict on one of the shared claims."""
        claims = self.judged(REFERENCE, View.CLAIMS)
        return claims[index] if index < len(claims) else None


def gravest(claims: Iterable[Claim]) -> Claim | None:
    """The first of the claims with the worst verdict."""
    return max(claims, key=lambda claim: list(Verdict).index(claim.verdicts[0]), default=None)


def ladders(tables: RunTables, ids: Collection[str] | None = None) -> Iterator[tuple[str, Ladder]]:
    """The ladder of every row, or of each of `ids`, holding one row's claims at a time."""
    metric = Metric.FAITHFULNESS
    tools = list(tables.wide(metric, View.NATIVE).columns)
    views = [tables.wide(metric, view).reindex(columns=tools) for view in View]
    scores = np.stack([view.to_numpy(float) for view in views], axis=-1)

    claimless: dict[str, list[str]] = {}
    cells = tables.cells(metric, View.NATIVE)
    for row_id, tool in cells.loc[says_no_claims(cells["reason"]), ["id", "tool"]].to_numpy():
        claimless.setdefault(row_id, []).append(tool)

    for position, lines in tables.claims_by_row(ids):
        row_id = tables.rows.index[position]
        by_tool = dict(zip(tools, scores[position].tolist(), strict=True))
        claims = _faithfulness_claims(lines)
        yield row_id, Ladder(tables.info, by_tool, claims, claimless.get(row_id, ()))


def _faithfulness_claims(lines: Iterable[JudgedClaims]) -> ClaimsByView:
    """One row's claims of repeat 0, by tool and view."""
    return {
        (line.tool, line.view): line.claims
        for line in lines
        if line.metric == Metric.FAITHFULNESS and line.repeat == 0
    }
