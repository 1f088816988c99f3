from dataclasses import replace

import pytest
import typer
from rich.cells import cell_len
from rich.console import Console
from synthetic import labelled_claim, synthetic_run
from typer.testing import CliRunner

from samejudge.analysis.causes import find_causes
from samejudge.analysis.explanation import explain
from samejudge.analysis.tables import RunTables
from samejudge.cli import explain as command
from samejudge.core.errors import InputError
from samejudge.core.scores import Metric
from samejudge.core.verdicts import Verdict
from samejudge.report.claims import marked_answer
from samejudge.report.explanation import RowExplanation


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return synthetic_run(tmp_path_factory.mktemp("run"), 60, noise=0, failures=0)


def flat(shown):
    return " ".join(str(shown).split())


def test_the_command_shows_claims_verdicts_evidence_ladder_and_cause(folder):
    causes, _ = find_causes(RunTables(folder))
    cause = next(cause for cause in causes if cause.sentence.startswith("One wrong date"))
    app = typer.Typer()
    app.command()(command.explain)
    shown = flat(CliRunner().invoke(app, [str(folder.path), cause.id]).output)
    claims = [claim.text for claim in explain(folder, cause.id).shared_claims]
    number, wrong = next((n, text) for n, text in enumerate(claims, 1) if "1916" in text)
    assert f"{wrong}[{number}✗]" in shown
    assert (
        "Ragas ✗ 0 DeepEval ✗ no LlamaIndex ✗ NO Reference ✗ contradicted (date) Passage" in shown
    )
    assert "Museum opened in 1915.”" in shown
    assert cause.sentence in shown
    assert "Pair gap predicate evidence claims aggregation remainder" in shown
    assert "Context relevancy was not measured" in shown


def test_a_blind_spot_is_named(folder):
    _, (spot, *_) = find_causes(RunTables(folder))
    assert spot.sentence in flat(RowExplanation(explain(folder, spot.id)))


def test_pairs_that_part_alike_share_a_sentence(folder):
    causes, _ = find_causes(RunTables(folder))
    alike = next(cause for cause in causes if cause.sentence.endswith("; Ragas did not."))
    assert "; Ragas and LlamaIndex did not." in explain(folder, alike.id).sentences[0]


def test_overlapping_spans_keep_the_answer_whole():
    claims = [
        labelled_claim("reference", "", Verdict.SUPPORTED, span=(0, 11)),
        labelled_claim("reference", "", Verdict.CONTRADICTED, span=(4, 19)),
        labelled_claim("reference", "", Verdict.SUPPORTED),
    ]
    assert marked_answer("She was born in 1879.", claims).plain == "She was bor[1]n in 187[2✗]9."


def test_the_published_result_stands_beside_the_observed_one_for_bundled_cases(folder):
    data = explain(folder, "row-1")

    def compact(**extra):
        console = Console(width=80)
        with console.capture() as shown:
            console.print(
                RowExplanation(replace(data, row=replace(data.row, extra=extra))).compact()
            )
        return flat(shown.get())

    shown = compact(published="Both high.", expected_verdict="misleading", expected_kind="date")
    assert "Expected misleading (date)" in shown
    assert "Published Both high. Observed With made-up as judge, Ragas" in shown
    assert "Published" not in compact(published="2021")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"native_only": True}, "What each tool judged by itself"),
        ({"predicate": "uncontradicted"}, "predicate not expressible"),
        ({"refusals": 1}, "declined to answer"),
        ({"failures": 1}, "unusable reply"),
        ({"tools": ("ragas",)}, "The ladder"),
        ({"metrics": (Metric.CONTEXT_RELEVANCY,)}, "Context Ragas"),
    ],
)
def test_partial_runs_show_what_they_have(tmp_path, options, expected):
    folder = synthetic_run(tmp_path, 1, **{"refusals": 0} | options)
    shown = str(RowExplanation(explain(folder, "row-1")))
    assert expected in flat(shown)
    assert "nan" not in shown
    assert max(map(cell_len, shown.splitlines())) <= 80


def test_users_text_stays_text(tmp_path):
    folder = synthetic_run(tmp_path, 1, refusals=0, suffix=" [/red]\x1b[2J<b>\u202e 東京")
    shown = RowExplanation(explain(folder, "row-1"))
    assert "[/red]\\x1b[2J<b>\\u202e" in str(shown)
    assert not {"\x1b", "\u202e"} & set(str(shown))
    assert "&lt;b&gt;" in shown._repr_html_()
    assert "<b>" not in shown._repr_html_()


@pytest.mark.parametrize(
    ("wanted", "hint"),
    [("17", "mean 'row-17'"), ("rwo-23", "mean 'row-23'"), ("?", "begin 'row-1'")],
)
def test_an_unknown_id_suggests_near_ones(folder, wanted, hint):
    with pytest.raises(InputError, match=hint):
        explain(folder, wanted)
