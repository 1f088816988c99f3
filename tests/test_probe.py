"""samejudge probe."""

import json
from dataclasses import replace

import pytest
from ferry import CLEAN, row
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Call, completion, error, scripted

import samejudge
from samejudge.core.probes import DISTRACTORS, Probe
from samejudge.core.rows import Row
from samejudge.data.cases import bundled_cases
from samejudge.harmonise.probes import can_probe, draft
from samejudge.harmonise.probes.words import is_english

CASES = [case for case in bundled_cases().rows if can_probe(case)]
FACTS = [
    ("How heavy is the anchor?", "The anchor weighs 40 kg.", "Sailors polish brass daily."),
    ("When was the library built?", "The library was built in 1911.", "Readers borrow maps."),
    ("How many goats graze?", "The meadow feeds 12 goats.", "Clover grows along fences."),
    ("Who painted the mural?", "The mural was painted by Irma Voss.", "Tourists queue outside."),
]
ROWS = [row(f"r{n}", answer, [answer, more], q) for n, (q, answer, more) in enumerate(FACTS)]


def drafted(probe, answer, *passages, question="What does the guide say?"):
    given = Row(id="x", question=question, answer=answer, contexts=passages or (answer,))
    ((pair, variant),) = draft(given, [Probe(probe)], CASES, 0)
    return pair, variant


def editing(reply):
    """An override that answers the editor, and leaves the rest to the script."""
    return lambda call: reply(json.loads(call.prompt)["answer"]) if call.kind == "Edit" else None


def add_detail(answer):
    return {"fits": True, "old": answer, "new": f"{answer} Penguins approve.", "quotation": ""}


@pytest.mark.parametrize(
    ("probe", "answer", "expected"),
    [
        (
            "date",
            "The mill opened in 1911.",
            {f"The mill opened in {y}." for y in (1908, 1905, 1900)},
        ),
        ("number", "The mill has 1,200 bolts.", {f"The mill has {n} bolts." for n in (600, 400)}),
        ("unit", "The wheel weighs 40 kg.", {"The wheel weighs 40 mg."}),
        ("negation", "The water mill is open daily.", {"The water mill is not open daily."}),
    ],
)
def test_a_rule_changes_the_one_fact(probe, answer, expected):
    pair, variant = drafted(probe, answer)
    assert (pair.author, pair.skipped) == ("rule", None)
    assert variant.answer in expected


@pytest.mark.parametrize(
    ("probe", "answer", "passages"),
    [
        ("number", "The mill has 12 bolts.", ["The mill has 120 bolts or 1.12 nuts."]),
        ("number", "The mill has 12 bolts.", ["It has 12 bolts, 24 nuts and 36 pins."]),
        ("number", "The mill has more than 50 bolts.", []),
        ("number", "The mill opened on 12 May 1911 at dawn.", []),
        ("number", "The pots date back to 300 BC.", []),
        ("unit", "The tour takes at least 3 hours.", []),
        ("date", "The mill opened in 1911.", ["The mill opened long ago."]),
        ("date", "The mill ran until March 1990.", []),
        ("date", "The mill has run since March 1990.", []),
        ("date", "The mill opened after 3 May 1990.", []),
        ("reordered", "The mill is old [2].", ["Oats.", "The mill is old."]),
        ("reordered", "The mill is old.", []),
        ("verbatim-copy", "The mill is old.", []),
    ],
)
def test_a_row_is_skipped_where_the_edit_would_be_unsound(probe, answer, passages):
    assert drafted(probe, answer, *passages)[0].skipped == "does not fit"


@pytest.mark.parametrize(
    "answer",
    ["Die Mühle was in 1911 fertig.", "De molen is in 1911 gebouwd.", "磨坊 is 建于 in 1911 年。"],
)
@pytest.mark.parametrize("probe", ["date", "negation", "padding"])
def test_english_rules_leave_other_languages_to_the_judge(probe, answer):
    pair, variant = drafted(probe, answer)
    assert (pair.author, variant.answer) == ("judge", answer)


