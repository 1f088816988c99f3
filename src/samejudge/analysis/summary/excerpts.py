"""As much of a row's text and claims as a case shows, with the deciding words marked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

from samejudge.core.rows import Row
from samejudge.core.scores import REFERENCE, Claim, JudgedClaims, View
from samejudge.core.verdicts import Kind, Predicate, Verdict

MAX_CLAIMS = 12
MAX_PASSAGES = 5
_ANSWER, _PASSAGE, _LINE = 1500, 500, 300
"""The characters kept of each stretch of an answer or passage, and of a single line."""

type Span = tuple[int, int, Verdict]


class Piece(NamedTuple):
    text: str
    verdict: Verdict | None


class Passage(NamedTuple):
    number: int
    pieces: tuple[Piece, ...]


@dataclass(frozen=True, kw_only=True)
class SharedClaim:
    text: str
    verdict: Verdict | None
    """The reference's."""
    kind: Kind | None
    passes: dict[str, bool | None]
    """By tool, under the run's predicate. None where its label does not decide."""


@dataclass(frozen=True, kw_only=True)
class Objection:
    """One of a tool's own claims that it did not find supported."""

    tool: str
    claim: str
    label: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    claims: tuple[SharedClaim, ...]
    question: str = ""
    answer: tuple[Piece, ...] = ()
    passages: tuple[Passage, ...] = ()
    objections: tuple[Objection, ...] = ()
    omitted: int = 0
    """Claims, passages and objections beyond those shown."""


def excerpt(row: Row, lines: Iterable[JudgedClaims], rule: Predicate, no_text: bool) -> Excerpt:
    stored = {(line.tool, line.view): line.claims for line in lines if line.repeat == 0}
    shared = {tool: claims for (tool, view), claims in stored.items() if view == View.CLAIMS}
    reference = shared.pop(REFERENCE, ())
    claims = [
        SharedClaim(
            text=f"Claim {index + 1}" if no_text else _cut(claim.text, _LINE),
            verdict=reference[index].verdicts[0] if reference and claim.verdicts else None,
            kind=claim.kind,
            passes={
                tool: rule.decides(judged[index].verdicts)
                for tool, judged in shared.items()
                if index < len(judged) and judged[index].verdicts
            },
        )
        for index, claim in enumerate(reference or next(iter(shared.values()), ()))
    ]
    undisputed = [c.verdict == Verdict.SUPPORTED and all(c.passes.values()) for c in claims]
    kept = _first(undisputed, MAX_CLAIMS)
    shown, omitted = tuple(claims[index] for index in kept), len(claims) - len(kept)
    if no_text:
        return Excerpt(claims=shown, omitted=omitted)

    marked = [reference[index] for index in kept if claims[index].verdict and not undisputed[index]]
    quoted = [
        [(e.start, e.end, c.verdicts[0]) for c in marked if (e := c.evidence) and e.passage == at]
        for at in range(len(row.contexts))
    ]
    passages = _first([-_worst(spans) for spans in quoted], MAX_PASSAGES)
    objections = [
        _objection(tool, claim, row)
        for (tool, view), judged in stored.items()
        if view == View.NATIVE and tool != REFERENCE
        for claim in judged
        if claim.verdicts and Verdict.SUPPORTED not in claim.verdicts
    ]
    return Excerpt(
        claims=shown,
        question=_cut(row.question or "", _LINE),
        answer=_pieces(row.answer, [(*c.span, c.verdicts[0]) for c in marked if c.span], _ANSWER),
        passages=tuple(
            Passage(at + 1, _pieces(row.contexts[at], quoted[at], _PASSAGE)) for at in passages
        ),
        objections=tuple(objections[:MAX_CLAIMS]),
        omitted=omitted + len(quoted) - len(passages) + len(objections[MAX_CLAIMS:]),
    )


def _first(keys: Sequence[int], most: int) -> list[int]:
    """The positions of the `most` lowest keys, in their own order."""
    return sorted(sorted(range(len(keys)), key=keys.__getitem__)[:most])


def _objection(tool: str, claim: Claim, row: Row) -> Objection:
    return Objection(
        tool=tool,
        claim="" if claim.text == row.answer else _cut(claim.text, _LINE),
        label=_cut(claim.label or "", 30),
        reason=_cut(claim.reason, _LINE),
    )


def _worst(spans: Iterable[Span]) -> int:
    """The position of the worst verdict in Verdict, or -1 without any."""
    return max((list(Verdict).index(verdict) for *_, verdict in spans), default=-1)


def _pieces(text: str, spans: Sequence[Span], most: int) -> tuple[Piece, ...]:
    """Where spans overlap the worst verdict shows. A long stretch loses its middle."""

    def stretches() -> Iterator[tuple[int, str]]:
        edges = sorted({0, len(text), *(edge for span in spans for edge in span[:2])})
        for start, end in pairwise(edges):
            yield _worst(span for span in spans if span[0] <= start < span[1]), text[start:end]

    return tuple(
        Piece(_cut("".join(part for _, part in parts), most), [*Verdict, None][worst])
        for worst, parts in groupby(stretches(), lambda stretch: stretch[0])
    )


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-most // 2 :]}"
