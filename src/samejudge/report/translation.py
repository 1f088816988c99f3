"""A translated threshold, for the terminal and the notebook."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.table import Table as Grid
from rich.text import Text

from samejudge.analysis.stats import Estimate, Match, Undefined, Value
from samejudge.analysis.switching import Proposal, Switch
from samejudge.report.display import Displayed, hanging, signature
from samejudge.report.grid import grid
from samejudge.report.quantities import points
from samejudge.report.tables.table import Exact, Line, Percent, Table
from samejudge.report.text import one_line, printable
from samejudge.report.words import Names, moves_pass_rate

_EXAMPLES = 3
_LEGACY = (
    "Numbers from ragas.evaluate come from other prompts than those of Ragas's current metrics. "
    "If you use ragas.evaluate, score with --tools ragas-legacy and translate with that."
)


@dataclass(frozen=True, repr=False)
class SwitchResult(Displayed):
    """Prints as advice, and displays in a notebook. `data` holds what it shows."""

    data: Switch

    @property
    def proposal(self) -> Proposal | Undefined:
        return self.data.proposal

    def __rich__(self) -> RenderableType:
        if isinstance(proposal := self.proposal, Undefined):
            return Group(self._declined(proposal), "", self._scope())
        lead = "To gate on it all the same" if proposal.match.problem else "To gate on it"
        return Group(
            self._verdict(proposal),
            "",
            grid(_rules(self.data.translation.matches)),
            _flips(proposal),
            "",
            self._scope(),
            "",
            Text(f"{lead}, allowing the share of rows that fail in this run:"),
            # Unwrapped, so that it pastes as one line.
            Text(printable(proposal.command), "bold", no_wrap=True, overflow="ignore"),
        )

    @property
    def _old(self) -> str:
        found = self.data.translation
        return f"{Names(self.data.info)[found.source]} ≥ {found.threshold:.12g}"

    def _declined(self, why: Undefined) -> Text:
        return Text.assemble(
            (f"No translation of {self._old} was attempted", "bold yellow"),
            f": {why.reason} have a score from both tools ({self.data.translation.units} do).",
        )

    def _verdict(self, proposal: Proposal) -> Text:
        found, match, old = self.data.translation, proposal.match, self._old
        target = Names(self.data.info)[found.target]
        new = f"{target} ≥ {proposal.threshold:.12g}"
        before, after = _percent(found.source_pass_rate), _percent(match.pass_rate)
        rates = f"That passes {after} of rows, where {old} passes {before}."
        if match.problem:
            return Text.assemble(
                (f"{old} has no sound translation to {target}", "bold yellow"),
                f": {match.problem}.\n",
                f"The threshold with the {'nearest' if match.rate_gap else 'same'} pass rate is ",
                (new, "bold"),
                ", and it fails different rows. " if match.counts.flips else ". ",
                rates,
            )
        if moves_pass_rate(match):
            change = f"{'rises' if match.rate_gap > 0 else 'falls'} from {before} to {after}"
            return Text(f"{new} agrees best with {old}, but the pass rate {change}.", "bold yellow")
        headline = (f"{old} translates to {new}", "bold green")
        return Text.assemble(headline, f", by {match.rule}.\n{rates}")

    def _scope(self) -> RenderableType:
        found, info = self.data.translation, self.data.info
        data = f"{info.data}: {self.data.metric}, {self.data.view} scores on {found.n:,} rows"
        data += f" of {found.units:,} questions" if found.units < found.n else ""
        data += f"; {self.data.lost:,} more lack a score" if self.data.lost else ""
        data += "; the run is unfinished" if info.status != "finished" else ""
        lines = [("Data", data)]
        judges = set()
        for label, name in (("From", found.source), ("To", found.target)):
            tool = info.tools[name]
            judges.add(judge := tool.judge or (info.pin.judge if info.pin else "unknown"))
            version, api = tool.version or "of unknown version", tool.api or "API unknown"
            lines.append((label, f"{tool.title} {version}, {api}, judge {judge}"))
        if len(judges) > 1:
            lines.append(("Note", "The judges differ, so this translates a change of judge too."))
        if "ragas" in {name.partition("@")[0] for name in (found.source, found.target)}:
            lines.append(("Note", _LEGACY))
        return Group(
            Text("This holds only for:", "bold"),
            hanging((Text(label), Text(one_line(text))) for label, text in lines),
            signature(info.signature),
        )


def _flips(proposal: Proposal) -> RenderableType:
    counts = proposal.match.counts
    heading = Text.assemble(
        (f"{counts.flips:,} of {counts.total:,} decisions would flip.", "bold"),
        f" {counts.both_pass:,} rows pass under both tools and {counts.both_fail:,} fail.",
    )
    table = Grid(box=None, pad_edge=False)
    for name in ("Now fail", "Now pass"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("Cause", overflow="fold")
    for flips in proposal.flips:
        ids = flips.now_fail + flips.now_pass
        named = ", ".join(one_line(row_id) for row_id in ids[:_EXAMPLES])
        more = f" and {len(ids) - _EXAMPLES:,} more" if len(ids) > _EXAMPLES else ""
        cause = Text.assemble(
            (flips.cause.capitalize(), "bold"),
            f". {flips.meaning} ",
            (f"({named}{more})", "dim"),
        )
        table.add_row(f"{len(flips.now_fail):,}", f"{len(flips.now_pass):,}", cause)
    return Group(heading, table) if proposal.flips else heading


def _rules(matches: Sequence[Match]) -> Table:
    columns = {match.rule.capitalize(): _figures(match) for match in matches}
    lines: list[Line] = [
        {"": name, **{rule: figures[name] for rule, figures in columns.items()}}
        for name in _figures(matches[0])
    ]
    return Table("rules", "The threshold under each rule", lines, "Ranges are 95% intervals.")


def _figures(match: Match) -> Line:
    return {
        "Threshold": Exact(match.threshold),
        "Pass rate": f"{_percent(match.pass_rate)} ({points(match.rate_gap)})",
        "Flips": match.counts.flips,
        "Held-out agreement": Percent(match.held_out_agreement),
        "Held-out kappa": match.held_out_kappa,
        "Sound": "no" if match.problem else "yes",
    }


def _percent(share: Value) -> str:
    return f"{share.value:.1%}" if isinstance(share, Estimate) else str(share)
