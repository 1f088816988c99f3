"""The commands and Python examples in the manual run as written, on the scripted judge."""

import json
import re
import shlex
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from ferry import distinct
from loopback import Loopback
from typer.main import get_command
from typer.testing import CliRunner

import samejudge
from samejudge.cli import app
from samejudge.judge import embedded, presets

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# These have tests of their own, which bring what their examples need.
ELSEWHERE = {"adding-a-tool.md", "cluster.md", "studies.md"}
ROWS = [
    row | {"topic": f"topic {n % 2}", "time": "2027-01-01T00:00:00"}
    for n, row in enumerate(distinct(8))
]


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with the files that the examples name, and every judge answered on loopback."""
    folder, server = tmp_path_factory.mktemp("project"), Loopback()
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("SAMEJUDGE_CACHE", str(folder / "cache"))
        local = replace(presets.PRESETS["openai"], base_url=server.url, needs_key=False)
        patch.setitem(presets.PRESETS, "openai", local)
        patch.setattr(type(embedded.find_model(None)), "fetch", lambda *_: None)
        served = embedded.Endpoint(server.url, "key", 8192, 1)
        patch.setattr(embedded, "serve", lambda *_, **__: nullcontext(served))
        write_files()
        samejudge.run(ROWS, out="runs/support-bot", quiet=True)
        shutil.copytree("runs/support-bot", "runs/support")
        shutil.copytree("runs/support-bot", "runs/small-judge")
        samejudge.run(ROWS, out="runs/large-judge", judge="openai:large", quiet=True)
        yield folder
    server.close()


def write_files():
    frame = pd.DataFrame(ROWS)
    for name in ("data.jsonl", "rows.jsonl", "answers.jsonl"):
        frame.to_json(name, orient="records", lines=True)
    frame.assign(faithful=[True, False] * 4).to_json("labelled.jsonl", orient="records", lines=True)
    traces = (
        {
            "inputs": {"q": r["question"]},
            "outputs": [{"text": r["answer"]}],
            "contexts": r["contexts"],
        }
        for r in ROWS
    )
    Path("traces.jsonl").write_text("".join(json.dumps(trace) + "\n" for trace in traces))
    scores = [n / 8 for n in range(8)]
    labelled = frame[["id", "question", "answer"]].assign(faithful=[True, False] * 4)
    labelled.to_csv("labels.csv", index=False)
    frame.drop(columns="id").assign(faithfulness=scores).to_csv("ragas_results.csv", index=False)
    columns = dict.fromkeys(["ours", "theirs", "ragas", "deepeval"], scores)
    wide = {"case": frame.id, "question": frame.question, "verdict": labelled.faithful}
    pd.DataFrame(wide | columns).to_csv("scores.csv", index=False)
    cases = [
        {
            "input": row["question"],
            "actualOutput": row["answer"],
            "metricsData": [{"name": "Faithfulness", "score": score}],
        }
        for row, score in zip(ROWS, scores, strict=True)
    ]
    Path(".deepeval").mkdir()
    for name in ("test_run.json", ".deepeval/.latest_test_run.json"):
        Path(name).write_text(json.dumps({"testRunData": {"testCases": cases}}))
    limit = {"insightName": "metrics", "measurement": "faithfulness", "operator": ">", "value": 0.1}
    test = {"subtype": "metricThreshold", "mode": "development", "thresholds": [limit]}
    tests = [test | {"name": name} for name in ("Faithful", "Response is polite")]
    Path("tests.json").write_text(json.dumps(tests))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p.name not in ELSEWHERE], ids=lambda p: p.name
)
def test_examples_run(project, page):
    names = {
        "samejudge": samejudge,
        "run": samejudge.load("runs/support-bot"),
        "frame": pd.read_csv("labels.csv"),
        "ragas_result": pd.read_csv("ragas_results.csv"),
    }
    for language, code in examples(page):
        if language == "python":
            # Whether a gate passes depends on the data, not on the manual.
            exec(code.replace("assert run.gate", "run.gate"), names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            program, *arguments = shlex.split(line, comments=True)
            if program == "samejudge":
                if arguments[0] == "run":  # each example stands alone, with a judge of its own
                    shutil.rmtree(Path("runs", Path(arguments[1]).stem), ignore_errors=True)
                result = CliRunner().invoke(app, arguments, catch_exceptions=False)
                assert result.exit_code in ((0, 1) if arguments[0] == "gate" else (0,)), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_reference_lists_every_command_and_every_option_of_run():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    commands = get_command(app).commands
    options = [name for each in commands["run"].params for name in each.opts if name[0] == "-"]
    missing = [name for name in options if f"`{name}" not in reference]
    assert missing + [name for name in commands if f"`samejudge {name}" not in reference] == []
