import csv
import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from rich.console import Console
from synthetic import TOOLS, synthetic_run

from samejudge.core.scores import Cell
from samejudge.report.closing import print_summary
from samejudge.report.writing import write_report
from samejudge.store.info import CheckResult

HOSTILE = " <img src=x onerror=alert(1)> {{7*7}} [bold]$\\frac$ | [a](b) **z** 100% \x1b[31m"


def outputs(folder):
    patterns = ("report.*", "summary.json", "figures/*")
    return {file.name: file.read_text("utf-8") for p in patterns for file in folder.path.glob(p)}


def printed(summary):
    console = Console(file=io.StringIO(), width=80)
    print_summary(summary, Path("run"), console)
    return console.file.getvalue()


def test_a_rebuild_gives_the_same_bytes_and_drops_stale_figures(tmp_path):
    folder = synthetic_run(tmp_path, 35)
    write_report(folder)
    first = outputs(folder)
    write_report(folder)
    assert outputs(folder) == first
    assert len(re.findall(r"\(figures/\w+\.svg\)", first["report.md"])) == 6

    write_report(synthetic_run(tmp_path, 5, tools=("ragas",), metrics=("faithfulness",)))
    assert [file.name for file in tmp_path.glob("figures/*")] == ["distributions.svg"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"tools": ("ragas",)}, "undefined: the run has one tool"),
        ({"rows": 1, "refusals": 0}, "Undefined: only one row"),
        ({"native_only": True}, "the scores were not aligned"),
        ({"refusals": 1}, "gave every row the same score"),
        ({"metrics": ("context_relevancy",)}, "only faithfulness can be aligned"),
    ],
)
def test_thin_runs_say_what_is_undefined(tmp_path, options, expected):
    folder = synthetic_run(tmp_path, **{"rows": 6} | options)
    closing = printed(write_report(folder))
    found = outputs(folder)
    assert expected in found["report.md"]
    assert expected in found["report.html"]
    assert not re.search(r"\b(nan|None)\b", found["report.md"] + closing)


@pytest.mark.parametrize(("status", "reason"), [("failed", "no reply"), ("pending", "")])
def test_a_run_without_any_score(tmp_path, status, reason):
    folder = synthetic_run(tmp_path, 4, status="unfinished")
    cells = [Cell(*line[:6], None, None, None, status, reason) for line in folder.scores().values]
    rows = list(folder.rows())
    folder.write_results((row, [c for c in cells if c.id == row.id], []) for row in rows)
    closing = printed(write_report(folder))
    assert "No answer has a faithfulness score" in closing
    assert re.search(f"24 (are )?{status}", closing)
    assert "This run is unfinished" in outputs(folder)["report.html"]


def test_says_what_can_be_trusted(tmp_path):
    folder = synthetic_run(
        tmp_path,
        5,
        notes=("A note.",),
        replies="recorded and model-written",
        label_source="model-labelled",
        check=CheckResult(fit=False, cases=9, right={"ragas": 8}, wrong={"ragas": ["one-slip"]}),
    )
    tools = TOOLS | {"ragas": TOOLS["ragas"].model_copy(update={"tested": False})}
    folder.write_info(folder.info().model_copy(update={"tools": tools}))
    rows = list(folder.rows())
    folder.write_rows(replace(row, extra={"published": f"Seen as {row.id} once"}) for row in rows)
    write_report(folder)
    for page in ("report.md", "report.html"):
        for words in (
            "A note.",
            "recorded and model-written",
            "model-labelled",
            "failed its check on 9",
            "one-slip",
            "not tested with this version of Ragas",
            *(f"Seen as {row.id} once" for row in rows),
        ):
            assert words in outputs(folder)[page]


def test_no_text_leaves_out_text_ids_systems_groups_and_details(tmp_path):
    notes = ("x.csv, 2 rows (secret-a/q1, secret (z)) not joined: unknown.", "See secret-b/q2.")
    systems = ("secret-a", "secret-b")
    folder = synthetic_run(tmp_path, 24, systems=systems, suffix=" secret", notes=notes)
    scores = tmp_path / "scores.csv"
    scores.write_text(scores.read_text().replace("no claims", "no claims: secret detail"))
    write_report(folder, by="topic")
    assert "secret detail" in outputs(folder)["report.html"]

    folder.write_info(folder.info().model_copy(update={"no_text": True}))
    summary = write_report(folder, by="topic")
    assert summary.casebook.cases
    assert "x.csv, 2 rows not joined" in summary.info.notes[0]
    for text in (*outputs(folder).values(), printed(summary)):
        assert not re.search("secret|Museum|visitor|history|bear this out", text)


def test_users_text_stays_text_in_every_format(tmp_path):
    folder = synthetic_run(tmp_path / "run", 12, systems=("=1+1", HOSTILE), suffix=HOSTILE)
    tools = TOOLS | {"ragas": TOOLS["ragas"].model_copy(update={"title": "=$\\bad{$ <b>[/x] 評価"})}
    update = {"tools": tools, "notes": (HOSTILE,), "data": HOSTILE}
    folder.write_info(folder.info().model_copy(update=update))
    export = tmp_path / "export"
    closing = printed(write_report(folder, export=export))
    found = outputs(folder)

    assert "[bold]" in closing
    assert "\x1b" not in closing + found["report.md"] + found["report.html"]
    assert max(map(len, closing.splitlines())) <= 80
    page = MarkdownIt("commonmark").enable("table").render(found["report.md"])
    assert "{{7*7}} [bold]$\\frac$ | [a](b) **z**" in page
    assert not re.search("<a |<b>|<img src=x|<strong>z", page)
    assert "=$\\bad{$ <b>" in "".join(ElementTree.fromstring(found["scatter.svg"]).itertext())

    with (export / "faithfulness-ranking.csv").open(encoding="utf-8") as file:
        lines = list(csv.DictReader(file))
    assert "'=1+1" in {line["System"] for line in lines}
    assert 0 < float(lines[0]["Mean"]) <= 1
    assert lines[0]["signature"] == folder.info().signature
    latex = (export / "faithfulness-ranking.tex").read_text("utf-8")
    assert r"\$\textbackslash{}frac\$" in latex
    assert r"100\%" in latex
    assert (export / "scatter.pdf").read_bytes().startswith(b"%PDF")
