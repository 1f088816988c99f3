"""The ways in which these metrics are known to go wrong, and what samejudge makes of each."""

import json
import math
import sqlite3

import pytest
from ferry import CLEAN, MIXED, REFUSAL, TOOLS, row
from loopback import error, respond, scripted


def answering(kinds, reply):
    return lambda call: reply if call.kind in kinds.split() else None


def test_no_claims_is_told_apart_from_a_failure(scored):
    run = scored([REFUSAL])
    assert run.cell("refusal", "ragas")[["status", "reason"]].tolist() == ["skipped", "no claims"]
    deepeval = run.cell("refusal", "deepeval")
    assert deepeval[["score", "status", "reason"]].tolist() == [1, "flagged", "no claims"]
    assert {run.cell("refusal", tool, view="aligned").reason for tool in TOOLS} == {"no claims"}


def test_a_question_generated_in_another_script_is_flagged(scored, server):
    chinese = row("zh", "渡轮七点开。", ["渡轮七点开。"], "渡轮几点开？")
    english = {"question": "When does the ferry leave?", "noncommittal": 0}
    server.override = answering("AnswerRelevanceOutput", english)
    run = scored([chinese, CLEAN], native_only=True)
    assert [run.cell("zh", tool).score for tool in TOOLS] == [1, 1, 1]
    assert "another script" in run.cell("zh", "ragas", "answer_relevancy").reason
    assert run.cell("clean", "ragas", "answer_relevancy").status == "ok"


def test_a_reply_that_is_cut_off_fails_even_when_its_start_parses(scored, server):
    server.override = lambda call: (
        respond(call, scripted(call), "length") if "Dogs" in json.dumps(call.body) else None
    )
    run = scored([MIXED, CLEAN], max_tokens=300)
    cut = run.scores[run.scores.id == "mixed"]
    assert set(cut.reason) == {"reply cut off: --max-tokens is 300"}
    assert cut.score.isna().all()
    assert set(run.scores[run.scores.id == "clean"].status) == {"ok"}


@pytest.mark.parametrize(
    "wrapping", ["<think>use {verdicts}, yes</think>%s", "done</think>\n%s", "```json\n%s\n```"]
)
def test_wrapped_replies_are_unwrapped_alike_for_every_tool(scored, server, tmp_path, wrapping):
    plain = scored([MIXED], out=tmp_path / "plain")

    def wrapped(call):
        if call.kind != "embedding":
            reply = scripted(call)
            if isinstance(reply, str):
                return wrapping % reply if "think" in wrapping else reply
            return wrapping % json.dumps(reply)
        return None

    server.override = wrapped
    run = scored([MIXED])
    assert run.scores.equals(plain.scores)
    assert any("taken out of" in note for note in run.info.notes)
    ledger = sqlite3.connect(run.folder.path / "calls.sqlite")
    assert any(
        reply.startswith(wrapping[:4]) for (reply,) in ledger.execute("SELECT reply FROM calls")
    )
    ledger.close()


@pytest.mark.parametrize(
    "reply",
    [
        "All claims hold.",
        "{}",
        "<think>hm",
        '{"verdicts": [{"verdict": "maybe"}]}',
        '{"a": "\\ud83d"}',
    ],
)
def test_an_unusable_reply_fails_its_own_cell_only(scored, server, reply):
    server.override = answering("Verdicts", reply)
    run = scored([CLEAN], native_only=True)
    assert run.cell("clean", "deepeval").reason.startswith("unusable reply")
    assert run.scores.status.value_counts().to_dict() == {"ok": 5, "failed": 1}


@pytest.mark.parametrize("verdicts", [[], [{"verdict": "yes"}], [{"verdict": "yes"}] * 4])
def test_a_wrong_verdict_count_flags_the_native_score_and_gives_no_aligned_one(
    scored, server, verdicts
):
    server.override = answering("Verdicts", {"verdicts": verdicts})
    run = scored([MIXED])
    native = run.cell("mixed", "deepeval")
    assert (native.score, native.status) == (1, "flagged")
    assert f"3 claims, {len(verdicts)} verdicts" in native.reason
    for view in ("rescored", "evidence", "claims", "aligned"):
        assert run.cell("mixed", "deepeval", view=view).status == "failed"


@pytest.mark.parametrize(
    ("order", "status"), [([2, 0, 1], "ok"), ([1, 1, 1], "failed"), ([1], "failed")]
)
def test_ragas_verdicts_are_matched_to_the_claims_they_echo(scored, server, order, status):
    def shuffled(call):
        if call.kind == "NLIStatementOutput":
            return {"statements": [scripted(call)["statements"][n] for n in order]}
        return None

    server.override = shuffled
    run = scored([MIXED], tools="ragas")
    assert run.cell("mixed", "ragas", view="aligned").status == status
    if status == "ok":
        assert [claim.label for claim in run.claims("mixed", "ragas")] == ["0", "1", "0"]


