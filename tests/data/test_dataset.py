import csv
import json
import subprocess
import sys
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.data.columns import parse_columns
from samejudge.data.dataset import read_dataset
from samejudge.data.words import parse_label_words
from samejudge.store.folder import RunFolder

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=40)
RECORDS = [
    {"id": "007", "question": "Où, then?", "answer": "NA", "contexts": ["It's\nhere.", '"B"; c']},
    {"id": "008", "question": "几点？", "answer": " None", "contexts": []},
]
ROWS = [Row(**record | {"contexts": tuple(record["contexts"])}) for record in RECORDS]
ONE = {"answer": "Yes.", "contexts": ["A passage."]}
WRITERS = {
    "index.csv": lambda frame, path: frame.to_csv(path),
    "excel.csv": lambda frame, path: frame.to_csv(
        path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "tabs.TSV": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "records.json": lambda frame, path: frame.to_json(path, orient="records"),
    "columns.json": lambda frame, path: frame.to_json(path),
    "split.json": lambda frame, path: frame.to_json(path, orient="split"),
    "table.json": lambda frame, path: frame.to_json(path, orient="table", index=False),
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "array.jsonl": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "data.parquet": lambda frame, path: frame.to_parquet(path),
    "data.xlsx": lambda frame, path: frame.to_excel(path),
}


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_rows(name, tmp_path):
    WRITERS[name](pd.DataFrame(RECORDS), tmp_path / name)
    dataset = read_dataset(tmp_path / name)
    assert (dataset.name, list(dataset.rows), dataset.notes) == (name, ROWS, ())


def test_data_in_memory():
    frame = pd.DataFrame(RECORDS)
    arrays = frame.assign(contexts=frame["contexts"].map(np.array)).set_index("id")
    for data in (RECORDS, iter(RECORDS), frame, arrays, frame.to_dict("list")):
        assert list(read_dataset(data).rows) == ROWS


@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "response", "retrieved_contexts"),
        ("input", "actual_output", "retrieval_context"),
        ("input", "actualOutput", "retrievalContext"),
        ("query", "response", "context"),
        (" Question ", "ANSWER", "Retrieved Contexts"),
    ],
)
def test_the_tools_column_names(names):
    (row,) = read_dataset([dict(zip(names, ("Q", "A", "P"), strict=True))]).rows
    assert row == Row(id="1", question="Q", answer="A", contexts=("P",))


def test_titles_blank_rows_and_spaced_cells(file):
    text = 'Answers, March\n\nquestion, answer, contexts\n,,\nQ, "A, B", P\n\n'
    assert list(read_dataset(file("a.csv", text)).rows) == [
        Row(id="1", question="Q", answer="A, B", contexts=("P",))
    ]


def test_an_unnamed_last_column_and_a_repeated_header_are_passed_over(file):
    text = "answer,contexts,\nA,P,check this\nanswer,contexts,\nB,P,\nC, then D,P,\n"
    first, second, third = read_dataset(file("a.csv", text)).rows
    assert (first.answer, first.contexts, first.defect, second.answer) == ("A", ("P",), None, "B")
    assert third.defect == "it has 4 cells under 3 column names"


def test_a_row_of_totals_is_named(file):
    dataset = read_dataset(file("a.csv", "id,answer,contexts,cost\n1,A,P,2\nTotal,,,2\n"))
    assert dataset.notes == (
        "a.csv, 1 row (Total): the answer is blank, so there is nothing to score.",
    )


