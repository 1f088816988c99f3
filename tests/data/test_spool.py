import gc
import io
import sys
import tempfile
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from errno import ENOSPC
from pathlib import Path

import pandas as pd
import pytest

from samejudge.core.errors import InputError, Unfinished
from samejudge.core.rows import Row
from samejudge.data import spool
from samejudge.data.dataset import read_dataset
from samejudge.data.spool import RowSpool

pytestmark = pytest.mark.filterwarnings(
    "error::ResourceWarning", "error::pytest.PytestUnraisableExceptionWarning"
)
ROWS = [
    Row(id=str(n), question=None, answer="é" * n, contexts=("P",), extra={"n": [n]})
    for n in range(200)
]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "IN_MEMORY_BYTES", 1000)
    monkeypatch.setenv("SAMEJUDGE_CACHE", str(folder := tmp_path / "new" / "cache"))
    return folder


@pytest.fixture
def opened(monkeypatch):
    """The files that spools open, by folder."""
    files, real = [], tempfile.TemporaryFile

    def record(**options):
        files.append((Path(options["dir"]), file := real(**options)))
        return file

    monkeypatch.setattr(tempfile, "TemporaryFile", record)
    return files


def test_a_few_rows_touch_no_disk(cache):
    assert list(RowSpool(ROWS[:2])) == ROWS[:2]
    assert not cache.exists()


def test_many_rows_lie_in_an_unnamed_file_until_they_are_dropped(cache, opened):
    rows = RowSpool(iter(ROWS))
    assert (len(rows), list(rows), rows[-1], rows[5:1:-2]) == (200, ROWS, ROWS[-1], ROWS[5:1:-2])
    ((folder, file),) = opened
    assert (folder, list(cache.iterdir()), file.closed) == (cache, [], False)
    del rows
    assert file.closed


def test_a_refused_dataset_leaves_no_file_open(opened):
    with pytest.raises(InputError, match="both have the id"):
        read_dataset([{"id": "x", "answer": "A" * 1000, "contexts": []}] * 2)
    gc.collect()
    assert [file.closed for _, file in opened] == [True]


def test_threads_read_at_once():
    rows, interval = RowSpool(ROWS), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(list, [rows] * 20)) == [ROWS] * 20
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize("buffer", [100, 10**6], ids=["at once", "when flushed"])
def test_a_full_disk_is_named(cache, monkeypatch, buffer):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(ENOSPC, "No space left on device")

    file = io.BufferedRandom(Full(), buffer)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: file)
    with pytest.raises(Unfinished, match=r"No space left on device.*SAMEJUDGE_CACHE") as raised:
        RowSpool(ROWS)
    assert str(cache) in str(raised.value)
    assert file.closed


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_memory_does_not_grow_with_the_text(name, tmp_path):
    frame = pd.DataFrame({"answer": "A", "contexts": [[f"{n:5}" * 5000] * 2 for n in range(600)]})
    path = tmp_path / name
    if name == "a.csv":
        frame.to_csv(path)
    else:
        frame.to_json(path, orient="records", lines=True)
    tracemalloc.start()
    try:
        rows = read_dataset(path).rows
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert [list(row.contexts) for row in rows] == list(frame["contexts"])
    assert peak < path.stat().st_size / 2


def test_a_run_scores_rows_from_the_file(scored, opened):
    records = [{"answer": f"Gate {n} is open.", "contexts": ["Gates. " * 100]} for n in range(3)]
    run = scored(records, tools="llamaindex", metrics="faithfulness", native_only=True)
    assert len(opened) == 1
    assert [row.answer for row in run.folder.rows()] == [record["answer"] for record in records]
    assert list(run.scores["status"]) == ["ok"] * 3
