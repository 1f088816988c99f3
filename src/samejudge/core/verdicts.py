"""What can be said of a claim, and which of those sayings pass."""

from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum


class Verdict(StrEnum):
    """A claim against the passages, from best to worst."""

    SUPPORTED = "supported"
    MISLEADING = "misleading"
    UNSUPPORTED = "unsupported"
    CONTRADICTED = "contradicted"


class Kind(StrEnum):
    """The way in which a claim departs from the passages."""

    DATE = "date"
    NUMBER = "number"
    ENTITY = "entity"
    NEGATION = "negation"
    EXCLUSIVITY = "exclusivity"
    DROPPED_CONDITION = "dropped condition"
    OVERSTATEMENT = "overstatement"
    UNSTATED_DETAIL = "unstated detail"


class Predicate(StrEnum):
    """A definition of faithfulness: the set of verdicts that pass."""

    ENTAILED = "entailed"
    UNCONTRADICTED = "uncontradicted"
    UNDISTORTED = "undistorted"
    TRACEABLE = "traceable"
    STRICT = "strict"

    def decides(self, verdicts: Collection[Verdict]) -> bool | None:
        """Whether a label that stands for `verdicts` passes; None if some do and some do not."""
        passing = _PASSING[self]
        if passing.issuperset(verdicts):
            return True
        return False if passing.isdisjoint(verdicts) else None

    def expressible(self, labels: Iterable[Collection[Verdict]]) -> bool:
        """Whether a tool with these labels decides every claim."""
        return all(self.decides(verdicts) is not None for verdicts in labels)

    def bounds(self, claims: Sequence[Collection[Verdict]]) -> tuple[float, float]:
        """The share of claims that pass, with undecided claims failing and then passing."""
        decisions = [self.decides(verdicts) for verdicts in claims]
        passed = decisions.count(True)
        return passed / len(claims), (passed + decisions.count(None)) / len(claims)


_PASSING = {
    Predicate.ENTAILED: frozenset({Verdict.SUPPORTED, Verdict.MISLEADING}),
    Predicate.UNCONTRADICTED: frozenset(Verdict) - {Verdict.CONTRADICTED},
    Predicate.UNDISTORTED: frozenset({Verdict.SUPPORTED, Verdict.UNSUPPORTED}),
    Predicate.TRACEABLE: frozenset(Verdict) - {Verdict.UNSUPPORTED},
    Predicate.STRICT: frozenset({Verdict.SUPPORTED}),
}

# What the labels of a yes-or-no entailment check stand for.
FOLLOWS = (Verdict.SUPPORTED, Verdict.MISLEADING)
DOES_NOT_FOLLOW = (Verdict.UNSUPPORTED, Verdict.CONTRADICTED)
