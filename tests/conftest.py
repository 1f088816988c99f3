import os
import signal
import subprocess
import sys

import pytest
from loopback import Loopback

from samejudge.api.planning import plan
from samejudge.core.cache import cache_folder
from samejudge.engine.observer import Observer
from samejudge.engine.runner import score
from samejudge.engine.thread import Background
from samejudge.judge import endpoint

# A background job starts with Ctrl-C ignored, which the tests' child processes would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True, scope="session")
def private_environment(tmp_path_factory):
    """Neither the user's keys nor their judge checks. Models already converted are borrowed."""
    cache = tmp_path_factory.mktemp("cache")
    for model in cache_folder().glob("*.gguf"):
        (cache / model.name).symlink_to(model.resolve())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SAMEJUDGE_CACHE", str(cache))
        for name in list(os.environ):
            if name.endswith("_API_KEY") or name.startswith("AZURE_OPENAI"):
                patch.delenv(name)
        yield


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


@pytest.fixture
def flags(server):
    """The same judge on the command line."""
    return ["--judge", "openai:scripted", "--base-url", server.url, "--embedder", "openai:counts"]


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
    """Run the real command line in a child process, after any `setup` code."""

    def command(*arguments, wait=True, setup=""):
        program = ["-c", f"{setup}\nimport samejudge.__main__"] if setup else ["-m", "samejudge"]
        argv = [sys.executable, *program, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        start = subprocess.run if wait else subprocess.Popen
        return start(argv, cwd=tmp_path, **pipes)

    return command
