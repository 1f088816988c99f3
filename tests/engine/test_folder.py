"""What a run folder keeps from one command to the next."""

import json

from ferry import CLEAN, INVENTED, MIXED, distinct, row
from loopback import error

from samejudge.api.planning import plan
from samejudge.tools.deepeval import DeepEval

QUICK = {"tools": "llamaindex", "metrics": "faithfulness", "native_only": True}


def test_changed_rows_cost_only_their_own_calls(scored, server):
    scored([CLEAN, MIXED], **QUICK)
    server.calls.clear()
    run = scored([CLEAN, INVENTED | {"id": "mixed"}], **QUICK)
    assert ["captain" in call.prompt for call in server.calls] == [True]
    assert [each.answer for each in run.folder.rows()] == [CLEAN["answer"], INVENTED["answer"]]
    assert list(scored([MIXED], **QUICK).scores.id) == ["mixed"]
    assert len(server.calls) == 1


def test_a_bad_row_fails_its_own_cells_only(scored):
    run = scored([CLEAN, row("bad", "Fine.", [["nested", 1], 2.5, {"x": None}])])
    assert set(run.scores[run.scores.id == "clean"].status) == {"ok"}
    assert run.scores[run.scores.id == "bad"].reason.str.startswith("bad row").all()


def test_awkward_ids_come_back_as_given_and_cannot_run_in_a_spreadsheet(scored):
    ids = ["007", "NA", "=1+1", "'=x", "-12", 'a,"b"']
    run = scored([CLEAN | {"id": each} for each in ids], **QUICK)
    assert list(run.scores.id) == ids
    assert "\n=" not in (run.folder.path / "scores.csv").read_text()


def test_a_new_first_row_costs_only_its_own_calls_at_any_temperature(scored, server):
    rows = [{key: each[key] for key in each if key != "id"} for each in distinct(5)]
    scored(rows[1:], temperature=0.5, **QUICK)
    scored(rows, temperature=0.5, **QUICK)
    assert len(server.chats) == 5


def test_changed_settings_under_one_name_are_judged_afresh(scored):
    for penalize, score in ((False, 1), (True, 0.5)):
        tool = DeepEval(name="deepeval", penalize_ambiguous_claims=penalize)
        assert scored([INVENTED], **QUICK | {"tools": [tool]}).scores.score[0] == score


def test_an_edited_function_leaves_no_old_score_behind(scored, server):
    def with_score(value):
        async def mine(row, judge):
            await judge.text(f"{row.id} {value}")
            return value

        return QUICK | {"tools": [mine], "concurrency": 1}

    scored(distinct(20), **with_score(0.1))
    server.override = lambda call: error(402) if len(server.calls) > 25 else None
    assert set(scored(distinct(20), **with_score(0.9)).scores.score.dropna()) == {0.9}


def test_different_data_gets_different_default_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("v1", "v2"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "eval.json").write_text(json.dumps([CLEAN]))
    given = [[CLEAN], [MIXED], "v1/eval.json", "v2/eval.json", [CLEAN]]
    assert len({plan(data).folder.path for data in given}) == 4
