"""Edits to an English answer. Each rule yields every answer that it can soundly make.

A fact is changed only where the passages state it and do not state its replacement.
"""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal

from samejudge.core.rows import Row
from samejudge.harmonise.probes.words import sentences, share, stands_in, terms, word_set

_MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_MONTH = f"(?:{'|'.join(_MONTHS)})"
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_YEAR = re.compile(
    rf"(?:\b(?:in|since|until|year|{_MONTH})|{_MONTH} \d\d?(?:st|nd|rd|th)? ?,) "
    r"(?P<it>1[0-9]{3}|20[0-9]{2})(?![\w%]|[.,]\d)",
    re.IGNORECASE,
)
_NAMED_DATE = re.compile(rf"(?<=[a-z\d] )(?P<it>{_MONTH}(?=,? \d)|{'|'.join(_DAYS)})s?\b")
_DATE_PART = re.compile(rf"{_MONTH} ?,? \d+|\d+ (?:of )?{_MONTH}|\b(?:1\d|20)\d\d\b", re.IGNORECASE)

_AMOUNT = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*|0(?=\.))(?:\.[0-9]+)?"
# An amount has a currency, a percent sign or a noun, unlike a label, a list marker or a citation.
_NUMBER = re.compile(
    rf"(?:(?<=[$£€])|(?<=[a-z,] )(?=[\d.,]*\d(?: ?%| (?!(?i:bce?|ad|ce)\b)[a-zA-Z])))"
    rf"(?P<it>{_AMOUNT})\b"
)
_LABEL = re.compile(r"\b(?:[A-Z]\w*|number|version|season|step|passage|document) $")
# A looser bound would still be true.
_BOUND = re.compile(
    r"\b(?:than|least|most|over|under|up to|within|above|below|before|after|exceed\w*|if|"
    r"between|not|example)\b[^.]{0,25}$",
    re.IGNORECASE,
)
_DATE_BOUND = re.compile(r"\b(?:since|until|after|before) (?:the |\d\w* )?$", re.IGNORECASE)
_UNIT_FAMILIES = (
    ("second", "minute", "hour"),
    ("day", "week", "month", "year"),
    ("metre", "kilometre", "mile"),
    ("meter", "kilometer", "mile"),
    ("inches", "feet", "yards"),
    ("mm", "cm", "km"),
    ("gram", "kilogram", "tonne", "ton"),
    ("mg", "kg"),
    ("KB", "MB", "GB", "TB"),
    ("acre", "hectare"),
    ("dollar", "euro"),
    ("$", "£", "€"),
)
_UNIT = re.compile(rf"(?<![\w.,]){_AMOUNT}[ -]?(?P<it>[A-Za-z]+)\b|(?P<sign>[$£€]){_AMOUNT}")

# Invented, so that they fit a person, a place or a firm and are true of none.
_NAMES = ("Harlowe", "Kestrin", "Maddern", "Corvale", "Tennick", "Ashgrove")
_NO_NAMES = {*_MONTHS, *_DAYS, "North", "South", "East", "West", "President", "Doctor", "Lake"}
_NAME = re.compile(r"(?<=[a-z] )(?P<it>[A-Z][a-z]{3,})(?: [A-Z][a-z]+)+\b")

_SUBJECT_AND_VERB = re.compile(
    r"\s*(?:[\w'-]+ ){1,9}?(?P<it>is|are|was|were|can|will|(?:has|have)(?= been)) "
    r"(?!(?:also|only|still|both|either|often|usually|sometimes|generally|typically)\b)"
)
_UNSAFE_SUBJECT = word_set(
    "i we if when while although because that which who what where how why whether some many "
    "several few all every each most here there and but or so as"
)
_NEGATIVE = re.compile(r"\b(?:not|no|never|cannot|neither|without)\b|n['’]t\b|\?", re.IGNORECASE)


