"""Names, lists and estimates as a sentence needs them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Protocol

from samejudge.analysis.attribution import Step
from samejudge.analysis.stats import Agreement, Estimate, Interval, Match, Value
from samejudge.analysis.stats.translation import MAX_RATE_GAP
from samejudge.report.quantities import decimal
from samejudge.report.text import one_line
from samejudge.store.info import RunInfo

STEP_TITLES = {
    Step.PREDICATE: "Same definition",
    Step.EVIDENCE: "Same evidence",
    Step.CLAIMS: "Same claims",
    Step.AGGREGATION: "Same formula",
    Step.REMAINDER: "Remainder",
}


class Pair(Protocol):
    @property
    def a(self) -> str: ...
    @property
    def b(self) -> str: ...


class Names(dict[str, str]):
    """Each tool's title, or its own name where two share a title."""

    def __init__(self, info: RunInfo) -> None:
        uses = Counter(tool.title for tool in info.tools.values())
        super().__init__(
            (name, one_line(tool.title if uses[tool.title] == 1 else name))
            for name, tool in info.tools.items()
        )

    def pair(self, pair: Pair) -> str:
        return f"{self[pair.a]} and {self[pair.b]}"

    def all(self, tools: Iterable[str]) -> str:
        return series(self[tool] for tool in tools)

    def pass_rule(self, agreement: Agreement) -> str:
        cuts = {tool.tool: f"{tool.threshold:g}" for tool in agreement.tools}
        if len(values := set(cuts.values())) == 1:
            cut = values.pop()
            return f"A row passes at a score of {cut}{'' if cut == '1' else ' or more'}."
        return f"A row passes from {self.each(cuts)}."

    def each(self, values: Mapping[str, str]) -> str:
        return series(f"{value} in {self[tool]}" for tool, value in values.items())


def moves_pass_rate(match: Match) -> bool:
    """Whether the pass rate moves so far that calling it a match needs a warning."""
    return abs(match.rate_gap) > MAX_RATE_GAP


def prose(name: str) -> str:
    """A metric's name in a sentence."""
    return name.replace("_", " ")


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."


def series(items: Iterable[str]) -> str:
    *others, last = [*items] or [""]
    return f"{', '.join(others)} and {last}" if others else last


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def with_interval(value: Value) -> str:
    """For a sentence: "0.23 (95% interval 0.18 to 0.29)"."""
    if not isinstance(value, Estimate):
        return f"undefined ({value.reason})"
    if not isinstance(span := value.interval, Interval):
        return decimal(value.value)
    ends = f"{'rough ' * span.rough}95% interval {decimal(span.low)} to {decimal(span.high)}"
    return f"{decimal(value.value)} ({ends})"
