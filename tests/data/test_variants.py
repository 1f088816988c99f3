"""Each kind of table, saved in any mix of the ways that people and spreadsheets save it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samejudge.core.rows import Row
from samejudge.core.verdicts import Predicate
from samejudge.data.dataset import read_dataset
from samejudge.data.labels import join_labels
from samejudge.data.scores.files import read_score_files

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)
ROWS = [
    Row(id="007", question="Où; then?", answer="NA", contexts=("One, two.", "It's\nhere.")),
    Row(id="7", question="Why?", answer="None", contexts=()),
]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("variants") / "table.csv"

    def write(draw, header, *rows):
        def pick(*choices):
            return draw(st.sampled_from(choices))

        case, margin, mark = pick(str, str.upper, str.title), pick("", " "), pick(".", ",")
        names = [margin + case(name).replace("_", pick("_", " ")) + margin for name in header]
        lines = [*pick([], [["Results"]], [["Run", "March"], []]), names]
        for row in rows:
            lines.append([str(c).replace(".", mark) if isinstance(c, float) else c for c in row])
            lines += pick([], [[]], [[""] * len(header)])
        text = io.StringIO()
        quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
        dialect = {"delimiter": pick(*",;\t"), "lineterminator": pick("\n", "\r\n")}
        csv.writer(text, quoting=quoting, **dialect).writerows(lines)
        path.write_bytes(text.getvalue().encode(pick("utf-8", "utf-8-sig")))
        return path

    return write


def scores(path):
    options = {"scores": (), "columns": {}, "label_words": {}, "predicate": Predicate.ENTAILED}
    (source,) = read_score_files([path], **options)
    rows = enumerate(source.side.rows)
    return [(r.id, r.answer, c.tool, c.score) for at, r in rows for c in source.results(at)[0]]


@SEEDED
@given(data=st.data())
def test_a_dataset(save, data):
    rows = [(row.id, row.question, row.answer, list(row.contexts)) for row in ROWS]
    path = save(data.draw, ["id", "user_input", "response", "retrieved_contexts"], *rows)
    dataset = read_dataset(path)
    assert (list(dataset.rows), dataset.notes) == (ROWS, ())


@SEEDED
@given(data=st.data())
def test_labels(save, data):
    joined = join_labels(ROWS, save(data.draw, ["id", "faithful"], ["7", 1.0], ["007", "No"]))
    assert ([row.faithful for row in joined.rows], joined.notes) == ([False, True], ())


@SEEDED
@given(data=st.data(), score=st.floats(0, 1))
def test_a_wide_table(save, data, score):
    header = ["id", "answer", "ragas_faithfulness"]
    path = save(data.draw, header, ["007", "NA", score], ["7", "None", "NA"])
    assert scores(path) == [("007", "NA", "ragas", round(score, 12)), ("7", "None", "ragas", None)]


@SEEDED
@given(data=st.data())
def test_llamaindex_results(save, data):
    header = ["response", "passing", "score", "invalid_result"]
    path = save(data.draw, header, ["NA", True, 1.0, False], ["None", False, 0.0, True])
    assert scores(path) == [("1", "NA", "llamaindex", 1), ("2", "None", "llamaindex", None)]