def test_full_marks_without_evidence_are_flagged(scored, server):
    server.override = answering("Verdicts", {"verdicts": [{"verdict": "idk"}]})
    run = scored([row("blank", "Tickets cost 4 euros.", [""]), row("none", "It is 4 euros.", [])])
    native = run.cell("blank", "deepeval")
    assert native[["score", "status", "predicate"]].tolist() == [1, "flagged", "uncontradicted"]
    assert run.cell("blank", "deepeval", view="rescored").score == 0
    assert run.cell("none", "llamaindex")[["score", "reason"]].tolist() == [0, "empty context"]


@pytest.mark.parametrize(
    ("reply", "score", "status"),
    [
        ("NO. Yesterday is not mentioned.", 1, "flagged"),
        ("Oui", 0, "flagged"),
        ("", math.nan, "failed"),
        ("**Answer:** Yes, it is.", 1, "ok"),
        ("No.", 0, "ok"),
        ("It is stated there, so YES.", 1, "ok"),
    ],
)
def test_llamaindex_keeps_its_own_reading_of_a_reply(scored, server, reply, score, status):
    server.override = answering("YesNo", reply)
    run = scored([CLEAN], tools="llamaindex")
    cell = run.cell("clean", "llamaindex")
    assert (cell.score, cell.status) == (pytest.approx(score, nan_ok=True), status)
    aligned = run.cell("clean", "llamaindex", view="aligned")
    assert aligned.status == ("ok" if status == "ok" else "failed")


@pytest.mark.parametrize(
    ("reply", "score", "status"),
    [
        ("Score: 2/2", math.nan, "failed"),
        ("Ok [RESULT] 2", 1, "ok"),
        ("Ok [RESULT] 5", 2.5, "flagged"),
    ],
)
def test_llamaindex_relevancy_needs_its_result_tag(scored, server, reply, score, status):
    server.override = answering("Rubric", reply)
    cell = scored([CLEAN], tools="llamaindex").cell("clean", "llamaindex", "answer_relevancy")
    assert (cell.score, cell.status) == (pytest.approx(score, nan_ok=True), status)


def test_a_filtered_call_fails_its_cell_and_is_never_sent_again(scored, server):
    server.override = lambda call: (
        error(400, code="content_filter") if "Dogs" in json.dumps(call.body) else None
    )
    options = {"tools": "ragas", "metrics": "faithfulness", "native_only": True}
    scored([MIXED, CLEAN], **options)
    run = scored([MIXED, CLEAN], **options)
    assert sum("Dogs" in call.prompt for call in server.chats) == 1
    assert run.cell("mixed", "ragas").reason == "request refused: HTTP 400, content_filter"
    assert run.cell("clean", "ragas").score == 1


def test_ragas_cannot_swallow_a_failure_or_multiply_it(scored, server):
    first = []

    def fail_first_prompt(call):
        if call.kind == "ContextRelevanceOutput":
            first.append(call.prompt)
            return "No idea." if call.prompt == first[0] else None
        return None

    server.override = fail_first_prompt
    run = scored([CLEAN], tools="ragas", metrics="context_relevancy", temperature=0.5)
    assert run.cell("clean", "ragas", "context_relevancy").status == "failed"
    assert len(server.chats) == 2


LONG = row("long", "Gate 7 is shut.", [" ".join(f"Gate {n} is shut." for n in range(1200))])


def test_a_prompt_over_the_window_fails_or_is_flagged_as_trimmed(scored, server, tmp_path):
    def when_long(reply):
        return lambda call: reply(call) if len(json.dumps(call.body)) > 16_000 else None

    options = {"metrics": "faithfulness", "native_only": True}
    server.override = when_long(lambda call: error(400, code="context_length_exceeded"))
    assert set(scored([LONG], **options, out=tmp_path / "a").scores.status) == {"failed"}

    usage = {"prompt_tokens": 4096}
    server.override = when_long(lambda call: respond(call, scripted(call), usage=usage))
    run = scored([LONG], **options)
    assert set(run.scores.status) == {"flagged"}
    assert run.scores.reason.str.startswith("prompt may have been trimmed").all()


def test_llamaindex_reads_long_passages_whole_unless_the_server_lists_a_window(
    scored, server, tmp_path
):
    options = {"tools": "llamaindex", "metrics": "faithfulness", "native_only": True}
    assert scored([LONG], **options, out=tmp_path / "a").cell("long", "llamaindex").status == "ok"
    assert len(server.chats) == 1
    server.models = [{"id": "scripted", "max_model_len": 4096}]
    assert scored([LONG], **options, max_tokens=512).info.pin.window == 4096
    assert len(server.chats) > 3


def test_a_change_of_model_is_flagged(scored, server):
    server.override = lambda call: (
        respond(call, scripted(call), model="other") if call.kind == "YesNo" else None
    )
    run = scored([CLEAN], native_only=True)
    assert run.cell("clean", "llamaindex").reason == "model changed: other, not scripted"
