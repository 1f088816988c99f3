import re
from collections import Counter

import pytest

from samejudge.core.errors import InputError
from samejudge.core.verdicts import Kind, Verdict
from samejudge.data.cases import DEMO_CASES, bundled_cases

ROWS = bundled_cases().rows
HELD_OUT = [row for row in ROWS if row.extra["split"] == "held-out"]
TUNING = [row for row in ROWS if row.extra["split"] == "tuning"]

PUBLISHED = {
    "founder-exclusivity": Kind.EXCLUSIVITY,
    "date-mismatch": Kind.DATE,
    "four-seasons": None,
    "python-release": Kind.DATE,
    "einstein-right": None,
    "einstein-wrong": Kind.DATE,
    "super-bowl": None,
    "invented-statistic": Kind.UNSTATED_DETAIL,
    "ten-percent": Kind.NUMBER,
    "inverted-sign": Kind.NEGATION,
    "source-not-retrieved": Kind.UNSTATED_DETAIL,
    "true-but-absent": Kind.UNSTATED_DETAIL,
    "verbatim-copy": None,
    "confidently-wrong": Kind.UNSTATED_DETAIL,
}
KINDS_OF = {
    Verdict.SUPPORTED: {None},
    Verdict.MISLEADING: {Kind.EXCLUSIVITY, Kind.DROPPED_CONDITION, Kind.OVERSTATEMENT},
    Verdict.UNSUPPORTED: {Kind.UNSTATED_DETAIL},
    Verdict.CONTRADICTED: {Kind.DATE, Kind.NUMBER, Kind.ENTITY, Kind.NEGATION},
    "no claims": {None},
}


def count(rows, field):
    return Counter(row.extra[field] for row in rows)


def test_the_dataset_says_who_labelled_it():
    dataset = bundled_cases()
    assert (dataset.name, dataset.label_source) == ("bundled cases", "model-labelled")


def test_every_case_is_complete_and_distinct():
    fields = {"language", "split", "expected_verdict", "expected_kind", "published"}
    assert len({(row.question, row.answer) for row in ROWS}) == len(ROWS) == 63
    for row in ROWS:
        assert row.question and row.answer and row.contexts and all(row.contexts), row.id
        assert set(row.extra) == fields, row.id


def test_labels_and_kind_follow_from_the_verdict():
    for row in ROWS:
        verdict = row.extra["expected_verdict"]
        assert row.extra["expected_kind"] in KINDS_OF[verdict], row.id
        if verdict == "no claims":
            assert (row.faithful, row.relevant) == (None, None), row.id
        else:
            assert row.faithful is (verdict == Verdict.SUPPORTED), row.id
            assert isinstance(row.relevant, bool), row.id


def test_coverage():
    kinds, languages = count(ROWS, "expected_kind"), count(ROWS, "language")
    assert min(kinds[kind] for kind in Kind) >= 4
    assert min(languages[language] for language in ("en", "de", "zh")) >= 7
    assert count(ROWS, "expected_verdict")["no claims"] == 3
    assert sum(bool(row.faithful and row.relevant) for row in ROWS) >= 18
    assert sum(row.relevant is False for row in ROWS) >= 3
    assert sum(len(row.contexts) > 1 for row in ROWS) >= 10


def test_only_chinese_cases_are_in_chinese_script():
    for row in ROWS:
        for text in (row.question, row.answer, *row.contexts):
            assert bool(re.search("[\u4e00-\u9fff]", text)) == (row.extra["language"] == "zh")


def test_a_third_is_held_out():
    assert (len(TUNING), len(HELD_OUT)) == (42, 21)
    assert not {row.id for row in HELD_OUT} & {*PUBLISHED, *DEMO_CASES}


@pytest.mark.parametrize("rows", [TUNING, HELD_OUT], ids=["tuning", "held-out"])
def test_each_split_has_every_kind_verdict_and_language(rows):
    assert set(count(rows, "expected_kind")) == {*Kind, None}
    assert set(count(rows, "expected_verdict")) == set(KINDS_OF)
    assert set(count(rows, "language")) == {"en", "de", "zh"}


def test_published_cases_keep_their_fault_and_say_they_are_reconstructions():
    published = [row for row in ROWS if row.extra["published"]]
    assert {row.id: row.extra["expected_kind"] for row in published} == PUBLISHED
    assert all("reconstruction" in row.extra["published"] for row in published)


def test_demo_cases_are_short_and_show_every_verdict():
    rows = bundled_cases(DEMO_CASES).rows
    assert set(count(rows, "expected_verdict")) == set(Verdict)
    assert all(len(row.contexts) == 1 and len(row.contexts[0].split()) <= 30 for row in rows)


def test_named_cases_come_once_each_in_the_order_asked():
    rows = bundled_cases(["refusal", "date-mismatch", "one-slip", "refusal"]).rows
    assert [row.id for row in rows] == ["refusal", "date-mismatch", "one-slip"]
    assert bundled_cases([]).rows == []


def test_an_unknown_id_suggests_the_likely_slip():
    with pytest.raises(InputError, match="Did you mean 'one-slip'"):
        bundled_cases(["one-slp"])
