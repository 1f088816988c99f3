"""The studies' loaders, their stored results, and the reports made from those."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import samejudge

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from experiments.studies import __main__ as studies  # noqa: E402
from experiments.studies import datasets, reports, results  # noqa: E402
from experiments.studies.reports import alignment, tool_or_judge  # noqa: E402
from experiments.studies.reports.measures import Sample  # noqa: E402
from experiments.studies.reports.page import Picture  # noqa: E402
from experiments.studies.reports.targets import misses  # noqa: E402
from experiments.studies.settings import PLANS, STUDIES  # noqa: E402

TARGETS = STUDIES["alignment"]["targets"]


def rated(*ratings):
    return {"faithfulness": {str(rater): {"value": str(n)} for rater, n in enumerate(ratings)}}


@pytest.fixture
def upstream(tmp_path):
    """Invented files in the three upstream layouts."""
    turns = [{"speaker": "user", "text": text} for text in ("Any ferries?", "When is the last?")]
    answers = {"gpt": ("At nine.", 3, 4), "llama": ("At ten.", 1, 2), "mistral": ("Late.", 2, 3)}
    clapnq = {
        "tasks": [
            {
                "task_id": "ClapNQ::-7",
                "input": turns[1:],
                "contexts": [{"title": "Ferry", "text": "It stops at nine . "}],
            }
        ],
        "results": [
            {
                "task_id": "ClapNQ::-7",
                "model_id": model,
                "output": [{"content": answer}],
                "scores": rated(*ratings),
            }
            for model, (answer, *ratings) in (answers | {"target": ("", 4, 4)}).items()
        ],
    }
    passage = [{"document_id": "d"}]
    tasks = {"c<::>2": ("govt", passage), "c<::>3": ("govt", []), "f<::>1": ("fiqa", passage)}
    mtrag = {
        "documents": [{"document_id": "d", "text": "\nIt stops at nine."}],
        "tasks": [
            {"task_id": task, "input": turns, "contexts": contexts, "Collection": f"mt-rag-{name}"}
            for task, (name, contexts) in tasks.items()
        ],
        "evaluations": [
            {"task_id": task, "model_id": "m", "model_response": "Nine.", "annotations": rated(4)}
            for task in tasks
        ],
    }
    header = "model_name\tdata_source\tknowledge\tmessage\tresponse\tbegin_label\n"
    files = {
        "RAG Model Performance.json": json.dumps(clapnq),
        "reference_subset_with_human_evaluations.json": json.dumps(mtrag),
        "begin_dev_wow.tsv": header + "t5\twow\tK\tHi\tNice!\tGeneric\n"
        't5\twow\t"Café is old.\tAnd?\tIt is old.\tFully attributable\n',
        "begin_test_wow.tsv": header + "t5\twow\tK\tAnd?\tIt is new.\tNot fully attributable\n",
    }
    (folder := tmp_path / "upstream").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Results are stored away from the real ones."""
    monkeypatch.setattr(results, "RESULTS", tmp_path / "results")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "results"


def test_clapnq_is_labelled_only_where_its_raters_agree(upstream):
    rows = list(datasets.clapnq(upstream))
    assert [row["faithful"] for row in rows] == [True, False, None]
    assert rows[0] == {
        "id": "clapnq--7-gpt",
        "question": "When is the last?",
        "answer": "At nine.",
        "contexts": ["Ferry\nIt stops at nine ."],
        "faithful": True,
    }


def test_mtrag_gives_the_last_turn_and_leaves_out_finance_and_turns_without_passages(upstream):
    (row,) = datasets.mtrag(upstream)
    assert list(row.values()) == [
        *("mtrag-c-2-m", "When is the last?", "Nine."),
        *(["It stops at nine."], True),
    ]


def test_begin_counts_generic_rows_in_its_ids_and_keeps_quotation_marks(upstream):
    assert [(row["id"], row["contexts"], row["faithful"]) for row in datasets.begin(upstream)] == [
        ("begin-wow-dev-2", ['"Café is old.'], True),
        ("begin-wow-test-1", ["K"], False),
    ]


def test_rows_are_fetched_from_their_commit_in_the_order_asked(upstream, tmp_path, monkeypatch):
    shutil.copytree(upstream, tmp_path / "IBM/InspectorRAGet/2542139/data")
    monkeypatch.setattr(datasets, "GITHUB", tmp_path.as_uri())
    ids = ["clapnq--7-llama", "clapnq--7-gpt"]
    assert [row["id"] for row in datasets.select(ids)] == ids
    with pytest.raises(samejudge.InputError, match="such as clapnq-8-gpt"):
        datasets.select(["clapnq-8-gpt"])
    with pytest.raises(samejudge.InputError, match=r"Cannot fetch .*BEGIN.*--upstream"):
        datasets.select(["begin-wow-dev-2"])


