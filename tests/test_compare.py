import json
import shutil

import pandas as pd
import pytest
import typer
from synthetic import synthetic_run
from typer.testing import CliRunner

from samejudge.api.comparing import compare
from samejudge.cli import compare as command
from samejudge.core.errors import InputError
from samejudge.core.pin import Pin
from samejudge.core.thresholds import threshold_for
from samejudge.core.verdicts import Predicate
from samejudge.store.folder import RunFolder

WIDE = "key;verdict;mine;yours;topic\n007;good;1;0,5;a\n008;bad;;0;a\n009;bad;0,25;1;b\n"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder_only(monkeypatch):
    """Skip the figures, for tests of the folder that they are drawn from."""
    monkeypatch.setattr("samejudge.api.results.Run.report", lambda self, **options: None)


@pytest.fixture
def out():
    return RunFolder("runs/compare")


@pytest.fixture
def ragas(tmp_path):
    table = {
        "user_input": ["Tide?", "Fare?", "Dogs?"],
        "response": ["At six.", "Three euros, cash only.", "No."],
        "retrieved_contexts": [["High tide is at six."], ["It is 3 euros."], ["No dogs."]],
        "faithfulness": [1.0, 0.5, None],
    }
    pd.DataFrame(table).to_csv(tmp_path / "first.csv")
    return tmp_path / "first.csv"


def deepeval(path, judge):
    def case(question, answer, labels):
        claims = ",\n    ".join(f'"Claim {n}."' for n in range(len(labels)))
        verdicts = json.dumps([{"verdict": label} for label in labels])
        log = f"Claims:\n[\n    {claims}\n] \n \nVerdicts:\n{verdicts}"
        metric = {"name": "Faithfulness", "score": 1, "evaluationModel": judge, "verboseLogs": log}
        text = {"input": question, "actualOutput": answer, "retrievalContext": ["P"]}
        return text | {"metricsData": [metric]}

    cases = [
        case("Fare?", "Three euros, cash only.", ["yes", "idk"]),
        case("Tide?", "At six.", ["yes"]),
        case("Cats?", "Yes.", ["idk"]),
    ]
    path.write_text(json.dumps({"testRunData": {"testCases": cases}}))
    return path


def table(folder, view="native", field="score"):
    scores = folder.scores().query("view == @view and metric == 'faithfulness' and repeat == 0")
    return scores.pivot(index="id", columns="tool", values=field).fillna(-1).to_dict("list")


def pin(model):
    return Pin(provider="openai", model=model, embedder="made-up", reference_prompts=1)


def test_the_command_on_a_wide_table(tmp_path, out):
    (tmp_path / "wide.csv").write_text(WIDE)
    app = typer.Typer()
    app.command()(command.compare)
    options = "--scores mine,yours --column id=key --column faithful=verdict --by topic"
    words = "--label-words good=true,bad=false --threshold mine=0.5"
    result = CliRunner().invoke(app, f"wide.csv {options} {words}", catch_exceptions=False)
    assert result.exit_code == 0
    assert "Labels for faithfulness: 1 good, 2 bad and 0 unlabelled." in result.output
    assert "read mine as mine:faithfulness" in result.output
    assert table(out) == {"mine": [1, -1, 0.25], "yours": [0.5, 0, 1]}
    assert table(out, field="status")["mine"] == ["ok", "failed", "ok"]
    rows = [(row.id, row.question, row.answer, row.faithful) for row in out.rows()]
    assert rows == [("007", None, "", True), ("008", None, "", False), ("009", None, "", False)]
    assert (out.info().pin, out.info().thresholds) == (None, {"mine": 0.5})
    assert "judge is unknown for mine, yours" in (out.path / "report.html").read_text("utf-8")


def test_ragas_beside_deepeval(ragas, tmp_path, out):
    compare(ragas, deepeval(tmp_path / "second.json", "small"))
    assert [row.question for row in out.rows()] == ["Tide?", "Fare?", "Dogs?", "Cats?"]
    assert table(out) == {"ragas": [1, 0.5, -1, -1], "deepeval": [1, 1, -1, 1]}
    assert table(out, "rescored") == {"ragas": [1, 0.5, -1, -1], "deepeval": [1, 0.5, -1, 0]}
    assert table(out, field="status")["ragas"] == ["ok", "ok", "failed", "skipped"]
    (judged,) = out.claims({"2"})
    assert [claim.label for claim in judged.claims] == ["yes", "idk"]
    notes = " ".join(out.info().notes)
    assert "second.json, 1 row (3) not joined" in notes
    assert "No score from second.json for 1 row (3)" in notes
    assert "unknown for ragas" in notes


