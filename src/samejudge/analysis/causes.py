"""Why two tools score a row differently, and what all of them miss."""

from enum import StrEnum
from itertools import combinations, pairwise
from math import isnan
from typing import NamedTuple

from samejudge.analysis.attribution import Step
from samejudge.analysis.ladder import Ladder, gravest, ladders
from samejudge.analysis.tables import RunTables
from samejudge.analysis.wording import Account, Parting, counted, fault, tally
from samejudge.core.scores import DECIMALS, REFERENCE, Metric, View
from samejudge.core.thresholds import Thresholds, threshold_for
from samejudge.core.verdicts import Kind, Verdict

_WORTH_A_MENTION = 0.25
"""The share of the gap from which a second step gets a sentence too."""


class Category(StrEnum):
    """The first five match the Steps, in order."""

    DEFINITION = "different definitions"
    EVIDENCE = "different evidence"
    CLAIMS = "different claims"
    WHOLE_ANSWER = "all-or-nothing score"
    VERDICTS = "different verdicts"
    NO_CLAIMS = "no claims"
    UNEXPLAINED = "not explained"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Category.DEFINITION: "The tools' definitions of faithful let different claims pass.",
    Category.EVIDENCE: "One tool reads its own summary instead of the passages.",
    Category.CLAIMS: "The tools cut the answer into different pieces, or one does not cut it.",
    Category.WHOLE_ANSWER: "One tool fails the whole answer where the other counts claims.",
    Category.VERDICTS: "The tools differ even when aligned: prompt wording or judge noise.",
    Category.NO_CLAIMS: "The answer claims nothing, and each tool has its own rule for that.",
    Category.UNEXPLAINED: "The row has no full ladder, and its verdicts show no cause.",
}
_CATEGORIES = dict(zip(Step, Category, strict=False))


class Cause(NamedTuple):
    """Why two tools gave a row different native faithfulness scores."""

    id: str
    first: str
    second: str
    gap: float
    flips: bool
    """One tool passes the row at its threshold and the other fails it."""
    category: Category
    kind: Kind | None
    """The reference's kind for the deciding claim."""
    sentence: str
    also: str
    """A sentence for a second step that holds much of the gap, or nothing."""


class BlindSpot(NamedTuple):
    """A row that every tool passes, though the reference finds a fault in it."""

    id: str
    kind: Kind | None
    """The reference's kind for the worst claim."""
    sentence: str


def find_causes(tables: RunTables) -> tuple[list[Cause], list[BlindSpot]]:
    """Every cause and shared blind spot in row order, from one pass over the claims."""
    causes: list[Cause] = []
    spots: list[BlindSpot] = []
    for row_id, ladder in ladders(tables):
        causes += row_causes(row_id, ladder, tables.info.thresholds)
        if spot := blind_spot(row_id, ladder, tables.info.thresholds):
            spots.append(spot)
    return causes, spots


def row_causes(row_id: str, ladder: Ladder, thresholds: Thresholds) -> list[Cause]:
    """A cause for each pair whose native scores differ, in the order of the run's tools."""
    native = {
        tool: scores[0]
        for tool, scores in ladder.scores.items()
        if tool != REFERENCE and not isnan(scores[0])
    }
    limits = {tool: threshold_for(thresholds, tool, Metric.FAITHFULNESS) for tool in native}
    causes = []
    for first, second in combinations(native, 2):
        if gap := round(abs(native[first] - native[second]), DECIMALS):
            high, low = (first, second) if native[first] > native[second] else (second, first)
            category, account, also = _cause(Parting(ladder, high, low), limits[low])
            flips = (native[high] >= limits[high]) != (native[low] >= limits[low])
            sentence, kind = account
            causes.append(Cause(row_id, first, second, gap, flips, category, kind, sentence, also))
    return causes


def blind_spot(row_id: str, ladder: Ladder, thresholds: Thresholds) -> BlindSpot | None:
    """An unsupported claim counts as a fault unless the run's predicate lets it pass."""
    passed = [
        scores[0] >= threshold_for(thresholds, tool, Metric.FAITHFULNESS)
        for tool, scores in ladder.scores.items()
        if tool != REFERENCE
    ]
    if not passed or not all(passed):
        return None
    claim = gravest(
        claim
        for claim in ladder.judged(REFERENCE, View.CLAIMS)
        if claim.verdicts[0] in (Verdict.MISLEADING, Verdict.CONTRADICTED)
        or not ladder.passes(claim)
    )
    if claim is None:
        return None
    sentence = f"Every tool passed this answer, but the reference finds {counted(1, fault(claim))}."
    return BlindSpot(row_id, claim.kind, sentence)


def _cause(parting: Parting, threshold: float) -> tuple[Category, Account, str]:
    """The step that ends a split decision, or else the one that closes most of the gap."""
    ladder = parting.ladder
    rungs = list(zip(ladder.scores[parting.high], ladder.scores[parting.low], strict=True))
    # Signed, so that a step which undoes an overshoot is never taken for the cause.
    gaps = [high - low for high, low in rungs]
    if any(tool in ladder.claimless for tool in (parting.high, parting.low, REFERENCE)):
        return Category.NO_CLAIMS, _without_claims(parting), ""
    if any(map(isnan, gaps)):
        return *_without_ladder(parting), ""

    drops = (round(before - after, DECIMALS - 2) for before, after in pairwise([*gaps, 0]))
    closed = dict(zip(Step, drops, strict=True))
    ranked = sorted(Step, key=lambda step: -closed[step])
    main = ranked[0]
    split = [high >= threshold > low for high, low in rungs]
    if split[0]:
        main = list(Step)[[*split, False].index(False) - 1]
    other = next(step for step in ranked if step != main)
    also = parting.account(other).sentence if closed[other] >= _WORTH_A_MENTION * gaps[0] else ""
    return _CATEGORIES[main], parting.account(main), also


def _without_claims(parting: Parting) -> Account:
    ladder, pair = parting.ladder, (parting.high, parting.low)
    high, low = (f"{ladder.info.tools[t].title} scored it {ladder.scores[t][0]:.2g}" for t in pair)
    finders = (ladder.info.tools[tool].title for tool in pair if tool in ladder.claimless)
    finder = "The reference" if REFERENCE in ladder.claimless else next(finders)
    return Account(f"{finder} found no claims in the answer. {high} and {low}.")


def _without_ladder(parting: Parting) -> tuple[Category, Account]:
    """What the native verdicts show by themselves."""
    ladder, high, low = parting.ladder, parting.high, parting.low
    tools, native = ladder.info.tools, ladder.scores[high][0]

    if (rule := tools[low].predicate) and rule != tools[high].predicate:
        recounted = ladder.scores[high][1] if rule == ladder.info.predicate else native
        if claims := ladder.judged(high, View.NATIVE):
            recounted = rule.bounds([claim.verdicts for claim in claims])[1]
        if round(recounted - native, DECIMALS - 2) < 0:
            account = parting.definition(high, rule)
            if round(recounted - ladder.scores[low][0], DECIMALS - 2) > 0:
                partly = f"{account.sentence} That is only part of the gap."
                account = account._replace(sentence=partly)
            return Category.DEFINITION, account

    facts = f"{tally(ladder, high)}; {tally(ladder, low)}."
    if tools[low].whole_answer and not tools[high].whole_answer and native < 1:
        return Category.WHOLE_ANSWER, Account(facts)
    return Category.UNEXPLAINED, Account(f"{facts} Without a full ladder, the cause is unknown.")
