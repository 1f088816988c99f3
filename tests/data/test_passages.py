import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samejudge.data.passages import Doubt, read_passages

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
AWKWARD = st.lists(st.sampled_from([*"'\"\\[],|\n \tné渡😀", "...", "None"])).map("".join)
PASSAGES = st.lists(AWKWARD | st.text(), max_size=6)
SPELLINGS = {
    "list": list,
    "json": json.dumps,
    "readable json": lambda items: json.dumps(items, ensure_ascii=False, indent=2),
    "python": repr,
    "numpy": lambda items: str(np.array(items, dtype=object)),
    "numpy repr": lambda items: repr(np.array(items, dtype=object)),
    "objects": lambda items: repr([{"page_content": item, "rank": 1} for item in items]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@SEEDED
@given(items=PASSAGES)
def test_every_spelling_reads_back(spelling, items):
    assert read_passages(SPELLINGS[spelling](items)) == (tuple(items), None)


@SEEDED
@given(st.text().filter(str.strip), AWKWARD)
def test_prose_that_starts_with_a_bracket_stays_whole(text, inside):
    passage = f"[{inside}] {text} end"
    assert read_passages(passage)[0] == (passage,)


@SEEDED
@given(st.lists(st.text("ab |\n-", min_size=1), min_size=1).map("|".join).filter(str.strip))
def test_splitting_at_pipes_loses_no_text(cell):
    assert "|".join(read_passages(cell, pipes=True)[0]) == cell


@pytest.mark.parametrize("spelling", ["json", "python", "numpy", "objects"])
@SEEDED
@given(items=st.lists(AWKWARD, min_size=1, max_size=4), data=st.data())
def test_a_list_cut_off_anywhere_is_kept_whole_and_doubted(spelling, items, data):
    whole = SPELLINGS[spelling](items)
    cell = whole[: data.draw(st.integers(2, len(whole) - 1))]
    assert read_passages(cell) == ((cell,), Doubt.BROKEN_LIST)


@pytest.mark.parametrize(
    "text", ["[1]", "[1] Tides turn. See [2]", "[citation needed]", "[...]", "a|b", "None", "(a)"]
)
def test_plain_text_is_one_passage(text):
    assert read_passages(text) == ((text,), None)


@pytest.mark.parametrize(
    ("cell", "passages"),
    [
        ("['Gate 4.' 'Shuts at dusk.']", ("Gate 4.", "Shuts at dusk.")),
        ("[np.str_('a'), np.str_('b')]", ("a", "b")),
        ("('a', 'b')", ("a", "b")),
        ("['a', None]", ("a",)),
        ([{"fare": 3}], ('{"fare": 3}',)),
        ("  ", ()),
    ],
)
def test_rarer_spellings(cell, passages):
    assert read_passages(cell) == (passages, None)


def test_deepeval_pipes_and_sources():
    cell = "deepeval_source=map.pdf,deepeval_context=Gate 4.|Shuts at dusk."
    assert read_passages(cell, pipes=True) == (("Gate 4.", "Shuts at dusk."), None)


def test_a_table_among_pipes_is_kept_whole_and_doubted():
    cell = "| Fare | 3 euros ||Cash only."
    assert read_passages(cell, pipes=True) == ((cell,), Doubt.PIPES)


def test_a_list_with_a_word_processors_quotes_is_doubted():
    cell = "[“Gate 4.”, “Shuts at six.”]"
    assert read_passages(cell) == ((cell,), Doubt.BROKEN_LIST)


def test_a_list_that_numpy_shortened_is_refused():
    with pytest.raises(ValueError, match="in place of some passages"):
        read_passages(str(np.array(["a"] * 2000, dtype=object)))
