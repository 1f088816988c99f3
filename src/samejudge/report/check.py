"""Whether a judge is fit to use, and where it fails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict

import pandas as pd
from rich.console import Group

from samejudge.analysis.check import FIT_SHARE, Decision, conclude, decide, sides
from samejudge.analysis.stats import wilson
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import REFERENCE
from samejudge.report.display import Displayed, signature
from samejudge.report.grid import grid
from samejudge.report.quantities import percent
from samejudge.report.tables.table import Cell, Line, Percent, Table
from samejudge.report.text import terminal
from samejudge.report.words import Names, count, series
from samejudge.store.folder import RunFolder


class CheckReport(Displayed):
    """Prints, and displays in a notebook. It is true when the judge is fit to use."""

    def __init__(self, folder: RunFolder) -> None:
        tables = RunTables(folder)
        self.path, self.info = folder.path, tables.info
        self._names, self._decisions = Names(self.info), list(decide(tables))
        self.result = conclude(self._decisions)
        self.fit = self.result.fit
        self.notes = [self.info.replies] if self.info.replies else []

    def __bool__(self) -> bool:
        return self.fit

    @property
    def decisions(self) -> pd.DataFrame:
        """A line for each case and tool."""
        return pd.DataFrame(map(asdict, self._decisions))

    def __rich__(self) -> Group:
        judge = self.info.pin.judge if self.info.pin else "The judge"
        rule = (
            f"Rule: each tool gets {percent(FIT_SHARE)} right of the clear cases that it should "
            "pass, and of those that it should fail. Misleading cases are not clear ones. A case "
            f"without a score is wrong. Checked on {count(self.result.cases, 'case')}."
        )
        tables = (
            self._by_tool(),
            self._by("Kind", lambda d: d.kind or "no fault"),
            self._by("Language", lambda d: d.language),
        )
        closing = (*self.notes, f"To see a case: samejudge explain {self.path} ID")
        return Group(
            terminal(f"{judge} is {'fit' if self.fit else 'not fit'} to use.", "bold"),
            *map(terminal, (*self._shortfalls(), rule, "")),
            *map(grid, tables),
            *map(terminal, (*self._wrong_cases(), "", *closing)),
            signature(self.info.signature),
        )

    def _shortfalls(self) -> Iterator[str]:
        for side in sides(self._decisions):
            if not side.enough:
                yield (
                    f"{self._names[side.tool]} gets {side.right} of {side.cases} right that it "
                    f"should {'pass' if side.should_pass else 'fail'}."
                )

    def _by_tool(self) -> Table:
        lines: dict[str, dict[str, Cell]] = {}
        for tool, right in self.result.right.items():
            unscored = sum(not d.scored for d in self._decisions if d.tool == tool)
            share = Percent(wilson(right, self.result.cases))
            lines[tool] = {"Tool": self._names[tool], "Right": share, "No score": unscored}
        for side in sides(self._decisions):
            heading = f"Clear, to {'pass' if side.should_pass else 'fail'}"
            lines[side.tool][heading] = f"{side.right}/{side.cases}"
        note = "A tool is held to its own predicate, and the reference to the very verdict."
        return Table("check", "By tool", list(lines.values()), note)

    def _by(self, heading: str, group: Callable[[Decision], str]) -> Table:
        lines: list[Line] = []
        for name in sorted(set(map(group, self._decisions))):
            own = [d for d in self._decisions if group(d) == name]
            line: dict[str, Cell] = {heading: name}
            for tool, title in self._names.items():
                line[title] = _tally([d.right for d in own if d.tool == tool])
            kinds = [d.kind_named for d in own if d.tool == REFERENCE and d.kind_named is not None]
            lines.append(line | {"and its kind": _tally(kinds)})
        return Table(heading.lower(), f"Right, by {heading.lower()}", lines)

    def _wrong_cases(self) -> Iterator[str]:
        for tool, cases in self.result.wrong.items():
            if cases:
                shown = cases if len(cases) <= 8 else [*cases[:6], f"{len(cases) - 6} more"]
                yield f"Wrong in {self._names[tool]}: {series(shown)}."


def _tally(outcomes: Sequence[bool]) -> str | None:
    return f"{sum(outcomes)}/{len(outcomes)}" if outcomes else None
