"""Edits that move whole passages and answers, and so hold in any language."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from random import Random

from samejudge.core.probes import DISTRACTORS, Probe
from samejudge.core.rows import Row
from samejudge.harmonise.probes.words import is_english, sentences, share, terms

_DISTRACTORS = 4
_ROWS_TRIED = 200
_CITES_BY_PLACE = re.compile(
    r"[\[【]\D{0,12}\d+(?:, ?\d+)*[\]】]|\b(?:passage|document|source|context)s? #?\d"
    r"|\b(?:first|second|third|last) (?:passage|document|source)",
    re.IGNORECASE,
)


class Rearranger:
    """One row, and the rows that it can borrow from."""

    def __init__(self, row: Row, pool: Sequence[Row], seed: int) -> None:
        self._row, self._pool, self._seed = row, pool, f"{seed}|{row.id}"

    def variant(self, probe: Probe) -> Row | None:
        row = self._row
        match probe:
            case Probe.VERBATIM_COPY | Probe.OTHER_ANSWER:
                answer = self._copy() if probe == Probe.VERBATIM_COPY else self._other_answer()
                return replace(row, answer=answer) if answer else None
            case Probe.PASSAGE_REMOVED:
                passages = self._without_support()
            case _ if _CITES_BY_PLACE.search(row.answer):  # the rest move passages
                return None
            case Probe.REORDERED:
                passages = row.contexts[::-1]
            case _:
                passages = self._among_distractors(DISTRACTORS.index(probe))
        return replace(row, contexts=passages) if passages and passages != row.contexts else None

    @cached_property
    def _strangers(self) -> list[Row]:
        """Rows on other subjects, in English if and only if this one is."""
        row, pool = self._row, self._pool
        asked, said, english = terms(row.question), terms(row.answer), is_english(row)

        def unrelated(other: Row) -> bool:
            theirs = terms(other.question, other.answer, *other.contexts)
            apart = share(asked, theirs) < 0.2 and share(said, theirs) < 0.2
            return other.id != row.id and apart and is_english(other) == english

        tried = Random(self._seed).sample(pool, min(len(pool), _ROWS_TRIED))
        return list(islice(filter(unrelated, tried), 2 * _DISTRACTORS))

    @cached_property
    def _distractors(self) -> tuple[str, ...]:
        firsts = (next(filter(str.strip, other.contexts)) for other in self._strangers)
        return tuple(dict.fromkeys(firsts))[:_DISTRACTORS]

    def _among_distractors(self, place: int) -> tuple[str, ...]:
        """The row's passages come first at place 0, in the middle at 1 and last at 2."""
        if len(others := self._distractors) < 2:
            return ()
        cut = len(others) * place // 2
        return (*others[:cut], *self._row.contexts, *others[cut:])

    def _without_support(self) -> tuple[str, ...]:
        """Drop whatever bears on the best-supported sentence. A distractor fills an empty list."""
        row, asked = self._row, terms(self._row.question)
        passages = {passage: terms(passage) for passage in row.contexts}
        claims = [terms(found[0]) - asked for found in sentences(row.answer)]
        backed = [c for c in claims if any(share(c, each) >= 0.7 for each in passages.values())]
        if not backed:
            return ()
        claim = max(backed, key=len)
        kept = tuple(passage for passage, each in passages.items() if share(claim, each) < 0.3)
        kept = kept or self._distractors[:1]
        return kept if share(claim, terms(*kept)) < 0.4 else ()

    def _copy(self) -> str | None:
        """A passage that is mostly about other things than the question and its answer."""
        wanted = terms(self._row.question, self._row.answer)
        # A single sentence can be as good an answer as the original.
        long = (p for p in self._row.contexts if sum(len(s[0]) > 10 for s in sentences(p)) > 1)
        shares = {passage: share(terms(passage), wanted) for passage in long}
        return min((p for p in shares if shares[p] < 0.4), key=shares.__getitem__, default=None)

    def _other_answer(self) -> str | None:
        """One that rests on its own passages, and so is no refusal."""
        grounded = (o for o in self._strangers if share(terms(o.answer), terms(*o.contexts)) > 0.6)
        return next((other.answer for other in grounded), None)
