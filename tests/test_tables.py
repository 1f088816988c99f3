import pytest
from synthetic import synthetic_run

from samejudge.analysis.tables import RunTables
from samejudge.core.errors import InputError
from samejudge.core.rows import Row
from samejudge.core.scores import Cell, Metric, View


def test_wide_keeps_the_order_of_rows_and_tools(tmp_path):
    tables = RunTables(synthetic_run(tmp_path, 12, repeats=2))
    wide = tables.wide(Metric.FAITHFULNESS, View.ALIGNED, 1)
    assert list(wide.index) == [f"row-{n}" for n in range(1, 13)]
    assert list(wide) == ["ragas", "deepeval", "llamaindex", "reference"]
    cells = tables.scores.query("view == 'aligned' and repeat == 1").dropna(subset="score")
    assert [wide.loc[c.id, c.tool] for c in cells.itertuples()] == list(cells.score)


@pytest.mark.parametrize("ids", [["007", "7", "1e3"], ["true", "False"], ["=1", "NA", "a\nb"], []])
def test_ids_stay_text(tmp_path, ids):
    folder = synthetic_run(tmp_path, 1)
    key = ("ragas", "faithfulness", "native", 0, None)
    folder.write_results(
        (
            Row(id=name, question=None, answer="", contexts=()),
            [Cell(name, *key, at / 4, None, None, "ok", "")],
            [],
        )
        for at, name in enumerate(ids)
    )
    assert list(folder.scores()["id"]) == ids
    assert list(folder.scores()["predicate"]) == [""] * len(ids)
    wide = RunTables(folder).wide(Metric.FAITHFULNESS, View.NATIVE)
    assert list(wide.sum(axis="columns").items()) == [(name, n / 4) for n, name in enumerate(ids)]


def test_a_view_that_was_not_run_has_rows_and_no_tools(tmp_path):
    tables = RunTables(synthetic_run(tmp_path, 5, native_only=True))
    assert tables.views(Metric.FAITHFULNESS) == [View.NATIVE]
    assert tables.wide(Metric.FAITHFULNESS, View.ALIGNED).shape == (5, 0)


def test_clusters_and_groups(tmp_path):
    folder = synthetic_run(tmp_path, 1)
    extras = [{"k": 3, "tags": ["a"]}, {"k": 3}, {}, {"k": 5}]
    folder.write_rows(
        Row(id=str(n), question=question, answer="", contexts=(), extra=extra)
        for n, (question, extra) in enumerate(zip(["Q", None, "Q", None], extras, strict=True))
    )
    tables = RunTables(folder)
    assert list(tables.clusters) == [0, 1, 0, 2]
    assert list(tables.groups("k")) == ["3", "3", "(none)", "5"]
    with pytest.raises(InputError, match="Unknown column 'tags'"):
        tables.groups("tags")


def test_claims_come_row_by_row_with_none_for_a_refusal(tmp_path):
    folder = synthetic_run(tmp_path, 12, tools=("ragas",), metrics=["faithfulness"], refusals=0.4)
    expected = [[c for c in folder.claims() if c.id == row.id] for row in folder.rows()]
    assert 0 < expected.count([]) < 12
    tables = RunTables(folder)
    assert list(tables.claims_by_row()) == list(enumerate(expected))
    assert list(tables.claims_by_row({"row-9", "row-2"})) == [(1, expected[1]), (8, expected[8])]