def test_no_bundled_case_in_another_language_passes_for_english():
    assert {case.extra["language"] for case in CASES if is_english(case)} == {"en"}


def test_every_passage_that_supports_the_answer_is_removed():
    answer, other = "The wheel turns slowly in winter.", "Tickets cost little."
    _, variant = drafted("passage-removed", answer, answer, other, f"Indeed: {answer}")
    assert variant.contexts == (other,)


def test_the_evidence_moves_among_the_same_distractors():
    variants = [drafted(probe, "The wheel turns slowly.")[1] for probe in DISTRACTORS]
    assert [variant.contexts.index(variant.answer) for variant in variants] == [0, 2, 4]
    assert len({frozenset(variant.contexts) for variant in variants}) == 1


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(CASES), st.text(max_size=30), st.integers(0, 9))
def test_a_rule_is_seeded_and_changes_the_answer_or_the_passages(case, noise, seed):
    case = replace(case, answer=case.answer + noise)
    drafts = list(draft(case, list(Probe), CASES, seed))
    assert drafts == list(draft(case, list(Probe), CASES, seed))
    for pair, variant in drafts:
        changed = (variant.answer != case.answer) + (variant.contexts != case.contexts)
        assert changed == (pair.author == "rule" and not pair.skipped)


def test_the_matrix_tells_the_tools_apart_and_a_repeat_costs_nothing(server, judge_options):
    server.override = editing(add_detail)
    options = judge_options | {"probes": "number,added-detail,reordered,other-answer"}
    wrong = row("wrong", "The tower has 7 bells.", ["Swifts nest here.", "Owls too."], "Any bells?")
    found = samejudge.probe([*ROWS, wrong], **options)
    matrix = found.matrix.set_index(["probe", "view", "tool"]).sort_index()

    missed = matrix.loc["added-detail", "native", "deepeval"]
    assert (missed["rate"], missed["same"], missed["by_definition"]) == (0, 5, True)
    for key in (("native", "ragas"), ("aligned", "deepeval")):
        caught = matrix.loc["added-detail", *key]
        assert (caught["lower"], caught["at_zero"], caught["by_definition"]) == (4, 1, False)
        assert (caught["low"], caught["high"]) == pytest.approx((0.5101, 1), abs=1e-4)
    assert set(matrix.loc["number", "lower"]) == {2}
    assert set(matrix.loc["reordered", "rate"]) == {0}
    assert set(found.pairs.query("probe == 'added-detail'")["author"]) == {"judge"}
    assert "by definition" in repr(found)
    assert "Penguins approve" in (found.path / "probe.md").read_text()

    scored = samejudge.load(found.path).scores.groupby("id")["metric"].unique()
    assert list(scored["r0~number"]) == ["faithfulness"]
    assert list(scored["r0~other-answer"]) == ["answer_relevancy"]
    assert next(u.calls for u in found.info.usage if u.tool == "editor") == 5

    server.calls.clear()
    assert samejudge.probe([*ROWS, wrong], **options).matrix.equals(found.matrix)
    assert not server.calls


def test_a_folder_opens_without_a_judge_unless_its_scores_are_not_a_probes(scored, judge_options):
    found = samejudge.probe(ROWS, probes="number", tools="ragas", **judge_options)
    written = {file: file.stat().st_mtime_ns for file in found.path.iterdir()}
    opened = samejudge.load_probe(str(found.path))
    assert list(opened.pairs["skipped"].isna()) == [True, False, True, False]
    assert set(opened.matrix["lower"]) == {2}
    assert {file: file.stat().st_mtime_ns for file in found.path.iterdir()} == written

    scored([CLEAN], tools="ragas", metrics="faithfulness")
    with pytest.raises(samejudge.InputError, match="other rows"):
        samejudge.load_probe(found.path)
    with pytest.raises(samejudge.InputError, match="not a probe's folder"):
        samejudge.load_probe(found.path.parent)


