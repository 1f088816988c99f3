"""A translated threshold, for the terminal and the notebook."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from io import StringIO

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from samejudge.analysis.stats import Estimate, Match, Undefined, Value
from samejudge.analysis.switching import Proposal, Switch, switch
from samejudge.core.scores import Metric, View
from samejudge.report.display import WIDTH, Displayed, hanging, signature
from samejudge.report.text import one_line, printable
from samejudge.store.folder import RunFolder

_EXAMPLES = 3
_LEGACY = (
    "Numbers from ragas.evaluate come from other prompts than those of Ragas's current metrics. "
    "If you use ragas.evaluate, score with --tools ragas-legacy and translate with that."
)


@dataclass(frozen=True, kw_only=True, repr=False)
class SwitchResult(Displayed, Switch):
    """A Switch that prints as advice."""

    def __rich__(self) -> RenderableType:
        return Group(*[part for block in self._blocks() for part in (Text(), block)][1:])

    def _recorded(self) -> Console:
        console = Console(file=StringIO(), width=WIDTH, record=True, force_jupyter=False)
        console.print(self, crop=False)  # The gate command may be longer than a line.
        return console

    def _blocks(self) -> Iterator[RenderableType]:
        yield self._verdict()
        if isinstance(proposal := self.proposal, Proposal):
            yield self._rules(proposal)
            yield self._flips(proposal)
        yield self._scope()
        if isinstance(proposal, Proposal):
            lead = "To gate on it" if self.translation.sound else "To gate on it all the same"
            yield Group(
                Text(f"{lead}, allowing the share of rows that fail in this run:"),
                # Unwrapped, so that it pastes as one line.
                Text(printable(proposal.command), "bold", no_wrap=True, overflow="ignore"),
            )

    def _title(self, tool: str) -> str:
        return one_line(self.info.tools[tool].title)

    def _verdict(self) -> Text:
        found, proposal = self.translation, self.proposal
        old = f"{self._title(found.source)} ≥ {found.threshold:.12g}"
        if isinstance(proposal, Undefined):
            return Text.assemble(
                (f"No translation of {old} was attempted", "bold yellow"),
                f": {proposal.reason} have a score from both tools ({found.units} do).",
            )
        match, target = proposal.match, self._title(found.target)
        new = f"{target} ≥ {proposal.threshold:.12g}"
        rates = f"That passes {_percent(match.pass_rate)} of rows, "
        rates += f"where {old} passes {_percent(found.source_pass_rate)}."
        if match.problem is None:
            headline = (f"{old} translates to {new}", "bold green")
            return Text.assemble(headline, f", by {match.rule}.\n{rates}")
        return Text.assemble(
            (f"{old} has no sound translation to {target}", "bold yellow"),
            f": {match.problem}.\n",
            f"The threshold with the {'nearest' if match.rate_gap else 'same'} pass rate is ",
            (new, "bold"),
            ", and it fails different rows. " if match.counts.flips else ". ",
            rates,
        )

    def _rules(self, proposal: Proposal) -> Table:
        table = Table(box=None, pad_edge=False)
        table.add_column()
        cells = []
        for match in self.translation.matches:
            table.add_column(match.rule.capitalize(), overflow="fold", max_width=29)
            cells.append(_described(match, proposal))
        for name in cells[0]:
            table.add_row(name, *(Text(one_line(column[name])) for column in cells))
        return table

    def _flips(self, proposal: Proposal) -> RenderableType:
        counts = proposal.match.counts
        heading = Text.assemble(
            (f"{counts.flips:,} of {counts.total:,} decisions would flip.", "bold"),
            f" {counts.both_pass:,} rows pass under both tools and {counts.both_fail:,} fail.",
        )
        table = Table(box=None, pad_edge=False)
        for name in ("Now fail", "Now pass"):
            table.add_column(name, justify="right", no_wrap=True)
        table.add_column("Cause", overflow="fold")
        for flips in proposal.flips:
            ids = flips.now_fail + flips.now_pass
            named = ", ".join(one_line(row_id, 40) for row_id in ids[:_EXAMPLES])
            more = f" and {len(ids) - _EXAMPLES:,} more" if len(ids) > _EXAMPLES else ""
            cause = Text.assemble(
                (flips.cause.capitalize(), "bold"),
                f". {flips.meaning} ",
                (f"({named}{more})", "dim"),
            )
            table.add_row(f"{len(flips.now_fail):,}", f"{len(flips.now_pass):,}", cause)
        return Group(heading, table) if proposal.flips else heading

    def _scope(self) -> RenderableType:
        found, info = self.translation, self.info
        data = f"{info.data}: {self.metric}, {self.view} scores on {found.n:,} rows"
        data += f" of {found.units:,} questions" if found.units < found.n else ""
        data += f"; {self.lost:,} more lack a score" if self.lost else ""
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


def translate(
    folder: RunFolder,
    source: str,
    target: str,
    *,
    metric: str = Metric.FAITHFULNESS,
    view: str = View.NATIVE,
) -> SwitchResult:
    """The threshold on `target` that matches `source`, given as `TOOL:THRESHOLD`."""
    return SwitchResult(**vars(switch(folder, source, target, metric=metric, view=view)))


def _described(match: Match, proposal: Proposal) -> dict[str, str]:
    return {
        "Threshold": _with_interval(match.threshold, lambda x: f"{proposal.shortened[x]:.12g}"),
        "Pass rate": f"{_percent(match.pass_rate)} ({100 * match.rate_gap:+.1f} points)",
        "Flips": f"{match.counts.flips:,}",
        "Held-out agreement": _percent(match.held_out_agreement),
        "Held-out kappa": _with_interval(match.held_out_kappa, "{:.2f}".format),
        "Sound": "no" if match.problem else "yes",
    }


def _with_interval(value: Value, shown: Callable[[float], str]) -> str:
    if isinstance(value, Undefined):
        return str(value)
    if isinstance(interval := value.interval, Undefined):
        return f"{shown(value.value)} (no interval: {interval.reason})"
    ends = f"95%: {shown(interval.low)} to {shown(interval.high)}"
    return f"{shown(value.value)} ({', '.join(filter(None, (ends, interval.caveat)))})"


def _percent(share: Value) -> str:
    return f"{share.value:.1%}" if isinstance(share, Estimate) else str(share)
