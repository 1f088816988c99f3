"""All that a run knows of one row."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from math import isnan

from samejudge.analysis.attribution import Attribution, attribute_pairs
from samejudge.analysis.causes import BlindSpot, Cause, blind_spot, row_causes
from samejudge.analysis.ladder import Ladder, gravest, ladders
from samejudge.analysis.quadrants import Quadrants, find_quadrants
from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Cell, Claim, Metric, View
from samejudge.store.folder import RunFolder
from samejudge.store.info import RunInfo

_CONTRAST = re.compile(r"(.+); ([^;]+) did not\.")


@dataclass(frozen=True, kw_only=True)
class Explanation:
    info: RunInfo
    row: Row
    cells: Mapping[tuple[str, str, str], Cell]
    """Repeat 0, by tool, metric and view. Missing numbers are NaN."""
    ladder: Ladder
    gaps: Sequence[Attribution]
    """For the pairs that scored this row at every step."""
    causes: Sequence[Cause]
    blind_spot: BlindSpot | None
    quadrants: Quadrants

    @property
    def shared_claims(self) -> Sequence[Claim]:
        """The claims that every tool judged: the reference's copy, where it has one."""
        copies = (self.ladder.claims.get((t, View.CLAIMS)) for t in (REFERENCE, *self.info.tools))
        return next(filter(None, copies), ())

    @property
    def worst_claim(self) -> Claim | None:
        """The first of the claims with the reference's gravest verdict."""
        return gravest(self.ladder.judged(REFERENCE, View.CLAIMS))

    @property
    def sentences(self) -> list[str]:
        """Every pair's causes, each said once."""
        said = [*(cause.sentence for cause in self.causes), *(cause.also for cause in self.causes)]
        merged: dict[str, list[str]] = {}
        for sentence in dict.fromkeys(filter(None, said)):
            if contrast := _CONTRAST.fullmatch(sentence):
                merged.setdefault(contrast[1], []).append(contrast[2])
            else:
                merged[sentence] = []
        return [
            f"{text}; {_and(tools)} did not." if tools else text for text, tools in merged.items()
        ]

    @property
    def observed(self) -> str:
        """The tools' native faithfulness scores in a sentence, to set beside a published result."""
        tools: dict[float, list[str]] = {}
        for tool, (score, *_) in self.ladder.scores.items():
            if tool != REFERENCE and not isnan(score):
                tools.setdefault(score, []).append(self.info.tools[tool].title)
        scores = [f"{_and(names)} scored it {score:.2g}" for score, names in tools.items()]
        judge = f"With {self.info.pin.model} as judge" if self.info.pin else "Here"
        return f"{judge}, {'; '.join(scores) or 'no tool scored it'}."

    def of(self, metric: Metric, view: View) -> dict[str, Cell]:
        """The cells of one view, by tool."""
        keys = ((tool, metric, view) for tool in self.info.tools)
        return {key[0]: self.cells[key] for key in keys if key in self.cells}


def explain(folder: RunFolder, row_id: str) -> Explanation:
    """Gather one row's scores, verdicts and causes."""
    tables = RunTables(folder, {row_id})
    info = tables.info
    row = next((row for row in folder.rows() if row.id == row_id), None)
    if row is None:
        raise _unknown_row(folder, row_id)
    _, ladder = next(ladders(tables))
    cells = map(Cell._make, tables.scores[list(Cell._fields)].to_numpy())
    return Explanation(
        info=info,
        row=row,
        cells={(cell.tool, cell.metric, cell.view): cell for cell in cells if cell.repeat == 0},
        ladder=ladder,
        gaps=[pair for pair in attribute_pairs(tables.scores) if not pair.undefined],
        causes=row_causes(row_id, ladder, info.thresholds),
        blind_spot=blind_spot(row_id, ladder, info.thresholds),
        quadrants=find_quadrants(tables),
    )


def _and(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _unknown_row(folder: RunFolder, wanted: str) -> InputError:
    ids = [row.id for row in folder.rows()]
    containing = sorted((id_ for id_ in ids if wanted.casefold() in id_.casefold()), key=len)
    near = containing[:3] or get_close_matches(wanted, ids)
    hint = f"Did you mean {' or '.join(map(repr, near))}?"
    if not near:
        hint = f"Its ids begin {', '.join(map(repr, ids[:3]))}." if ids else "It has no rows."
    return InputError(f"{folder.path} has no row {wanted!r}. {hint}")
