"""A run folder of format 1 opens in every later version.

The engine wrote the fixture from five bundled cases and their recorded replies. Only its report
pages were removed. Never write it again: a change that breaks it needs a migration.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import samejudge

FIXTURE = Path(__file__).parent / "fixtures" / "format-1"


@pytest.fixture
def run(tmp_path):
    return samejudge.load(shutil.copytree(FIXTURE, tmp_path / "run"))


def calls(run):
    with closing(sqlite3.connect(run.path / "calls.sqlite")) as ledger:
        return ledger.execute("SELECT key, reply FROM calls ORDER BY key").fetchall()


def test_it_opens_whole(run):
    assert (run.info.status, run.info.pin.judge) == ("finished", "batch:large-model")
    assert list(run.rows.language) == ["en", "en", "en", "en", "zh"]
    assert len(run.scores) == len((FIXTURE / "scores.csv").read_bytes().splitlines()) - 1
    native = run.scores.query("id == 'one-slip' and metric == 'faithfulness' and view == 'native'")
    assert list(native.score) == [0.8, 0.8, 0, 0.8]
    claim = run.claims.query("id == 'founder-exclusivity' and kind.notna()").iloc[0]
    assert (claim.tool, claim.label, claim.kind) == ("reference", "misleading", "exclusivity")
    assert run.summary.info.signature == run.info.signature
    assert "unsupported" in str(run.explain("true-but-absent"))


def test_its_report_is_rebuilt(run):
    page = run.report().read_text(encoding="utf-8")
    assert "founder-exclusivity" in page
    assert "recorded and model-written" in page.lower()


def test_it_resumes_without_a_request(run):
    scores, replies = run.scores, calls(run)
    rows = run.rows[["id", "question", "answer", "contexts"]]
    # A batch judge that lacked a reply would write its request and raise Unfinished.
    resumed = samejudge.run(rows, judge="batch:large-model", out=run.path, quiet=True)
    assert resumed.scores.equals(scores)
    assert calls(resumed) == replies