def test_the_sheet_with_the_data_is_found(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Rows")
    for cells in (["March"], ["id", "answer", "contexts", "time"], [7, 35, "P", date(2026, 3, 1)]):
        sheet.append(cells)
    book.save(tmp_path / "a.xlsx")
    dataset = read_dataset(tmp_path / "a.xlsx")
    (row,) = dataset.rows
    assert (row.id, row.answer, row.time) == ("7", "35", "2026-03-01T00:00:00")
    assert "Only Rows was read" in dataset.notes[0]


def test_nested_keys(file):
    record = {"inputs": {"q": "Q", "docs": [{"text": "P"}]}, "outputs": [{"reply": "A"}]}
    columns = parse_columns(["question=inputs.q,answer=outputs.0.reply", "contexts=inputs.docs"])
    as_text = {name: json.dumps(value) for name, value in record.items()}
    for row in read_dataset([record, as_text], columns=columns).rows:
        assert (row.question, row.answer, row.contexts) == ("Q", "A", ("P",))
    with pytest.raises(InputError, match=r"no row has the key 'inputs\.query'"):
        read_dataset([record], columns=columns | {"question": "inputs.query"})


def test_pipes_split_only_in_deepevals_files():
    cells = ["One.|Two.", "| Fare | 3 |"]
    dataset = read_dataset([{"actual_output": "A", "retrieval_context": cell} for cell in cells])
    assert [len(row.contexts) for row in dataset.rows] == [2, 1]
    assert "1 row (2)" in dataset.notes[0]
    assert read_dataset([{"answer": "A", "contexts": cells[0]}]).rows[0].contexts == (cells[0],)


@pytest.mark.parametrize("ideal", ["context", "reference_contexts"])
def test_ideal_passages_are_used_only_on_request(ideal):
    records = [{"input": "Q", "actual_output": "A", ideal: ["P"]}]
    with pytest.raises(InputError, match=f"ideal passages.*--column contexts={ideal}"):
        read_dataset(records)
    assert read_dataset(records, columns={"contexts": ideal}).rows[0].contexts == ("P",)


def test_llamaindex_files_join_by_position(file):
    example = {"query": "Q", "reference_contexts": ["Ideal."], "reference_answer": "R"}
    prediction = {"response": "A", "contexts": ["Found."]}
    dataset = file("dataset.json", json.dumps({"examples": [example]}))
    one, two = (file(f"{n}.json", json.dumps({"predictions": [prediction] * n})) for n in (1, 2))
    (row,) = read_dataset([dataset, one]).rows
    assert (row.question, row.answer, row.contexts) == ("Q", "A", ("Found.",))
    with pytest.raises(InputError, match="equally long"):
        read_dataset([dataset, two])
    with pytest.raises(InputError, match="predictions file"):
        read_dataset(dataset)


@pytest.mark.parametrize(
    ("given_ids", "systems", "ids"),
    [
        ([7.0, None, "x"], [None] * 3, ["7", "2", "x"]),
        ([None, 1], [None] * 2, ["row-1", "1"]),
        ([1, 2, 1], ["a", "a", "b"], ["a/1", "a/2", "b/1"]),
        ([1, 2], ["a", "b"], ["1", "2"]),
    ],
)
def test_ids(given_ids, systems, ids):
    records = [ONE | {"id": i, "system": s} for i, s in zip(given_ids, systems, strict=True)]
    assert [row.id for row in read_dataset(records).rows] == ids


def test_duplicate_ids_are_refused_unless_rows_are_numbered():
    records = [ONE | {"id": "x", "system": "a"}] * 2
    with pytest.raises(InputError, match="rows 1 and 2: both have the id a/x"):
        read_dataset(records)
    assert [row.id for row in read_dataset(records, columns={"id": ""}).rows] == ["1", "2"]


def test_a_missing_label_as_r_and_pandas_spell_it():
    rows = read_dataset([ONE | {"faithful": word} for word in ("NA", "nan", "<NA>", "no")]).rows
    assert [row.faithful for row in rows] == [None, None, None, False]
    (row,) = read_dataset([ONE | {"faithful": "N/A"}], label_words={"n/a": True}).rows
    assert row.faithful is True
    with pytest.raises(InputError, match="'none' is not a known label"):
        read_dataset([ONE | {"faithful": "None"}])


def test_labels():
    words = [True, "FALSE", 1.0, "0.0", " Yes", "hallucinated", "", None, "Good"]
    records = [ONE | {"faithful": word} for word in words]
    rows = read_dataset(records, label_words=parse_label_words("good=true")).rows
    assert [row.faithful for row in rows] == [True, False] * 3 + [None, None, True]
    with pytest.raises(InputError, match=r"row 9, faithful: 'good'.*--label-words"):
        read_dataset(records)


@pytest.mark.parametrize(
    ("value", "time"),
    [
        ("2026-03-01 09:30:00Z", "2026-03-01T09:30:00+00:00"),
        (1772357400, "2026-03-01T09:30:00+00:00"),
        (1772357400000, "2026-03-01T09:30:00+00:00"),
        (pd.Timestamp("2026-03-01 09:30"), "2026-03-01T09:30:00"),
        (np.datetime64("2026-03-01T09:30"), "2026-03-01T09:30:00"),
        ("1 March 2026 09:30", "2026-03-01T09:30:00"),
        (pd.NaT, None),
    ],
)
def test_times(value, time):
    assert read_dataset([ONE | {"time": value}]).rows[0].time == time


def test_an_ambiguous_time_is_never_guessed():
    records = [ONE | {"time": "01/02/2026"}]
    dataset = read_dataset(records)
    assert dataset.rows[0].time is None
    assert "not an unambiguous time" in dataset.notes[0]
    with pytest.raises(InputError, match="row 1"):
        read_dataset(records, columns={"time": "time"})


def test_claims():
    cells = ["['One.', 'Two.']", "", []]
    rows = read_dataset([ONE | {"claims": cell} for cell in cells]).rows
    assert [row.claims for row in rows] == [("One.", "Two."), None, ()]
    with pytest.raises(InputError, match="claims starts like a list"):
        read_dataset([ONE | {"claims": "['One.', 'Tw"}])


def test_a_key_that_only_the_last_line_has_is_a_column(file):
    lines = [json.dumps(record) for record in (ONE, ONE | {"query": "Q", "topic": "fares"})]
    _, last = read_dataset(file("a.jsonl", "\n".join(lines))).rows
    assert (last.question, last.extra) == ("Q", {"topic": "fares"})


def test_a_bad_row_fails_alone(file):
    good = json.dumps(ONE)
    bad = ['{"answer": "cut', "[1]", '{"answer": "A"}', '{"answer": {"a": 1}, "contexts": []}']
    huge = json.dumps(ONE | {"contexts": ["x" * 4_000_001]})
    dataset = read_dataset(file("a.jsonl", "\n".join([good, *bad, huge, good])))
    assert [bool(row.defect) for row in dataset.rows] == [False, *[True] * 5, False]
    assert "1 row (2): line 2 is not a whole JSON object" in dataset.notes[0]
    rows = read_dataset(file("a.csv", "answer,contexts\nA,P\nA, then B,P\n")).rows
    assert [row.defect for row in rows] == [None, "it has 3 cells under 2 column names"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", "answer,contexts\n", "has no rows"),
        ("a.csv", "answer,contexts\né,P\n".encode("cp1252"), "not UTF-8"),
        ("a.csv", "answer,contexts\nA,P\n".encode("utf-16"), "not UTF-8"),
        ("a.csv", 'answer,contexts\nA,P\n"A,P\nA,P\n', "line 3"),
        ("a.csv", "answer,answer,contexts\nA,B,P\n", "two columns named answer"),
        ("a.csv", "answer,response,contexts\nA,B,P\n", "--column answer=NAME"),
        ("a.csv", "reply,docs\nfaithful,P\n", "columns are: reply, docs"),
        ("a.csv", "answer,contexts\n,P\n", "no answers"),
        ("a.json", '[{"answer": "A",]', "not valid JSON"),
        ("a.json", "[" * 1_000_000, "cannot be read"),
        ("a.json", "3", "single value"),
        ("a.json", '{"testRunLink": "x"}', "only a link"),
        ("a.jsonl", "words\n", "no readable row"),
        ("a.parquet", "words", "cannot be read"),
        ("a.xlsx", "words", "cannot be read"),
        ("a.docx", "words", "none of the endings"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_file_is_refused_with_its_name_and_cause(file, name, content, cause):
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read_dataset(file(name, content))


def test_a_file_past_the_size_limit_is_refused(file):
    path = file("a.csv", "")
    with path.open("wb") as sparse:
        sparse.truncate(5 * 10**9)
    with pytest.raises(InputError, match=r"5\.0 GB"):
        read_dataset(path)


@pytest.mark.parametrize("name", WRITERS)
def test_rows_are_counted_against_the_limit(name, tmp_path, monkeypatch):
    WRITERS[name](pd.DataFrame(RECORDS), path := tmp_path / name)
    for module in ("limits", "grids"):
        monkeypatch.setattr(f"samejudge.data.{module}.MAX_ROWS", 2)
    assert list(read_dataset(path).rows) == ROWS
    WRITERS[name](pd.DataFrame([ONE] * 3), path)
    with pytest.raises(InputError, match="more than 2 rows"):
        read_dataset(path)


@pytest.mark.parametrize(
    ("name", "first", "line"),
    [
        ("a.csv", "answer,contexts,faithful\n", "A,P,maybe\n"),
        ("a.jsonl", "", "words\n"),
    ],
)
def test_too_many_rows_are_refused_before_any_is_read(file, name, first, line):
    with pytest.raises(InputError, match="more than 1,000,000 rows"):
        read_dataset(file(name, first + line * 1_000_001))


@pytest.mark.parametrize("option", ["answer", "anwser=x", {"anwser": "x"}, ["id=a", "id=b"]])
def test_bad_column_options(option):
    with pytest.raises(InputError):
        parse_columns(option)


def test_label_words_as_a_mapping():
    assert parse_label_words({" Good, mostly": True, 1.0: False}) == {
        "good, mostly": True,
        "1": False,
    }
    with pytest.raises(InputError, match="good=maybe"):
        parse_label_words({"good": "maybe"})


def test_samples_are_seeded_ordered_and_nested():
    def sample(limit, seed):
        return [int(row.id) for row in read_dataset([ONE] * 50, limit=limit, seed=seed).rows]

    assert sample(5, 0) == sorted(sample(5, 0)) != sample(5, 1)
    assert set(sample(5, 0)) < set(sample(9, 0))
    assert sample(99, 0) == list(range(1, 51))


def test_a_sample_keeps_each_row_with_its_final_id_and_notes():
    records = [
        {"id": n, "system": system, "answer": f"{system}/{n}", "contexts": "['cut"}
        for system in "ab"
        for n in range(5)
    ]
    dataset = read_dataset(records, limit=2)
    first, second = dataset.rows
    assert (first.id, second.id) == (first.answer, second.answer)
    assert f"2 rows ({first.id}, {second.id})" in dataset.notes[1]


TEXT = st.text(st.characters(exclude_categories=()) | st.sampled_from('\ud800\0\r\n",;'))
ODD = st.sampled_from([np.int8(3), np.float32("nan"), np.arange(2), pd.NA, Decimal("1.5"), b"\xff"])
VALUES = st.recursive(
    TEXT | ODD | st.floats() | st.integers() | st.datetimes() | st.timedeltas(),
    lambda inner: st.lists(inner) | st.dictionaries(TEXT | st.integers(), inner),
    max_leaves=5,
)


@SEEDED
@given(name=TEXT, text=TEXT, value=VALUES)
def test_any_row_survives_the_run_folder(tmp_path_factory, name, text, value):
    record = {"id": name, "answer": f"A{text}", "contexts": [text], "other": value}
    rows = read_dataset([record]).rows
    folder = RunFolder(tmp_path_factory.mktemp("run"))
    folder.write_rows(rows)
    assert list(folder.rows()) == list(rows)


@SEEDED
@given(st.lists(st.tuples(st.text().filter(str.strip), st.lists(st.text())), min_size=1), st.data())
def test_any_text_survives_a_delimited_file(tmp_path_factory, pairs, data):
    path = tmp_path_factory.mktemp("data") / "a.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=data.draw(st.sampled_from(",;\t")))
        writer.writerows([("answer", "contexts"), *pairs])
    assert [(row.answer, list(row.contexts)) for row in read_dataset(path).rows] == pairs


def test_text_files_are_read_without_pandas(file):
    paths = [file("a.csv", "answer,contexts\nA,P\n"), file("a.json", json.dumps([ONE]))]
    paths.append(file("a.jsonl", json.dumps(ONE)))
    code = (
        "import sys; from samejudge.data.dataset import read_dataset; "
        "[read_dataset(path) for path in sys.argv[1:]]; "
        "print({'pandas', 'numpy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, *paths]).strip() == b"set()"
