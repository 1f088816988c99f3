import os
import subprocess
import sys

import pytest
from loopback import Loopback

import samejudge
import samejudge.tools  # switches the tools' telemetry off before any test imports one
from samejudge.api.planning import plan
from samejudge.engine.observer import Observer
from samejudge.engine.runner import score
from samejudge.engine.thread import Background
from samejudge.judge import endpoint


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in list(os.environ):
        if name.endswith("_API_KEY") or name.startswith("AZURE_OPENAI"):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    server = Loopback()
    yield server
    server.close()


@pytest.fixture
def judge_options(server, tmp_path, monkeypatch):
    """Keywords that point a run at the loopback judge."""
    monkeypatch.setattr(endpoint, "FIRST_DELAY", 0.001)
    return {
        "judge": "openai:scripted",
        "base_url": server.url,
        "embedder": "openai:counts",
        "out": tmp_path / "run",
        "quiet": True,
    }


class Scored:
    """A scored folder, with its cells by key."""

    def __init__(self, folder, left):
        self.folder, self.left = folder, left
        self.info = folder.info()
        self.scores = folder.scores()

    def cell(self, row, tool, metric="faithfulness", view="native", repeat=0):
        key = ["id", "tool", "metric", "view", "repeat"]
        return self.scores.set_index(key).loc[row, tool, metric, view, repeat]

    def claims(self, row, tool, metric="faithfulness", view="native"):
        judged = self.folder.claims([row])
        return next(j.claims for j in judged if (j.tool, j.metric, j.view) == (tool, metric, view))


@pytest.fixture
def scored(judge_options):
    """Run the engine without the report, which most tests do not need."""

    def scored(rows, **options):
        job = plan(rows, **judge_options | options)
        with job.folder.claimed():
            return Scored(job.folder, Background(score(job, Observer())).result())

    return scored


@pytest.fixture
def command(tmp_path):
    """Run the real command line in a child process."""

    def command(*arguments, wait=True):
        argv = [sys.executable, "-m", samejudge.__name__, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        start = subprocess.run if wait else subprocess.Popen
        return start(argv, cwd=tmp_path, **pipes)

    return command
