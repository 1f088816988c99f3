"""--ray on a real cluster of two nodes, on loopback."""

import json
import multiprocessing
import os
import secrets
import signal
import sys
import threading
from pathlib import Path

import pytest
from loopback import DROP, HANG

from samejudge.api.planning import plan
from samejudge.core.errors import InputError
from samejudge.store.folder import RunFolder
from samejudge.tools import Adapter, Outcome, as_tool

ray = pytest.importorskip("ray")

from ray.cluster_utils import Cluster  # noqa: E402

from samejudge.engine.cluster.session import LOCAL_NODE, confined  # noqa: E402

ROWS = [
    {
        "id": f"r{n}",
        "question": f"When does ferry {n} leave?",
        "answer": f"Ferry {n} leaves at {n % 3}. It is free on day {n}.",
        "contexts": [f"Ferry {n} leaves at 1."],
    }
    for n in range(12)
]
KEY = "sk-kept-on-the-driver"


def probe(trail):
    """A quick tool that asks twice, and notes the node and the process that it ran in."""

    class Probe(Adapter):
        metrics = ("faithfulness",)

        async def score(self, row, metric, judge):
            (trail / f"{ray.get_runtime_context().get_node_id()}.{os.getpid()}").touch()
            await judge.text(f"First: {row.answer}")
            await judge.text(f"Second: {row.answer}")
            return Outcome(1)

    trail.mkdir()
    return {"tools": [Probe], "native_only": True}


