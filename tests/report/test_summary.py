import json
import tracemalloc
from collections import Counter
from dataclasses import replace

import pytest
from synthetic import TOOLS, synthetic_run

from samejudge.analysis.stats import Undefined
from samejudge.analysis.summary import Summary, cases, scope, summarise
from samejudge.analysis.tables import RunTables
from samejudge.core.scores import Cell, View
from samejudge.report import opening
from samejudge.report.words import Names
from samejudge.store.folder import RunFolder
from samejudge.store.info import RunInfo, ToolInfo


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    path = tmp_path_factory.mktemp("run")
    return RunTables(synthetic_run(path, 120, repeats=2, systems=("old", "new"), failures=0.08))


@pytest.fixture(scope="module")
def summary(tables):
    return summarise(tables, by="topic")


def imported(path, columns, labels=None, **info):
    """A summary of bare native scores, given by tool."""
    size = len(next(iter(columns.values())))
    rows = synthetic_run(path, size, tools=("ragas",), native_only=True).rows()
    rows = [replace(row, faithful=labels and labels[at]) for at, row in enumerate(rows)]

    def cells(at):
        key = ("faithfulness", "native", 0, None)
        return [Cell(rows[at].id, t, *key, s[at], None, None, "ok", "") for t, s in columns.items()]

    folder = RunFolder(path)
    folder.write_results((row, cells(at), []) for at, row in enumerate(rows))
    tools = {name: ToolInfo(title=name) for name in columns}
    fields = {"data": "scores.csv", "rows": size, "tools": tools, "metrics": ["faithfulness"]}
    folder.write_info(RunInfo(status="finished", pin=None, imported=True, **fields | info))
    return summarise(RunTables(folder))


def test_json_is_strict_and_reads_back(summary):
    text = summary.to_json()
    json.loads(text, parse_constant=pytest.fail)
    assert Summary.from_json(text) == summary


def test_native_and_aligned_use_the_rows_scored_at_every_step(tables, summary):
    for pair in summary.lead.comparisons:
        ladder = [tables.wide("faithfulness", view)[[pair.a, pair.b]].dropna() for view in View]
        shared = sorted(set.intersection(*(set(rung.index) for rung in ladder)))
        assert len(shared) < len(ladder[0])
        for view, rung in ((View.NATIVE, ladder[0]), (View.ALIGNED, ladder[-1])):
            a, b = rung.loc[shared].to_numpy().T
            side = pair.sides[view]
            assert side.agreement.scores.mean_absolute_gap.value == pytest.approx(abs(a - b).mean())
            assert sum(point.rows for point in side.points) == len(shared)
            assert side.flips[-1] == ((a == 1) != (b == 1)).sum()
        steps = pair.steps
        assert sum(part.value for part in steps.parts.values()) == pytest.approx(steps.native.value)
        assert len(shared) + steps.no_claims + steps.incomplete == 120


def test_tools_are_also_measured_on_the_rows_that_all_scored(tables, summary):
    shared = tables.wide("faithfulness", "native").drop(columns="reference").dropna()
    means = {tool: mean.value for tool, mean in summary.lead.common.means.items()}
    assert means == pytest.approx(shared.mean().to_dict())


def test_the_reference_is_in_no_pair(summary):
    pairs = [*summary.lead.comparisons, *summary.lead.views[View.ALIGNED].pairs]
    assert {tool for pair in pairs for tool in (pair.a, pair.b)} == TOOLS.keys() - {"reference"}


def test_failures_are_counted_by_tool(tables, summary):
    cells = tables.cells("faithfulness", "native")
    failed = Counter(cells["tool"][cells["status"] == "failed"])
    key = ("faithfulness", "native", "failed")
    assert [p.rows for p in summary.problems if (p.metric, p.stage, p.status) == key] == [failed]


def test_groups_share_out_the_rows(summary):
    groups = [found["faithfulness"] for found in summary.groups.values()]
    assert list(summary.groups) == ["history", "travel", "transport"]
    assert sum(group.split for group in groups) == summary.lead.split
    assert sum(group.comparisons[0].n for group in groups) == summary.lead.comparisons[0].n


def test_small_groups_are_pooled(tables, monkeypatch):
    monkeypatch.setattr(scope, "MAX_GROUPS", 3)
    groups = scope.Scope(tables, {}).split("time")
    assert [len(group.rows) for group in groups.values()] == [1, 1, 118]
    assert "(118 smaller groups)" in groups