def test_a_public_run_is_stored_without_its_text(
    upstream, scratch, judge_options, tmp_path, monkeypatch
):
    (listed := tmp_path / "ids.txt").write_text("clapnq--7-gpt\nclapnq--7-llama\nmtrag-c-2-m\n")
    plan = PLANS["labelled-large"]
    judge = plan.judge.model_copy(update={"options": judge_options})
    monkeypatch.setitem(PLANS, "own", plan.model_copy(update={"public": listed, "judge": judge}))
    monkeypatch.setattr(reports, "write", lambda: None)
    studies.run("own", upstream)

    run, stored = samejudge.load("runs/studies/own"), results.load_results()["own"]
    assert stored.rows.to_dict("list") == {
        "faithful": [True, False, True],
        "question": [0, 0, 0],
        "source": ["clapnq", "clapnq", "mtrag"],
    }
    for view, cells in run.scores.groupby("view"):
        scores = cells.pivot(index="id", columns="tool", values="score")
        pd.testing.assert_frame_equal(stored.scores(view), scores)
    kept = " ".join(file.read_text() for file in (scratch / "own").iterdir()).lower()
    assert not [text for text in ("nine", "last", judge_options["base_url"]) if text in kept]


def test_a_probe_is_stored_with_its_matrix(scratch, judge_options, monkeypatch):
    plan = PLANS["probes-large"]
    changes = {
        "judge": plan.judge.model_copy(update={"options": judge_options}),
        "where": {"id": ["einstein-right"]},
        "options": {"probes": "padding", "tools": "llamaindex", "native_only": True},
    }
    monkeypatch.setitem(PLANS, "own", plan.model_copy(update=changes))
    monkeypatch.setattr(reports, "write", lambda: None)
    studies.run("own")

    (line,) = results.load_results()["own"].table("probes").itertuples()
    assert (line.probe, line.tool) == ("padding", "llamaindex")
    assert line.lower + line.same + line.higher + line.at_zero == 1


@pytest.mark.parametrize(
    ("name", "status", "message"),
    [
        ("cases-large", "unfinished", "not a finished run"),
        ("demo-embedded", "finished", "demo-embedded takes local"),
        ("cases-large", "finished", "other rows"),
    ],
)
def test_only_the_run_that_the_settings_describe_is_stored(name, status, message, scratch):
    info = Path(shutil.copytree(ROOT / "tests/fixtures/format-1", "run"), "run.json")
    info.write_text(json.dumps(json.loads(info.read_bytes()) | {"status": status}))
    with pytest.raises(samejudge.InputError, match=message):
        studies.store(name, info.parent)
    assert not scratch.exists()


def test_every_stored_run_has_the_rows_of_its_settings():
    for name, result in results.load_results().items():
        assert sorted(row for row in result.rows.index if "~" not in row) == sorted(PLANS[name].ids)


def test_the_reports_and_the_readme_figures_are_up_to_date():
    stale = [
        path.name
        for path, made in reports.outputs()
        if not path.exists() or (isinstance(made, str) and path.read_text(encoding="utf-8") != made)
    ]
    assert not stale, "Run: python -m experiments.studies build"
    assert "<!-- figures -->\n\n| Faithfulness" in (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.fixture
def cases():
    return results.load_results()["cases-large"]


@pytest.fixture
def altered(cases, tmp_path):
    """The stored cases, with one cell in place of all of Ragas's in some views."""

    def altered(views, cell):
        folder, scores = shutil.copytree(cases.folder, tmp_path / "altered"), cases.table("scores")
        scores.loc[scores["tool"] == "ragas", views] = cell
        scores.to_csv(folder / "scores.csv", index=False)
        return Sample(replace(cases, folder=folder))

    return altered


def test_a_tool_that_fails_throughout_misses_every_target(altered):
    assert all(misses(altered(["claims", "aligned"], "failed"), TARGETS).values())


def test_a_drop_in_accuracy_is_a_missed_target(altered):
    *_, (dropped,) = misses(altered(["aligned"], "1"), TARGETS).values()
    assert dropped.startswith("Ragas -0.4")


def test_a_change_of_judge_is_told_from_a_change_of_tool(cases, tmp_path):
    both = {"cases-large": cases, "cases-embedded": cases.where("split == 'held-out'", "")}
    blocks = list(tool_or_judge.report(both, STUDIES["tool-or-judge"]))
    assert sum("changing the judge by 0.000" in str(block) for block in blocks) == 2
    assert not any("changing the tool moves a score by 0.000" in str(block) for block in blocks)
    (picture,) = (block for block in blocks if isinstance(block, Picture))
    picture.save(tmp_path / "picture.svg")
    assert "judge against judge" in (tmp_path / "picture.svg").read_text()


def test_a_run_that_is_not_stored_is_reported_as_not_run():
    strong = {name: r for name, r in results.load_results().items() if name.endswith("-large")}
    page = "\n".join(map(str, alignment.report(strong, STUDIES["alignment"])))
    assert page.count("not run") == 2