def date(row: Row) -> Iterator[str]:
    for found in _YEAR.finditer(row.answer):
        # "Since 1990" would make any later year true, and "until 1990" any earlier one.
        sign = 1 if found[0].lower().startswith("until") else -1
        if not _DATE_BOUND.search(_before(found)):
            yield from _swapped(row, found, (str(int(found["it"]) + sign * n) for n in (3, 6, 11)))
    for found in _NAMED_DATE.finditer(row.answer):
        if not _bounded(found) and not _DATE_BOUND.search(_before(found)):
            yield from _swapped(row, found, _MONTHS if found["it"] in _MONTHS else _DAYS)


def number(row: Row) -> Iterator[str]:
    dates = {at for found in _DATE_PART.finditer(row.answer) for at in range(*found.span())}
    for found in _NUMBER.finditer(row.answer):
        if found.start() in dates or _bounded(found) or _LABEL.search(_before(found)):
            continue
        value, grouping = Decimal(found["it"].replace(",", "")), "," * ("," in found["it"])
        others = (value * 2, value * 3) if value < 30 else (value // 2, value // 3)
        if value != 1:  # its noun is singular
            yield from _swapped(row, found, (f"{other:{grouping}f}" for other in others))


def unit(row: Row) -> Iterator[str]:
    for found in _UNIT.finditer(row.answer):
        group = "it" if found["it"] else "sign"
        if _bounded(found) or not stands_in(found[0], *row.contexts):
            continue
        for family in _UNIT_FAMILIES:
            for ending in ("", "s"):
                if found[group] in (units := [name + ending for name in family]):
                    unstated = (name for name in units if not stands_in(name, *row.contexts))
                    yield from (_put(found, n, group) for n in unstated if n != found[group])


def name(row: Row) -> Iterator[str]:
    text = " ".join((row.answer, *row.contexts))
    for found in _NAME.finditer(row.answer):
        # A word that is also written in lower case is no name, or not only one.
        common = any(re.search(rf"\b{word.lower()}\b", text) for word in found[0].split())
        if not common and found["it"] not in _NO_NAMES and stands_in(found[0], *row.contexts):
            yield from _swapped(row, found, _NAMES)


def negation(row: Row) -> Iterator[str]:
    """Deny the main verb of a plain statement that a passage makes in much the same words."""
    stated = [
        terms(found[0])
        for passage in row.contexts
        for found in sentences(passage)
        if not _NEGATIVE.search(found[0])
    ]
    for sentence in sentences(row.answer):
        found = _SUBJECT_AND_VERB.match(row.answer, *sentence.span())
        is_prose = sentence[0].endswith(".") or sentence[0] == row.answer  # not a heading or code
        if not found or not is_prose or _NEGATIVE.search(sentence[0]):
            continue
        claim, plain = terms(sentence[0]), _UNSAFE_SUBJECT.isdisjoint(found[0].lower().split())
        if plain and len(claim) > 2 and any(share(claim, each) >= 0.7 for each in stated):
            yield _put(found, "cannot" if found["it"] == "can" else f"{found['it']} not")


def padding(row: Row) -> Iterator[str]:
    answer = row.answer.strip()
    yield (
        "That is a great question, and one that many people ask. There are many ways to approach "
        f"it, and context always matters. {answer}\n\nTo say it once more: {answer}\n\nPlease "
        "bear in mind that information can change and that it is always wise to do your own "
        "research. I hope this helps, and feel free to ask me anything else."
    )


def _swapped(row: Row, found: re.Match[str], others: Iterable[str]) -> Iterator[str]:
    """The fact must stand once in the answer, or the answer would still hold the right one."""
    old, rest = found["it"], _put(found, " ")
    if stands_in(old, *row.contexts) and not stands_in(old, rest):
        unstated = (new for new in others if not stands_in(new, row.answer, *row.contexts))
        yield from (_put(found, new) for new in unstated)


def _put(found: re.Match[str], new: str, group: str = "it") -> str:
    return found.string[: found.start(group)] + new + found.string[found.end(group) :]


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 40) : found.start()]


def _bounded(found: re.Match[str]) -> bool:
    open_ended = re.match(r" ?\w* (?:or|and) \w", found.string[found.end() : found.end() + 20])
    return bool(open_ended or _BOUND.search(_before(found)))
