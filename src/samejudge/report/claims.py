"""One row's claims for the terminal: marked in the answer, with each verdict and its evidence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from rich.console import Group, RenderableType
from rich.text import Text

from samejudge.analysis.explanation import Explanation
from samejudge.analysis.ladder import Ladder
from samejudge.analysis.wording import tally
from samejudge.core.scores import REFERENCE, Claim, View
from samejudge.core.verdicts import Verdict
from samejudge.report.display import hanging, side_by_side
from samejudge.report.text import one_line, terminal
from samejudge.report.words import Names

_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("?", "yellow")}
_AROUND = 60
"""Characters of the passage shown on each side of a quotation."""


def marked(passes: bool | None, word: str) -> Text:
    """A word with a sign that holds without colour."""
    sign, style = _MARKS[passes]
    return Text(f"{sign} {one_line(word)}", style)


def marked_answer(answer: str, claims: Sequence[Claim]) -> Text:
    """The answer, with each claim's number after its words and the faulted ones underlined."""
    spans = [(*claim.span, number, claim) for number, claim in enumerate(claims, 1) if claim.span]
    cuts = sorted({0, len(answer), *(cut for span in spans for cut in span[:2])})
    text = Text()
    for start, end in pairwise(cuts):
        covering = [(stop, n, claim) for begin, stop, n, claim in spans if begin <= start < stop]
        faulted = any(_faulted(claim) for *_, claim in covering)
        text += terminal(answer[start:end], "red underline" if faulted else "")
        for stop, number, claim in covering:
            if stop == end:
                mark = (f"[{number}✗]", "bold red") if _faulted(claim) else (f"[{number}]", "cyan")
                text.append(*mark)
    return text


def shared_claims(explanation: Explanation) -> Iterator[RenderableType]:
    """Each shared claim, over the tools' verdicts and then the reference's."""
    ladder, info = explanation.ladder, explanation.info
    claims = explanation.shared_claims
    verdicts = side_by_side(
        [[_verdict(ladder, tool, n) for tool in info.compared_tools] for n in range(len(claims))]
    )
    for index, claim in enumerate(claims):
        lines = [Text(one_line(claim.text), "bold"), verdicts[index]]
        if reference := ladder.reference(index):
            verdict = marked(ladder.passes(reference), finding(reference))
            lines.append(Text.assemble("Reference ", verdict))
        if claim.evidence:
            passage = explanation.row.contexts[claim.evidence.passage]
            quoted = _quotation(passage, claim.evidence.start, claim.evidence.end)
            lines.append(Text.assemble((f"Passage {claim.evidence.passage + 1}: ", "dim"), quoted))
        lines += [Text(f"Flagged: {flag}.", "yellow") for flag in claim.flags]
        if index:
            yield Text()
        number = Text(f"[{index + 1}]", "cyan")
        yield hanging([(number, Group(*lines))], len(str(len(claims))) + 2)


def own_claims(explanation: Explanation) -> Iterator[RenderableType]:
    """What each tool judged natively; beside shared claims, only what it did not accept."""
    ladder, brief = explanation.ladder, bool(explanation.shared_claims)
    for tool, about in explanation.info.tools.items():
        claims = ladder.claims.get((tool, View.NATIVE))
        if tool == REFERENCE or not claims:
            continue
        yield terminal(f"{tally(ladder, tool)}.")
        items = []
        for claim in claims:
            if about.whole_answer or (brief and Verdict.SUPPORTED in claim.verdicts):
                continue
            rule = about.predicate if claim.verdicts else None
            passes = rule.decides(claim.verdicts) if rule else None
            verdict = marked(passes, claim.label or "no verdict")
            reason = f"\n{one_line(claim.reason)}" if claim.reason else ""
            text = Text.assemble(one_line(claim.text), (reason, "dim italic"))
            items.append((Text.assemble("  ", verdict), text))
        if items:
            yield hanging(items)


def finding(claim: Claim) -> str:
    """The reference's verdict with its kind, such as "contradicted (date)"."""
    return f"{claim.verdicts[0]} ({claim.kind})" if claim.kind else claim.verdicts[0]


def _verdict(ladder: Ladder, tool: str, index: int) -> Text:
    claims = ladder.judged(tool, View.CLAIMS)
    word = Text("no verdict", "dim")
    if index < len(claims):
        word = marked(ladder.passes(claims[index]), claims[index].label or "")
    return Text.assemble(Names(ladder.info)[tool], " ", word)


def _faulted(claim: Claim) -> bool:
    return bool(claim.verdicts) and Verdict.SUPPORTED not in claim.verdicts


def _quotation(passage: str, start: int, end: int) -> Text:
    before, after = one_line(passage[:start] + "“"), one_line("”" + passage[end:], _AROUND)
    if len(before) > _AROUND:
        before = "…" + before[-_AROUND:]
    return Text.assemble((before, "dim"), one_line(passage[start:end]), (after, "dim"))
