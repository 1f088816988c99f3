"""A sentence for each way in which two tools part on a row.

Each follows from the stored scores and verdicts alone, and none holds users' text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan
from typing import NamedTuple

from samejudge.analysis.attribution import Step
from samejudge.analysis.ladder import Ladder
from samejudge.core.scores import Claim, View
from samejudge.core.verdicts import Kind, Predicate, Verdict

_DETAILS = {Kind.DATE: "date", Kind.NUMBER: "number", Kind.ENTITY: "name"}
_DISTORTIONS = {
    Kind.NEGATION: "reversed statement",
    Kind.EXCLUSIVITY: "claim that overstates exclusivity",
    Kind.DROPPED_CONDITION: "dropped condition",
    Kind.OVERSTATEMENT: "overstatement",
}
_FAULTS = {
    Verdict.SUPPORTED: "supported claim{s}",
    Verdict.MISLEADING: "misleading claim{s}",
    Verdict.UNSUPPORTED: "claim{s} the passages do not mention",
    Verdict.CONTRADICTED: "claim{s} the passages contradict",
}


class Account(NamedTuple):
    sentence: str
    kind: Kind | None = None
    """The reference's kind for the deciding claim."""


def fault(claim: Claim) -> str:
    """What the reference found in a claim, such as "wrong date"."""
    verdict = claim.verdicts[0]
    if claim.kind in _DETAILS:
        adjective = "wrong" if verdict == Verdict.CONTRADICTED else verdict
        return f"{adjective} {_DETAILS[claim.kind]}"
    if claim.kind in _DISTORTIONS:
        return _DISTORTIONS[claim.kind]
    return f"{verdict} claim"


def counted(count: int, noun: str) -> str:
    """Turn "claim{s}" into "a claim" or "2 claims"."""
    if count == 1:
        return ("an " if noun[0] in "aeiou" else "a ") + noun.format(s="")
    return f"{count} {noun.format(s='s')}"


def tally(ladder: Ladder, tool: str) -> str:
    """What a tool did natively, such as "Ragas failed 1 of 3 claims"."""
    about, score = ladder.info.tools[tool], ladder.scores[tool][0]
    claims = ladder.judged(tool, View.NATIVE)
    if about.whole_answer and score in (0, 1):
        return f"{about.title} {'passed' if score else 'failed'} the answer as a whole"
    if not claims or not about.predicate:
        return f"{about.title} {'gave no score' if isnan(score) else f'scored {score:.2f}'}"
    failed = sum(about.predicate.decides(claim.verdicts) is False for claim in claims)
    if not failed:
        return f"{about.title} passed {_share(len(claims), len(claims))}"
    return f"{about.title} failed {_share(failed, len(claims))}"