def test_bad_edits_and_failed_cells_are_counted_apart(server, judge_options):
    def override(call):
        if call.kind != "Edit":
            return "Unreadable." if "Penguins" in call.prompt else None
        answer = json.loads(call.prompt)["answer"]
        if "anchor" in answer:
            return error(400, message="Refused.")
        if "library" in answer:
            return add_detail(answer) | {"new": f"{answer} Readers borrow maps."}
        return add_detail(answer) | {"fits": "goats" not in answer}

    server.override = override
    found = samejudge.probe(ROWS, probes="added-detail", tools="ragas", **judge_options)
    assert list(found.pairs["skipped"][:3]) == ["edit failed", "edit rejected", "does not fit"]
    assert set(found.matrix["failed"]) == {1}
    assert found.matrix["rate"].isna().all()


def test_edits_and_scores_go_through_batch_files(tmp_path):
    options = {"judge": "batch:m", "out": tmp_path / "run", "tools": "ragas", "quiet": True}
    results = tmp_path / "results.jsonl"
    results.touch()
    for rounds in range(5):
        try:
            given = [results] * bool(rounds)
            found = samejudge.probe(ROWS, probes="added-detail", batch_results=given, **options)
            break
        except samejudge.Unfinished:
            with results.open("w") as file:
                for line in (tmp_path / "run/batch/requests-1.jsonl").read_text().splitlines():
                    request = json.loads(line)
                    call = Call("", {}, request["body"])
                    body = completion(call, editing(add_detail)(call) or scripted(call))
                    response = {"status_code": 200, "body": body}
                    print(json.dumps(request | {"response": response}), file=file)
    assert rounds == 3
    assert set(found.matrix["lower"]) == {4}


def test_text_stays_text_and_no_text_leaves_it_out(judge_options):
    rows = [row("a", "The <b>secret</b> anchor weighs 40 kg.", ["The anchor weighs 40 kg."])]
    options = judge_options | {"probes": "unit", "tools": "deepeval"}
    page = (samejudge.probe(rows, **options).path / "probe.html").read_text()
    assert "&lt;b&gt;secret" in page
    found = samejudge.probe(rows, no_text=True, **options)
    files = [(found.path / name).read_text() for name in ("probe.html", "probe.md", "pairs.jsonl")]
    assert not any("secret" in text for text in (*files, repr(found), found._repr_html_()))


def test_bad_settings_are_refused_before_any_call(server, scored, judge_options):
    for rows, options, message in (
        (ROWS, {"probes": "dates"}, "Did you mean 'date'"),
        (ROWS, {"limit": 0}, "at least 1"),
        (ROWS, {"dry_run": True}, "Only run has a dry run"),
        (ROWS[:1], {"probes": "date"}, "None of the 1 rows fits date"),
        ([CLEAN | {"faithful": False}], {}, "no row to probe"),
    ):
        with pytest.raises(samejudge.InputError, match=message):
            samejudge.probe(rows, **judge_options | options)
    assert not server.calls
    scored([CLEAN], tools="ragas", metrics="faithfulness")
    with pytest.raises(samejudge.InputError, match="holds a run"):
        samejudge.probe(ROWS, **judge_options)


def test_the_command_samples_rows_and_says_so(command, server, tmp_path):
    (tmp_path / "bot.json").write_text(json.dumps(ROWS))
    judge = ("--judge", "openai:scripted", "--base-url", server.url, "--tools", "llamaindex")
    done = command("probe", "bot.json", *judge, "--probes", "distractors", "--limit", 3)
    assert done.returncode == 0, done.stderr
    assert "9 pairs from 3 rows" in done.stdout
    assert "sample of 3 of 4 rows" in done.stdout
    assert (tmp_path / "runs/bot-probe/probe.html").exists()
