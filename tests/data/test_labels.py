from dataclasses import replace

import pytest

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.data.labels import join_labels


def row(name, answer, **fields):
    return Row(id=name, question="Q", answer=answer, contexts=(), **fields)


ROWS = [row("1", "One."), row("2", "Two\nlines."), row("3", "Same."), row("4", "Same.")]


def labels_of(dataset):
    return [each.faithful for each in dataset.rows]


def test_join_on_id(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("Key;Verdict\n4;good\n1.0;hallucinated\n2;\n9;yes\n")
    columns = {"id": "key", "faithful": "verdict", "contexts": "only in the dataset"}
    dataset = join_labels(ROWS, path, columns=columns, label_words={"good": True})
    assert labels_of(dataset) == [False, None, None, True]
    assert "1 row (9) not joined" in dataset.notes[0]


def test_row_numbers_of_a_file_without_ids_are_not_ids():
    answers = ["Two\r\nlines. ", "Same.", "Other."]
    dataset = join_labels(ROWS, [{"question": "Q", "answer": a, "faithful": 1} for a in answers])
    assert labels_of(dataset) == [None, True, None, None]
    unmatched, ambiguous = dataset.notes
    assert "1 row (3)" in unmatched
    assert "1 row (2)" in ambiguous and "ambiguous" in ambiguous


def test_an_id_does_not_join_different_answers():
    labels = [{"id": 1, "answer": "One.", "faithful": 1}, {"id": 2, "answer": "X", "faithful": 1}]
    dataset = join_labels(ROWS, labels)
    assert labels_of(dataset) == [True, None, None, None]
    assert "another question, answer or system" in dataset.notes[0]


def test_ids_within_systems():
    rows = [row("a/1", "A", system="a"), row("b/1", "B", system="b")]
    assert labels_of(join_labels(rows, [{"id": 1, "system": "b", "faithful": 0}])) == [None, False]


def test_passages_tell_equal_answers_apart():
    rows = [replace(row(name, "Same."), contexts=(name,)) for name in "ab"]
    labels = [{"question": "Q", "answer": "Same.", "contexts": ["b"], "faithful": 0}]
    assert labels_of(join_labels(rows, labels)) == [None, False]


def test_a_label_replaces_the_rows_own_and_a_blank_does_not():
    rows = [row("1", "A", faithful=True, relevant=True)]
    dataset = join_labels(rows, [{"id": "1", "faithful": "no", "relevant": None}])
    assert (dataset.rows[0].faithful, dataset.rows[0].relevant) == (False, True)
    assert "reversed" in dataset.notes[0]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([{"id": "1", "verdict": "yes"}], "no column of labels"),
        ([{"faithful": "yes"}], "No row of records matches"),
        ([{"id": "1", "faithful": "maybe"}], "not a known label"),
        ([{"id": "1", "faithful": "yes"}] * 2, "both have the id 1"),
    ],
)
def test_bad_labels(labels, cause):
    with pytest.raises(InputError, match=cause):
        join_labels(ROWS, labels)