@dataclass(frozen=True, slots=True)
class Parting:
    """Two tools on one row, of which `high` gave the higher native score."""

    ladder: Ladder
    high: str
    low: str

    def account(self, step: Step) -> Account:
        """What a step that narrows the gap found."""
        if step == Step.REMAINDER:
            return self._remainder()
        before = list(Step).index(step)
        high, low = self.ladder.scores[self.high], self.ladder.scores[self.low]
        fell = high[before] - high[before + 1] >= low[before + 1] - low[before]
        tool = self.high if fell else self.low
        match step:
            case Step.PREDICATE:
                return self.definition(tool, self.ladder.info.predicate)
            case Step.EVIDENCE:
                return self._evidence(tool, fell)
            case Step.CLAIMS:
                return self._split(tool, fell)
            case Step.AGGREGATION:
                return self._aggregation(tool)

    def definition(self, tool: str, predicate: Predicate) -> Account:
        """`tool`'s own definition decides some of its claims otherwise than `predicate` does."""
        ladder, name = self.ladder, self._name(tool)
        lenient = tool == self.high
        other = self.low if lenient else self.high
        own = ladder.info.tools[tool].predicate
        claims = [
            claim
            for claim in ladder.judged(tool, View.NATIVE)
            if own
            and own.decides(claim.verdicts) is lenient
            and predicate.decides(claim.verdicts) is (not lenient)
        ]
        did, does = ("passed", "fails") if lenient else ("failed", "passes")
        if not claims:
            return Account(f"{name}'s definition {did} claims that '{predicate}' {does}.")
        verdicts = {verdict for claim in claims for verdict in claim.verdicts}
        noun = _FAULTS[next(iter(verdicts))] if len(verdicts) == 1 else "claim{s}"
        opening = f"{name} {did} {counted(len(claims), noun)}"

        # The tools' own claims differ, so only a shared claim shows what the other made of it.
        theirs = ladder.judged(other, View.CLAIMS)
        their_rule = ladder.info.tools[other].predicate or predicate
        pairs = zip(ladder.judged(tool, View.CLAIMS), theirs, strict=False)
        shared = [
            index
            for index, (mine, their) in enumerate(pairs)
            if verdicts.issuperset(mine.verdicts)
            and their_rule.decides(their.verdicts) is (not lenient)
        ]
        if len(shared) >= len(claims):
            return self._settled(f"{opening}; {self._name(other)} did not.", shared, quiet=other)
        whose = f"'{predicate}'"
        if ladder.info.tools[other].predicate == predicate:
            whose = f"{self._name(other)}'s definition"
        those = "it" if len(claims) == 1 else "them"
        return Account(f"{opening}, by its own verdict; {whose} {does} {those}.")

    def _evidence(self, tool: str, fell: bool) -> Account:
        ladder = self.ladder
        before, after = (set(ladder.failed(tool, view)) for view in (View.NATIVE, View.EVIDENCE))
        claims = ladder.judged(tool, View.EVIDENCE)
        turned = sorted(after - before if fell else before - after) if claims else []
        first, then = ("accepted", "rejected") if fell else ("rejected", "accepted")
        what = counted(len(turned), "claim{s}") if turned else "claims"
        sentence = (
            f"{self._name(tool)} {first} {what} against its own summary of the passages, "
            f"and {then} {'it' if len(turned) == 1 else 'them'} against the passages themselves."
        )
        shared = [claim.text for claim in ladder.judged(tool, View.CLAIMS)]
        if turned and turned[0] < len(claims) and (text := claims[turned[0]].text) in shared:
            return self._about(sentence, [shared.index(text)])
        return Account(sentence)

    def _split(self, tool: str, fell: bool) -> Account:
        ladder, name = self.ladder, self._name(tool)
        failed = ladder.failed(tool, View.CLAIMS)
        if ladder.info.tools[tool].whole_answer:
            if not fell:
                return Account(f"{name} failed the answer as a whole, but passed each claim alone.")
            what = self._fault(failed) or counted(len(failed) or 1, "claim{s}")
            sentence = f"{name} passed the answer as a whole, but claim by claim it failed {what}."
            return self._about(sentence, failed)

        view = View.EVIDENCE if (tool, View.EVIDENCE) in ladder.claims else View.NATIVE
        own, shared = ladder.judged(tool, view), ladder.judged(tool, View.CLAIMS)
        if not own or not shared:
            return Account(f"{name} scores the shared claims otherwise than its own.")
        sentence = (
            f"{name} rejected {_share(len(ladder.failed(tool, view)), len(own))} in its own split, "
            f"and {_share(len(failed), len(shared))} in the shared one."
        )
        return self._about(sentence, failed)

    def _aggregation(self, tool: str) -> Account:
        failed, name = self.ladder.failed(tool, View.CLAIMS), self._name(tool)
        if len(failed) == 1:
            what = self._fault(failed).partition(" ")[2] or "rejected claim"
            sentence = f"One {what} fails the whole answer in {name}."
        else:
            total = len(self.ladder.judged(tool, View.CLAIMS))
            which = f" It rejected {_share(len(failed), total)}." if failed else ""
            sentence = f"Any rejected claim fails the whole answer in {name}.{which}"
        return self._about(sentence, failed)

    def _remainder(self) -> Account:
        passed_over = self.ladder.failed(self.high, View.CLAIMS)
        parted = [n for n in self.ladder.failed(self.low, View.CLAIMS) if n not in passed_over]
        sentence = (
            f"Asked the same question, {self._name(self.high)} passed "
            f"{counted(len(parted), 'claim{s}') if parted else 'claims'} that "
            f"{self._name(self.low)} failed: prompt wording or judge noise, which alignment leaves."
        )
        return self._settled(sentence, parted)

    def _settled(self, sentence: str, parted: Sequence[int], quiet: str | None = None) -> Account:
        """Add the reference's view of claims that `high` passes and `low` fails.

        It goes unsaid when it sides with `quiet`, as the sentence implies.
        """
        claims = filter(None, map(self.ladder.reference, parted))
        sides = {self.high if self.ladder.passes(claim) else self.low for claim in claims}
        if len(sides) > 1:
            sentence += " The reference sides with each on some."
        elif sides and (side := sides.pop()) != quiet:
            link = ":" if side == self.low else ", though"
            found = f"{link} it finds {what}" if (what := self._fault(parted)) else ""
            sentence += f" The reference sides with {self._name(side)}{found}."
        return self._about(sentence, parted)

    def _about(self, sentence: str, indexes: Sequence[int]) -> Account:
        """The deciding claim is the first of these that the reference fails, or else the first."""
        claims = list(filter(None, map(self.ladder.reference, indexes)))
        deciding = [claim for claim in claims if not self.ladder.passes(claim)] or claims
        return Account(sentence, deciding[0].kind if deciding else None)

    def _fault(self, indexes: Sequence[int]) -> str:
        """The reference's name for a lone claim in which it finds a fault, else nothing."""
        claim = self.ladder.reference(indexes[0]) if len(indexes) == 1 else None
        if claim is None or claim.verdicts == (Verdict.SUPPORTED,):
            return ""
        return counted(1, fault(claim))

    def _name(self, tool: str) -> str:
        return self.ladder.info.tools[tool].title


def _share(part: int, total: int) -> str:
    return f"{part} of {total} claim{'s' * (total != 1)}"