@pytest.mark.usefixtures("folder_only")
@pytest.mark.parametrize(
    ("judges", "suffixes"), [(("org/m:8b", "big"), ["m-8b", "big"]), (("big", "big"), ["a", "b"])]
)
def test_one_tool_from_two_files(tmp_path, out, judges, suffixes):
    files = map(deepeval, (tmp_path / "a.json", tmp_path / "b.json"), judges, strict=True)
    compare(*files, threshold="deepeval=0.7")
    info = out.info()
    assert list(info.tools) == [f"deepeval@{suffix}" for suffix in suffixes]
    assert tuple(tool.judge for tool in info.tools.values()) == judges
    assert {threshold_for(info.thresholds, tool, "faithfulness") for tool in info.tools} == {0.7}
    assert any("judges differ" in note for note in info.notes) == (judges[0] != judges[1])


def test_runs_under_two_judges(tmp_path, out):
    small = synthetic_run(tmp_path / "s", 12, pin=pin("small"))
    large = synthetic_run(tmp_path / "l", 12, pin=pin("large"), noise=0.3)
    large.write_rows(rows := list(small.rows()))
    compare(small.path, large.path)
    info = out.info()
    assert (info.pin, info.rows) == (None, len(rows))
    assert info.tools["ragas@large"].judge == "openai:large"
    assert len(info.compared_tools) == 6
    for view in ("native", "aligned"):
        assert table(out, view)["ragas@large"] == table(large, view)["ragas"]
        assert table(out, view)["deepeval@small"] == table(small, view)["deepeval"]
    assert compare(out.path, out="again").info.tools == info.tools


@pytest.mark.usefixtures("folder_only")
def test_a_folder_in_another_order_keeps_its_cells_and_the_shared_pin(tmp_path, out):
    run = synthetic_run(tmp_path / "run", 8, repeats=2)
    compare(run.path, out="copy")
    copy = RunFolder("copy")
    assert copy.scores().equals(run.scores().assign(predicate=copy.scores()["predicate"]))
    assert list(copy.claims()) == list(run.claims())
    assert copy.info().pin == run.info().pin
    compare([{"id": row.id, "mine": 1} for row in run.rows()][::-1], run.path, scores="mine")
    assert table(out, "aligned").keys() == table(run, "aligned").keys()
    assert set(out.claims()) == set(run.claims())
    assert out.info().pin is None


@pytest.mark.usefixtures("folder_only")
def test_scores_aligned_under_another_predicate_are_left_out(tmp_path, out):
    first = synthetic_run(tmp_path / "a", 4)
    shutil.copytree(first.path, "b")
    RunFolder("b").write_info(first.info().model_copy(update={"predicate": Predicate.STRICT}))
    compare("a", "b")
    assert "ragas@b" in table(out)
    assert "ragas@b" not in table(out, "aligned")


@pytest.mark.usefixtures("folder_only")
def test_labels_from_a_file(ragas, out):
    labels = [{"question": "Fare?", "answer": "Three euros, cash only.", "ok": "no"}]
    compare(ragas, labels=labels, column={"faithful": "ok"}, labels_random=True)
    assert [row.faithful for row in out.rows()] == [None, False, None]
    assert out.info().labels_random


@pytest.mark.usefixtures("folder_only")
def test_only_an_earlier_comparison_is_replaced(ragas, tmp_path, out):
    compare(ragas)
    compare(ragas)
    judged = synthetic_run(tmp_path / "judged", 3)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for files, target, cause in [
        ([ragas], judged.path, "judged run"),
        ([ragas, "runs/../runs/compare"], None, "holds an input"),
        ([out.path / "rows.jsonl"], None, "holds an input"),
        ([ragas], "runs", "other files"),
    ]:
        with pytest.raises(InputError, match=cause):
            compare(*files, out=target)
    (out.path / "calls.sqlite").touch()
    with pytest.raises(InputError, match="judged run"):
        compare(ragas)
    assert before == {path: path.read_bytes() for path in before}


@pytest.mark.parametrize(
    ("others", "options", "cause"),
    [
        ([], {"scores": "nope"}, "No file has a column 'nope'"),
        ([], {"column": "id=nope"}, "No file has a column 'nope'"),
        ([], {"by": "nope"}, "Unknown column 'nope'"),
        ([], {"threshold": "nope=1"}, "Unknown tool"),
        (["gone.csv"], {}, "does not exist"),
        ([[{"a": 1}]], {}, "--scores"),
        ([[{"faithfulness": 1}]], {}, "No row of records matches"),
    ],
)
def test_bad_input_writes_nothing(ragas, out, others, options, cause):
    with pytest.raises(InputError, match=cause):
        compare(ragas, *others, **options)
    assert not out.path.exists()
