"""Resuming, and what can go wrong with the run folder."""

import json
import sqlite3

import pytest
from ferry import CLEAN, INVENTED, MIXED, distinct, row

from samejudge import InputError, Unfinished
from samejudge.judge.ledger import Ledger
from samejudge.store.folder import RunFolder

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


def test_a_folder_with_other_files_is_left_alone(scored, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match=r"thesis\.txt"):
        scored([CLEAN], out=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_a_folder_in_use_is_refused(scored, judge_options):
    with RunFolder(judge_options["out"]).claimed(), pytest.raises(InputError, match="Another"):
        scored([CLEAN])


def test_a_newer_format_is_refused(scored):
    path = scored([CLEAN], **QUICK).folder.path / "run.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": 99}))
    with pytest.raises(InputError, match="format 99"):
        scored([CLEAN], **QUICK)


def test_a_damaged_ledger_is_named_and_nothing_is_overwritten(scored):
    run = scored([CLEAN], **QUICK)
    ledger = run.folder.path / "calls.sqlite"
    damaged = ledger.read_bytes()[:4096] + b"\xff" * 20_000
    ledger.write_bytes(damaged)
    with pytest.raises(InputError, match=r"calls\.sqlite is damaged"):
        scored([CLEAN], **QUICK)
    assert ledger.read_bytes() == damaged
    assert run.folder.scores().equals(run.scores)


def test_a_full_disk_stops_the_run_and_fails_no_cell(scored, server, monkeypatch):
    opened = Ledger.__init__

    def with_little_room(self, connection: sqlite3.Connection):
        connection.execute("PRAGMA max_page_count = 20")
        opened(self, connection)

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "__init__", with_little_room)
        with pytest.raises(Unfinished, match="disk is full"):
            scored(distinct(60), concurrency=2, **QUICK)
    assert set(scored(distinct(60), **QUICK).scores.status) == {"ok"}
    assert len(server.chats) <= 60 + 4