def test_a_short_list_of_cases_still_has_every_kind(tables, summary, monkeypatch):
    kinds = {(tally.finding, tally.kind) for tally in summary.casebook.tallies}
    monkeypatch.setattr(cases, "MAX_CASES", len(kinds))
    book = cases.collect_cases(scope.Scope(tables, {}))
    assert {(case.finding, case.kind) for case in book.cases} == kinds
    assert book.count() == len(summary.casebook.cases) > len(kinds)


def test_a_date_in_the_published_column_is_no_published_case(tmp_path):
    notes = ["2024-01-05 10:00", "5 March 2024", "Fri, 05 Jan 2024 10:00 GMT", "Both scored it 1."]
    folder = synthetic_run(tmp_path, len(notes))
    rows = zip(list(folder.rows()), notes, strict=True)
    folder.write_rows(replace(row, extra={"published": note}) for row, note in rows)
    book = cases.collect_cases(scope.Scope(RunTables(folder), {}))
    assert [case.published for case in book.cases if case.published] == ["Both scored it 1."]


def test_memory_does_not_grow_with_the_text(tmp_path):
    def peak(name, suffix):
        folder = synthetic_run(tmp_path / name, 25, suffix=suffix, metrics=["faithfulness"])
        rows = list(folder.rows())
        folder.write_rows(replace(row, extra={"source": suffix * 5}) for row in rows)
        tracemalloc.start()
        summarise(RunTables(folder))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most, sum(file.stat().st_size for file in folder.path.glob("*.jsonl"))

    (short, _), (long, text) = peak("short", ""), peak("long", " and so on" * 1000)
    assert long - short < text / 6


def test_cases_mark_the_faulty_claim_and_its_evidence(summary):
    found = [c.excerpt for c in summary.casebook.cases if c.kind == "date"]
    assert found
    for excerpt in found:
        evidence = [piece for passage in excerpt.passages for piece in passage.pieces]
        for pieces, year in ((excerpt.answer, "1916"), (evidence, "1915")):
            assert any(year in text and verdict == "contradicted" for text, verdict in pieces)


def test_a_tool_that_cannot_express_the_predicate_has_no_aligned_figures(tmp_path):
    summary = summarise(RunTables(synthetic_run(tmp_path, 20, predicate="uncontradicted")))
    for pair in summary.lead.comparisons:
        assert isinstance(pair.steps, Undefined)
        assert list(pair.sides) == [View.NATIVE]
    assert "cannot express" in opening.answers(summary)["Why do they differ?"][0]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [(120, "sharp is the most accurate."), (12, "The labelled rows are too few to tell.")],
)
def test_a_tool_is_recommended_only_when_intervals_support_it(tmp_path, rows, expected):
    good = [at % 2 == 0 for at in range(rows)]
    columns = {
        "sharp": [0.5 + 0.5 * (label != (at % 11 == 0)) for at, label in enumerate(good)],
        "blunt": [0.5 + 0.5 * (at % 3 == 0) for at in range(rows)],
    }
    summary = imported(tmp_path, columns, good)
    assert next(opening.advice(summary.lead, Names(summary.info))).startswith(expected)


def test_a_binary_tool_does_not_lose_on_its_scale_alone(tmp_path):
    good = [at % 2 == 0 for at in range(200)]
    graded = [(1, 1, 0.9)[at % 3] if label else 0.2 for at, label in enumerate(good)]
    summary = imported(tmp_path, {"a": graded, "b": [float(s == 1) for s in graded]}, good)
    assert summary.lead.labelled.base.differences[0].auroc.sign == 1
    assert summary.lead.labelled.better == ()


def test_a_matching_threshold_passes_the_rows_that_it_was_fitted_to(tmp_path):
    thirds = [(1 / 3, 2 / 3, 1)[at % 3] for at in range(60)]
    summary = imported(tmp_path, {"a": [float(s > 0.5) for s in thirds], "b": thirds})
    assert summary.lead.translations[0].sound.threshold.value == 0.66


def test_says_whether_the_judge_or_the_tool_matters_more(tmp_path):
    low, high = ([base + at % 4 / 20 for at in range(40)] for base in (0.1, 0.6))
    columns = {"a@x": low, "b@x": low[::-1], "a@y": high[1:] + high[:1], "b@y": high}
    answer = opening.answers(imported(tmp_path, columns))["Why do they differ?"]
    assert answer[0] == "The judge moves the score more than the tool does."
