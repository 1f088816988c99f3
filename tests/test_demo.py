"""samejudge demo."""

import pytest

import samejudge
from samejudge.data.cases import DEMO_CASES, bundled_cases


def test_the_recorded_demo_replays_every_case_with_no_download(command, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = command("demo", "--recorded")
    assert done.returncode == 0, done.stderr
    run = samejudge.load(tmp_path / "runs/demo-recorded")
    assert run.info.rows == len(bundled_cases().rows)
    assert set(run.scores.status) <= {"ok", "flagged", "skipped"}
    assert all(case in done.stdout for case in DEMO_CASES)
    assert "Blind spot" in done.stdout
    page = (run.path / "report.html").read_text()
    assert "recorded and model-written" in page
    assert "the judge reported no token counts" in page


def test_a_recording_never_answers_for_other_settings(tmp_path):
    options = {"tools": "llamaindex", "native_only": True, "quiet": True}
    with pytest.raises(samejudge.Unfinished, match="recording lacks"):
        samejudge.demo(recorded=True, seed=1, out=tmp_path / "run", **options)


def test_the_live_demo_takes_judge_options_and_prints_each_case_as_it_comes(judge_options, capsys):
    run = samejudge.demo(**judge_options | {"quiet": False})
    assert list(run.rows.id) == list(DEMO_CASES)
    progress = capsys.readouterr().err
    assert all(case in progress for case in DEMO_CASES)
    assert progress.count("faithfulness, aligned") == len(DEMO_CASES)
