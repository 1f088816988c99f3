"""Finding the same row in two sets of rows."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from samejudge.core.rows import Row
from samejudge.data.values import named_rows


@dataclass(frozen=True, slots=True)
class Side:
    rows: Sequence[Row]
    numbered: Collection[int] = ()
    """Positions whose id is only the row's number, which says nothing of another file."""


@dataclass(frozen=True, slots=True)
class Matches:
    """Positions on the right side."""

    pairs: dict[int, int]
    """To the position of the same row on the left."""
    ambiguous: list[int]
    conflicting: list[int]
    unmatched: list[int]

    def notes(self, source: str, right: Side) -> list[str]:
        causes = {
            "no other row has this id, or this question and answer": self.unmatched,
            "the match is ambiguous, as several rows share the question and answer": self.ambiguous,
            "the same id stands for another question, answer or system": self.conflicting,
        }
        return [
            f"{source}, {named_rows([right.rows[at].id for at in positions])} not joined: {cause}."
            for cause, positions in causes.items()
            if positions
        ]


def match_rows(left: Side, right: Side) -> Matches:
    """Pair rows by id, else by question and answer. Never guesses between candidates."""
    pairs: dict[int, int] = {}
    conflicting: set[int] = set()
    ambiguous: set[int] = set()

    def candidates(key: Callable[[Side, int], Hashable]) -> Iterator[tuple[int, int]]:
        """The rows not yet paired that share a key with exactly one other."""
        lefts = _index(left, key, set(pairs.values()))
        for value, rights in _index(right, key, pairs).items():
            if value in lefts and len(lefts[value]) == len(rights) == 1:
                yield lefts[value][0], rights[0]
            elif value in lefts:
                ambiguous.update(rights)

    for key in (_id_in_system, _id):
        for one, other in candidates(key):
            if _differ(left.rows[one], right.rows[other]):
                conflicting.add(other)
            else:
                pairs[other] = one
    # Where the two sides share their ids, different ids mean different rows.
    shared_ids = bool(pairs) and not conflicting
    for key in (_text, _text_in_system, _text_and_passages):
        for one, other in candidates(key):
            ids_differ = shared_ids and one not in left.numbered and other not in right.numbered
            if not ids_differ and not _differ(left.rows[one], right.rows[other]):
                pairs[other] = one
        if not ambiguous:
            break
    rest = [at for at in range(len(right.rows)) if at not in pairs]
    return Matches(
        pairs,
        ambiguous=[at for at in rest if at in ambiguous and at not in conflicting],
        conflicting=[at for at in rest if at in conflicting],
        unmatched=[at for at in rest if at not in ambiguous and at not in conflicting],
    )


def _index(
    side: Side, key: Callable[[Side, int], Hashable], paired: Collection[int]
) -> dict[Hashable, list[int]]:
    index = defaultdict(list)
    for at in range(len(side.rows)):
        if at not in paired and (value := key(side, at)) is not None:
            index[value].append(at)
    return index


def _id(side: Side, at: int) -> str | None:
    if at in side.numbered:
        return None
    name = side.rows[at].id
    whole = name.removesuffix(".0")  # as pandas writes whole numbers beside a blank
    return whole if whole.isdecimal() else name


def _id_in_system(side: Side, at: int) -> Hashable:
    """One side may have had no cause to write `system/id`."""
    name, system = _id(side, at), side.rows[at].system
    return (system, name.removeprefix(f"{system}/")) if name and system else None


def _text(side: Side, at: int) -> int | None:
    row = side.rows[at]
    if not (row.question or row.answer.strip()):
        return None
    return hash((_normal([row.question or ""]), _normal([row.answer])))


def _text_in_system(side: Side, at: int) -> Hashable:
    text = _text(side, at)
    return None if text is None else (text, side.rows[at].system)


def _text_and_passages(side: Side, at: int) -> Hashable:
    text, passages = _text_in_system(side, at), side.rows[at].contexts
    return None if text is None or not passages else (text, hash(_normal(passages)))


def _differ(one: Row, other: Row) -> bool:
    """Whether anything that both rows state shows them to be different rows."""
    fields = (
        (one.question, other.question),
        (one.answer, other.answer),
        (one.system, other.system),
    )
    return any(a and b and a != b and _normal([a]) != _normal([b]) for a, b in fields)


def _normal(texts: Iterable[str]) -> str:
    """Saving and loading change line ends, outer spaces and composed letters."""
    return unicodedata.normalize("NFC", " ".join(" ".join(texts).split()))