@pytest.fixture(scope="module", autouse=True)
def token():
    """Without one, Ray would write a token to the home folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
        yield


class TestTwoNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def address():
        with confined():
            cluster = Cluster()
            try:
                for _ in range(2):
                    cluster.add_node(node_ip_address="127.0.0.1", **LOCAL_NODE)
                yield cluster.address
            finally:
                cluster.shutdown()

    def test_the_folder_equals_one_machines(self, address, scored, server, tmp_path):
        alone = scored(ROWS)
        calls = len(server.chats)
        server.peak, server.latency = 0, 0.02
        spread = scored(ROWS, ray=address, concurrency=3, out=tmp_path / "spread")
        assert spread.left is None
        assert spread.scores.equals(alone.scores)
        ids = [row["id"] for row in ROWS]
        assert list(spread.folder.claims(ids)) == list(alone.folder.claims(ids))
        assert spread.info.usage == alone.info.usage
        assert len(server.chats) == 2 * calls
        assert server.peak == 3

    def test_the_workers_end_before_the_connection(self, address, scored, monkeypatch, tmp_path):
        states, shutdown = [], ray.shutdown

        def note_states():
            states.extend(actor["State"] for actor in ray._private.state.actors().values())
            shutdown()

        monkeypatch.setattr(ray, "shutdown", note_states)
        scored(ROWS[:1], ray=address, concurrency=2, **probe(tmp_path / "trail"))
        assert set(states) == {"DEAD"}

    def test_a_killed_worker_loses_nothing(self, address, scored, server, tmp_path):
        trail, killed = tmp_path / "trail", []

        def kill(call):
            if not killed and "Second" in call.prompt:
                killed.append(int(next(trail.iterdir()).suffix[1:]))
                os.kill(killed[0], signal.SIGKILL)
            return None if call.kind == "Ready" else "Noted."

        server.override, server.latency = kill, 0.05
        run = scored(ROWS, ray=address, concurrency=2, **probe(trail))
        assert run.left is None
        assert set(run.scores.score) == {1}
        assert len(server.chats) == 2 * len(ROWS)
        assert len({path.stem for path in trail.iterdir()}) == 2  # nodes
        assert len(list(trail.iterdir())) == 3  # processes

    def test_a_judge_that_goes_down_stops_every_worker(self, address, scored, server, tmp_path):
        server.override = lambda call: DROP if len(server.chats) > 4 else None
        run = scored(ROWS, ray=address, concurrency=2, **probe(tmp_path / "trail"))
        assert "repeat the command" in run.left
        assert "pending" in set(run.scores.status) <= {"ok", "pending"}

    def test_the_budget_is_shared(self, address, scored, server, tmp_path):
        options = {"budget": 0.01, "price": (0, 100), "max_tokens": 20, "concurrency": 2}
        run = scored(ROWS, ray=address, **options, **probe(tmp_path / "trail"))
        assert "budget" in run.left
        assert 0 < sum(usage.cost for usage in run.info.usage) <= 0.01

    def test_the_nodes_serve_the_embedded_judge(self, address, scored, tmp_path, monkeypatch):
        monkeypatch.setattr("samejudge.judge.embedded.serve", None)  # the driver cannot
        judge = {"judge": "local:HuggingFaceTB/SmolLM2-135M-Instruct", "base_url": None}
        options = {"embedder": "local", "max_tokens": 8, **probe(tmp_path / "trail")}
        run = scored(ROWS[:2], ray=address, **judge, **options)
        assert run.left is None
        assert run.info.usage[0].calls >= 2
        assert run.info.usage[0].output_tokens > 0

    def test_a_node_that_lacks_a_tool_leaves_the_work_pending(self, address, scored):
        class Absent(Adapter):
            def load(self):
                raise ImportError("no such library")

            async def score(self, row, metric, judge):
                return Outcome(1)

        run = scored(ROWS, ray=address, tools=[Absent], native_only=True)
        assert "absent cannot be imported: no such library" in run.left
        assert set(run.scores.status) == {"pending"}

    def test_ctrl_c_stops_every_worker(self, address, command, server, tmp_path):
        (tmp_path / "rows.json").write_text(json.dumps(ROWS))
        judge = ["--judge", "openai:scripted", "--base-url", server.url, "--concurrency", 1]
        arguments = ["run", "rows.json", *judge, "--tools", "deepeval", "--native-only"]

        def interrupt(call):
            if len(server.chats) == 25:
                child.send_signal(signal.SIGINT)
                return HANG
            return None

        server.override = interrupt
        child = command(*arguments, "--ray", address, wait=False)
        _, errors = child.communicate()
        assert "Traceback" not in errors
        assert len(server.chats) == 25
        statuses = set(RunFolder(tmp_path / "runs" / "rows").scores().status)
        assert statuses == {"ok", "pending"}

    def test_the_callers_connection_stays_open(self, address, scored, tmp_path):
        with ray.init(address):
            assert scored(ROWS, ray="auto", **probe(tmp_path / "trail")).left is None
            assert ray.is_initialized()

    def test_a_function_runs_on_a_worker_unless_it_cannot_travel(self, address, scored, server):
        driver = os.getpid()

        def plain(row, judge):
            return judge.text(row.answer) == "Noted." and os.getpid() != driver

        async def awaiting(row, judge):
            return await judge.text(row.answer) == "Noted." and os.getpid() != driver

        def holding(lock, name):
            def on_driver(row):
                with lock:
                    return os.getpid() == driver

            return as_tool(on_driver, name=name)

        server.override = lambda call: None if call.kind == "Ready" else "Noted."
        held = [holding(threading.Lock(), "thread"), holding(multiprocessing.Lock(), "process")]
        run = scored(ROWS, ray=address, tools=[plain, awaiting, *held], native_only=True)
        assert list(run.scores.score) == [1] * 4 * len(ROWS)


def test_a_local_cluster_keeps_to_loopback_and_logs_no_key(scored, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    seen = {}

    def look(call):
        seen["addresses"] = {node["NodeManagerAddress"] for node in ray.nodes()}
        seen["session"] = Path(ray._private.worker._global_node.get_session_dir_path())

    server.override = look
    assert scored(ROWS, ray="local", **probe(tmp_path / "trail")).left is None
    assert not ray.is_initialized()
    assert seen["addresses"] == {"127.0.0.1"}
    assert KEY in server.chats[0].headers["Authorization"]
    files = [path for path in (*seen["session"].rglob("*"), *tmp_path.rglob("*")) if path.is_file()]
    names = {path.name for path in files}
    assert "raylet.out" in names
    assert "dashboard.log" not in names
    assert not any(KEY.encode() in path.read_bytes() for path in files)


def test_without_the_extra_the_install_line_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"pip install .*\[ray\]"):
        plan(ROWS, ray="local")
