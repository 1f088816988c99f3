"""Options on a dataset that is read already."""

import pytest
from ferry import distinct

from samejudge import InputError
from samejudge.api.planning import plan
from samejudge.data.cases import bundled_cases
from samejudge.data.dataset import read_dataset


@pytest.mark.parametrize(("limit", "rows"), [(5, 5), (20, 20), (99, 20)])
def test_a_limit_draws_the_same_sample_as_from_raw_rows(limit, rows):
    raw = plan(distinct(20), limit=limit, seed=3).dataset
    read = plan(read_dataset(distinct(20)), limit=limit, seed=3).dataset
    assert len(read.rows) == rows
    assert (list(read.rows), read.notes) == (list(raw.rows), raw.notes)


def test_a_sample_keeps_the_source_of_its_labels():
    sample = plan(bundled_cases(), limit=5).dataset
    assert (len(sample.rows), sample.label_source) == (5, "model-labelled")


@pytest.mark.parametrize("option", [{"column": "answer=reply"}, {"label_words": "good=true"}])
def test_options_for_reading_are_refused_instead_of_ignored(option):
    with pytest.raises(InputError, match="read already"):
        plan(bundled_cases(), **option)
