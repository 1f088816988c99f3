"""Variants of a row that differ from it in one known way."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from samejudge.core.probes import Pair, Probe, Skip
from samejudge.core.rows import Row
from samejudge.core.scores import Metric
from samejudge.harmonise.probes import english
from samejudge.harmonise.probes.editor import CHANGES
from samejudge.harmonise.probes.passages import Rearranger
from samejudge.harmonise.probes.words import is_english

_ENGLISH_RULES = {
    Probe.DATE: english.date,
    Probe.NUMBER: english.number,
    Probe.UNIT: english.unit,
    Probe.NAME: english.name,
    Probe.NEGATION: english.negation,
    Probe.PADDING: english.padding,
}
# Most answers have no such fact, so asking the judge would mostly invite a forced edit.
_RULE_IS_FINAL = (Probe.DATE, Probe.NUMBER, Probe.UNIT)


def can_probe(row: Row) -> bool:
    """A fault needs a sound answer to be planted in: an edit might mend a faulty one."""
    whole = not row.defect and row.answer.strip() and any(map(str.strip, row.contexts))
    return bool(whole) and row.faithful is not False


def draft(
    row: Row, probes: Sequence[Probe], pool: Sequence[Row], seed: int
) -> Iterator[tuple[Pair, Row]]:
    """Each probe's pair and variant. Where the judge is the author, it has yet to edit the row."""
    rearranger = Rearranger(row, pool, seed)
    rules = _ENGLISH_RULES if is_english(row) else {}
    answers_question = bool((row.question or "").strip()) and row.relevant is not False
    for probe in probes:
        pair = Pair(row.id, probe, "rule")
        if Metric.FAITHFULNESS not in probe.metrics and not answers_question:
            variant = None
        elif probe not in CHANGES:
            variant = rearranger.variant(probe)
        elif probe in rules and (answers := list(rules[probe](row))):
            variant = replace(row, answer=Random(f"{seed}|{pair.variant}").choice(answers))
        elif probe in rules and probe in _RULE_IS_FINAL:
            variant = None
        else:
            pair, variant = replace(pair, author="judge"), row
        about = {"original": row.id, "probe": probe.value, "author": pair.author}
        yield (
            pair if variant else replace(pair, skipped=Skip.NO_FIT),
            replace(variant or row, id=pair.variant, faithful=None, relevant=None, extra=about),
        )
