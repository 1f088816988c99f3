"""Whatever goes wrong, no reply is lost, no score is wrong and no key goes astray."""

import json
import signal
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random
from urllib.parse import urlsplit

import pytest
from aiohttp import web
from ferry import CLEAN, MIXED, distinct
from loopback import DROP, HANG, Loopback, error, respond, scripted

import samejudge
from samejudge import InputError, Unfinished
from samejudge.judge.ledger import Ledger
from samejudge.judge.presets import PRESETS, address_of
from samejudge.store.files import PARTIAL
from samejudge.store.folder import RunFolder
from samejudge.tools import Adapter, Outcome

# One call for each row.
QUICK = {"tools": "llamaindex", "metrics": "faithfulness", "native_only": True}
QUICK_FLAGS = ["--tools", "llamaindex", "--metrics", "faithfulness", "--native-only"]
RESULTS = ["rows.jsonl", "claims.jsonl", "scores.csv", "run.json"]


@pytest.fixture
def folder(judge_options):
    return judge_options["out"]


@pytest.fixture
def run_command(command, flags, folder, tmp_path):
    """`samejudge run` on the judge and the folder that `scored` uses."""

    def run_command(rows, *options, **how):
        (tmp_path / "bot.json").write_text(json.dumps(rows))
        return command("run", "bot.json", *flags, "--out", folder, *options, **how)

    return run_command


@pytest.fixture
def other_server():
    server = Loopback()
    yield server
    server.close()


def quick_scores(count):
    """What the script makes of `distinct(count)`: both of a row's claims must hold."""
    return [float(n % 2 == 0 and n % 3 == 0) for n in range(count)]


def contents(folder, names=None):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.name: path.read_bytes() for path in files if not names or path.name in names}


def sent(calls):
    return Counter(json.dumps(call.body) for call in calls if call.kind != "Ready")


# Kills


def interrupt(process, server, number, stop=signal.SIGKILL):
    """Signal the process as its request of this number arrives. Returns its standard error."""
    server.override = lambda call: (
        process.send_signal(stop) if server.calls[number - 1 : number] == [call] else None
    )
    _, errors = process.communicate()
    server.override = lambda call: None
    return errors


@pytest.mark.parametrize("seed", range(4))
def test_a_kill_at_a_random_request_costs_only_the_calls_in_flight(
    run_command, scored, server, folder, tmp_path, seed
):
    rows, temperature = distinct(6), seed % 2
    scored(rows, temperature=temperature, out=tmp_path / "calm")
    needed, moment = sent(server.calls), Random(seed).randrange(3, len(server.calls))
    server.calls.clear()
    process = run_command(rows, "--temperature", temperature, "--concurrency", 3, wait=False)
    interrupt(process, server, moment)
    assert process.returncode == -signal.SIGKILL

    assert scored(rows, temperature=temperature).left is None
    assert contents(folder, RESULTS) == contents(tmp_path / "calm", RESULTS)
    assert (sent(server.calls) - needed).total() <= 3


def test_a_kill_during_the_judges_check_pins_nothing(run_command, scored, server):
    process = run_command(distinct(6), *QUICK_FLAGS, "--judge", "openai:mistyped", wait=False)
    interrupt(process, server, 1)
    assert process.returncode == -signal.SIGKILL
    assert server.chats == []
    assert list(scored(distinct(6), **QUICK).scores.score) == quick_scores(6)


@pytest.mark.parametrize("name", [*RESULTS, "report.html"])
def test_a_kill_while_a_file_is_written_leaves_the_old_one_and_costs_no_call(
    run_command, judge_options, scored, server, folder, name
):
    samejudge.run(distinct(6), **judge_options | QUICK)
    whole = contents(folder, [*RESULTS, "report.html"])
    scored(distinct(3), **QUICK)
    old = (folder / name).read_bytes()
    server.calls.clear()
    kill = f"""
import os, sys
def kill(event, arguments):
    if event == "os.rename" and os.path.basename(arguments[1]) == {name!r}:
        os.kill(os.getpid(), 9)
sys.addaudithook(kill)"""
    assert run_command(distinct(6), *QUICK_FLAGS, setup=kill).returncode == -signal.SIGKILL
    assert (folder / name).read_bytes() == old

    samejudge.run(distinct(6), **judge_options | QUICK)
    assert contents(folder, whole) == whole
    assert server.calls == []
    assert list(folder.rglob(f"*{PARTIAL}")) == []


def test_a_kill_between_the_scores_and_run_json_leaves_the_run_unfinished(
    run_command, scored, folder
):
    scored(distinct(6), **QUICK)
    kill = """
import os, sys
renamed = []
def kill(event, arguments):
    if event == "os.rename":
        renamed.append(os.path.basename(arguments[1]))
        if "scores.csv" in renamed and renamed[-1] == "run.json":
            os.kill(os.getpid(), 9)
sys.addaudithook(kill)"""
    assert run_command(distinct(3), *QUICK_FLAGS, setup=kill).returncode == -signal.SIGKILL
    left = RunFolder(folder)
    assert (len(left.scores()), left.info().status) == (3, "running")


def test_ctrl_c_writes_what_is_finished_and_the_run_resumes(run_command, scored, server, folder):
    server.latency = 0.05
    process = run_command(distinct(200), *QUICK_FLAGS, "--concurrency", 2, wait=False)
    errors = interrupt(process, server, 10, signal.SIGINT)
    assert process.returncode == 130
    assert "Traceback" not in errors
    stopped = samejudge.load(folder)
    assert (stopped.info.status, set(stopped.scores.status)) == ("unfinished", {"ok", "pending"})

    assert list(scored(distinct(200), **QUICK).scores.score) == quick_scores(200)
    assert len(server.chats) <= 200 + 2


# The judge

NO_REPLY = {
    "429": lambda call: error(429),
    "500": lambda call: error(500),
    "dropped": lambda call: DROP,
    "hung": lambda call: HANG,
    "half a body": lambda call: web.Response(text='{"choices": [{"message": {"content": "YES"'),
    "a web page": lambda call: web.Response(text="<html>Bad gateway</html>"),
}
BAD_REPLY = {
    "cut off": lambda call: respond(call, "The", "length") if "messages" in call.body else None,
    "prose": lambda call: "Sure!" if "response_format" in call.body else None,
}


@pytest.mark.parametrize("faults", [NO_REPLY, NO_REPLY | BAD_REPLY], ids=["lost", "also bad"])
def test_three_faulty_replies_in_ten_give_no_wrong_score(scored, server, tmp_path, faults):
    truth = scored(distinct(8), out=tmp_path / "calm").scores
    attempts, met = Counter(), set()

    def faulty(call):
        body = json.dumps(call.body)
        attempts[body] += 1
        chance = Random(f"{attempts[body]} {body}")  # the same faults in any order of arrival
        if chance.random() >= 0.3:
            return None
        met.add(name := chance.choice(list(faults)))
        return faults[name](call)

    server.override = faulty
    stormy = scored(distinct(8), timeout=1).scores
    assert met == set(faults)
    server.override = lambda call: None
    resumed = scored(distinct(8)).scores
    for scores in (stormy, resumed):
        kept = scores.score.notna()
        assert kept.mean() > (0.9 if faults is NO_REPLY else 0.5)
        assert scores[kept].equals(truth[kept])
    lost = resumed.reason[resumed.score.isna()]
    assert lost.str.match("reply cut off|unusable reply").all()
    assert lost.empty == (faults is NO_REPLY)


@pytest.mark.parametrize(
    "down",
    [*NO_REPLY.values(), lambda call: error(400, code="billing"), lambda call: error(401)],
    ids=[*NO_REPLY, "no credit", "key revoked"],
)
def test_a_judge_that_goes_down_stops_the_run_soon_and_fails_no_cell(scored, server, down):
    scored(distinct(20), **QUICK)
    server.calls.clear()
    server.override = down
    run = scored(distinct(100), concurrency=4, timeout=0.2, **QUICK)
    assert run.info.status == "unfinished"
    assert server.url in run.left
    assert list(run.scores.status) == ["ok"] * 20 + ["pending"] * 80
    assert len(sent(server.calls)) <= 4
    server.override = lambda call: None
    assert list(scored(distinct(100), **QUICK).scores.score) == quick_scores(100)


def test_a_run_that_has_stopped_retries_nothing(scored, server):
    def revoked_during_an_outage(call):
        if call.kind == "YesNo":
            return error(401) if len(server.chats) == 4 else error(503, {"Retry-After": "1"})
        return None

    server.override = revoked_during_an_outage
    run = scored(distinct(10), concurrency=4, **QUICK)
    assert set(run.scores.status) == {"pending"}
    assert list(sent(server.calls).values()) == [1] * 4


def test_a_judge_that_hangs_for_good_is_not_waited_for_request_by_request(scored, server):
    scored(distinct(1), **QUICK)
    server.calls.clear()
    server.override = lambda call: HANG
    assert scored(distinct(100), timeout=0.5, **QUICK).info.status == "unfinished"
    assert min(sent(server.calls).values()) < 3


def test_rows_that_the_judge_never_answers_do_not_block_the_others(scored, server):
    bad = [f"Ferry {n} " for n in range(16)]
    server.override = lambda call: error(500) if any(b in call.prompt for b in bad) else None
    assert scored(distinct(30), concurrency=1, **QUICK).info.status == "unfinished"
    for _ in range(2):
        run = scored(distinct(30), concurrency=1, **QUICK)
        assert list(run.scores.status) == ["failed"] * 16 + ["ok"] * 14


def test_a_judge_that_goes_down_midway_is_exit_3(run_command, server, folder):
    server.override = lambda call: DROP if len(server.calls) > 10 else None
    hurry = "from samejudge.judge import endpoint; endpoint.FIRST_DELAY = 0.001"
    done = run_command(distinct(60), *QUICK_FLAGS, "--concurrency", 4, setup=hurry)
    assert done.returncode == 3
    assert f"No answer from the address {server.url}" in done.stderr
    assert set(samejudge.load(folder).scores.status) == {"ok", "pending"}


def test_concurrency_backs_off_under_rate_limits_and_recovers(scored, server):
    limited = []

    def three_at_once_for_a_while(call):
        if len(server.calls) - len(limited) < 60:
            server.peak = 0
            if server.in_flight > 3:
                limited.append(call)
                return error(429)
        return None

    server.latency, server.override = 0.1, three_at_once_for_a_while
    run = scored(distinct(240), concurrency=10, **QUICK)
    assert list(run.scores.score) == quick_scores(240)
    assert 0 < len(limited) < 60
    assert server.peak == 10


# The tools


def test_a_function_that_exits_fails_its_own_cell(scored):
    def mine(row):
        return 1 if row.id == "clean" else sys.exit("no model file")

    run = scored([MIXED, CLEAN], **QUICK | {"tools": [mine]})
    assert list(run.scores.status) == ["failed", "ok"]
    assert run.cell("mixed", "mine").reason.endswith("SystemExit, no model file")


@pytest.mark.parametrize("stop", [SystemExit, KeyboardInterrupt])
def test_a_tool_that_exits_as_it_loads_ends_the_run(scored, stop):
    class Quitter(Adapter):
        def load(self):
            raise stop("no licence")

        async def score(self, row, metric, judge):
            return Outcome(1)

    with pytest.raises(stop, match="no licence"):
        scored([CLEAN], **QUICK | {"tools": [Quitter]})
    assert list(scored([CLEAN], **QUICK).scores.score) == [1]


# The budget


def test_the_budget_is_never_passed_and_each_command_goes_on(run_command, scored, server):
    bills = []

    def dearest(call):
        if call.kind == "Ready":
            return None
        bills.append((10 * len(call.prompt) + 30 * 500) / 1e6)
        usage = {"prompt_tokens": len(call.prompt), "completion_tokens": 500}
        return respond(call, scripted(call), usage=usage)

    server.latency, server.override = 0.02, dearest
    limits = ["--budget", 0.3, "--price", "10,30", "--max-tokens", 500]
    done = run_command(distinct(30), *QUICK_FLAGS, *limits)
    assert done.returncode == 3
    assert "budget of $0.3" in done.stderr
    for _ in range(2):
        assert 0.25 < sum(bills) <= 0.3
        bills.clear()
        run = scored(distinct(30), budget=0.3, price=(10, 30), max_tokens=500, **QUICK)
    assert list(run.scores.score) == quick_scores(30)
    assert len(server.chats) == 30


def test_the_checks_of_the_judge_count_against_the_budget(scored, server):
    def bill_checks_and_refuse_rows(call):
        usage = {"prompt_tokens": 20, "completion_tokens": 100}
        return respond(call, {"ready": True}, usage=usage) if call.kind == "Ready" else error(403)

    server.override = bill_checks_and_refuse_rows
    options = {"price": (0, 10), "max_tokens": 100, "concurrency": 1, **QUICK}  # $0.001 a check
    with pytest.raises(Unfinished, match="budget"):
        scored(distinct(20), budget=0.0005, **options)
    assert server.calls == []
    assert "budget" in scored(distinct(20), budget=0.0055, **options).left
    assert sum(call.kind == "Ready" for call in server.calls) == 5


def test_a_budget_without_a_price_is_refused_before_any_call(run_command, server):
    done = run_command([CLEAN], "--budget", 5)
    assert (done.returncode, server.calls) == (2, [])
    assert "--price" in done.stderr


# The folder


def test_a_disk_that_fills_under_the_ledger_stops_the_run(scored, server, monkeypatch):
    opened = Ledger.__init__

    def with_little_room(self, connection):
        connection.execute("PRAGMA max_page_count = 20")
        opened(self, connection)

    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "__init__", with_little_room)
        with pytest.raises(Unfinished, match="disk is full"):
            scored(distinct(60), concurrency=2, **QUICK)
    assert list(scored(distinct(60), **QUICK).scores.score) == quick_scores(60)
    assert len(server.chats) <= 60 + 4


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["rows.jsonl", "scores.csv"])
def test_a_disk_that_fills_under_the_results_leaves_the_old_ones(
    judge_options, scored, server, folder, name
):
    scored(distinct(3), **QUICK)
    old = contents(folder, ["rows.jsonl", "claims.jsonl", "scores.csv"])
    (folder / f"{name}{PARTIAL}").symlink_to("/dev/full")
    with pytest.raises(Unfinished, match="No space left"):
        samejudge.run(distinct(6), **judge_options | QUICK)
    assert contents(folder, old) == old
    assert list(scored(distinct(6), **QUICK).scores.score) == quick_scores(6)
    assert len(server.chats) == 6


@pytest.mark.parametrize(
    "damage",
    [
        lambda ledger: b"\xff" * 100 + ledger[100:],
        lambda ledger: ledger[:4096] + b"\xff" * (len(ledger) - 4096),
        lambda ledger: ledger[: len(ledger) // 2],
    ],
    ids=["header", "pages", "cut short"],
)
def test_a_damaged_ledger_is_named_and_nothing_is_overwritten(scored, server, folder, damage):
    scored(distinct(6), **QUICK)
    ledger = folder / "calls.sqlite"
    ledger.write_bytes(damage(ledger.read_bytes()))
    before = contents(folder)
    with pytest.raises(InputError, match=r"calls\.sqlite is damaged"):
        scored(distinct(6), **QUICK)
    assert contents(folder) == before
    assert len(server.chats) == 6
    ledger.unlink()
    assert list(scored(distinct(6), **QUICK).scores.score) == quick_scores(6)


@pytest.mark.parametrize("spoiled", [b"\x00" * 4, b"\xff" * 4], ids=["not JSON", "not UTF-8"])
def test_damage_inside_a_judgement_is_named_and_costs_no_call(scored, server, folder, spoiled):
    def execute(*statement):
        with closing(sqlite3.connect(folder / "calls.sqlite", autocommit=True)) as connection:
            connection.execute(*statement)

    scored(distinct(6), **QUICK)
    old = contents(folder, ["scores.csv"])
    execute("UPDATE judgements SET judgement = CAST(? AS TEXT)", [spoiled])
    with pytest.raises(InputError, match=r"calls\.sqlite is damaged.*DELETE FROM judgements"):
        scored(distinct(6), **QUICK)
    assert contents(folder, old) == old
    execute("DELETE FROM judgements")
    assert list(scored(distinct(6), **QUICK).scores.score) == quick_scores(6)
    assert len(server.chats) == 6


def test_a_second_process_is_refused_and_the_first_goes_on(run_command, scored, server):
    second = []

    def start_another(call):
        if len(server.calls) > 3 and not second:
            second.append(run_command([MIXED], *QUICK_FLAGS, "--timeout", 0.1))

    server.override = start_another
    assert list(scored(distinct(6), **QUICK).scores.score) == quick_scores(6)
    assert second[0].returncode == 2
    assert "Another samejudge process" in second[0].stderr
    assert len(server.chats) == 6


def test_a_folder_of_a_newer_format_is_left_alone(scored, folder):
    scored([CLEAN], **QUICK)
    info = folder / "run.json"
    info.write_text(json.dumps(json.loads(info.read_text()) | {"format": 99}))
    before = contents(folder)
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        scored([MIXED], **QUICK)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("name", "out"),
    [("thesis.txt", ""), ("scores.csv", ""), ("run.json", ""), ("thesis.txt", "thesis.txt")],
)
def test_an_out_that_holds_other_files_is_left_alone(scored, server, tmp_path, name, out):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(InputError, match=name):
        scored([CLEAN], out=tmp_path / out)
    written = {name: content for name, content in contents(tmp_path).items() if content}
    assert (written, server.calls) == ({name: b'{"mine": 1}'}, [])


@pytest.mark.parametrize(("kind", "data"), [("probe", [distinct(2)]), ("check", [])])
def test_a_run_leaves_a_probes_or_a_checks_folder_alone(judge_options, server, folder, kind, data):
    options = judge_options | {"tools": "llamaindex"}
    getattr(samejudge, kind)(*data, limit=12, **options)
    before = contents(folder)
    server.calls.clear()
    with pytest.raises(InputError, match=f"holds a {kind}"):
        samejudge.run([CLEAN], **options)
    assert (contents(folder), server.calls) == (before, [])


# Keys and side effects

HOMES = {
    "openai": ("api.openai.com", "OPENAI_API_KEY"),
    "azure": ("mine.example", "AZURE_OPENAI_API_KEY"),
    "anthropic": ("api.anthropic.com", "ANTHROPIC_API_KEY"),
    "gemini": ("generativelanguage.googleapis.com", "GEMINI_API_KEY"),
    "openrouter": ("openrouter.ai", "OPENROUTER_API_KEY"),
    "vllm": ("localhost", "VLLM_API_KEY"),
    "llamacpp": ("localhost", "LLAMA_API_KEY"),
    "ollama": ("localhost", None),
}


@pytest.fixture
def keys(monkeypatch):
    """Every provider has a key: "hush-" and the name of its variable."""
    for _, variable in HOMES.values():
        if variable:
            monkeypatch.setenv(variable, f"hush-{variable}")


def keys_in(*headers):
    values = (value for each in headers for value in each.values())
    return {value.partition("hush-")[2] for value in values if "hush-" in value}


@pytest.mark.parametrize("provider", PRESETS)
def test_a_key_is_addressed_to_its_own_provider(keys, monkeypatch, provider):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", "https://mine.example")
    monkeypatch.setenv("OPENAI_BASE_URL", "https://elsewhere.example")
    host, variable = HOMES[provider]
    address = address_of(provider, None)
    url = urlsplit(address.route("chat/completions"))
    assert (url.scheme, url.hostname) == ("http" if host == "localhost" else "https", host)
    assert keys_in(address.headers) == {variable} - {None}
    assert "hush" not in repr(address)


def test_the_judge_and_the_embedder_get_only_their_own_keys(
    keys, scored, server, other_server, monkeypatch
):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", other_server.origin)
    scored([CLEAN], judge="gemini:m", embedder="azure:small", tools="ragas", native_only=True)
    assert keys_in(*(call.headers for call in server.calls)) == {"GEMINI_API_KEY"}
    assert keys_in(*(call.headers for call in other_server.calls)) == {"AZURE_OPENAI_API_KEY"}


def test_neither_a_redirect_nor_a_proxy_takes_a_key_from_a_local_judge(
    keys, scored, server, other_server, monkeypatch
):
    monkeypatch.setenv("http_proxy", other_server.origin)
    monkeypatch.setenv("no_proxy", "")
    moved = {"Location": f"{other_server.url}/chat/completions"}
    server.override = lambda call: error(307, moved) if call.kind == "YesNo" else None
    assert list(scored([CLEAN], **QUICK).scores.status) == ["failed"]
    assert other_server.calls == []


def test_a_key_that_the_judge_echoes_is_in_no_file_and_no_output(keys, run_command, server, folder):
    def echo(call):
        said = f"{call.headers['Authorization']} at {call.path}"
        if "Ferry 1 " in call.prompt:
            return error(400, message=said)
        if "Ferry 2 " in call.prompt:
            return error(400, code="content_filter", message=said)
        if "Ferry 3 " in call.prompt:
            return web.Response(status=503, text=said, headers={"Retry-After": "3600"})
        return error(401, message=said) if "Ferry 4 " in call.prompt else None

    server.override = echo
    address = ["--base-url", f"{server.url}?token=hush-token"]
    done = run_command(distinct(5), *QUICK_FLAGS, *address, "--concurrency", 1)
    assert "refused the key in OPENAI_API_KEY" in done.stderr
    assert "hush" not in done.stdout + done.stderr
    files = contents(folder)
    assert files["scores.csv"].count(b"Bearer [key] at") == 3
    assert "report.html" in files
    assert [name for name, content in files.items() if b"hush" in content] == []


WATCH = """
import asyncio, atexit, json, os, sys, tempfile
tempfile.gettempdir()  # tries the folder out with a file
reached, written, task = set(), set(), asyncio.Task
def watch(event, arguments):
    match event, arguments:
        case ("socket.connect" | "socket.sendto"), (_, address):
            reached.add(str(address))
        case ("socket.getaddrinfo" | "socket.gethostbyname"), _:
            reached.add(str(arguments[:2]))
        case "open", (str(path), _, flags) if flags & (os.O_WRONLY | os.O_RDWR):
            written.add(os.path.abspath(path))
        case "os.mkdir", (path, *_) if not os.path.exists(path):
            written.add(os.path.abspath(path))
        case ("sqlite3.connect", (path,)) | ("os.rename", (_, path, *_)):
            written.add(os.path.abspath(path))
sys.dont_write_bytecode = True
sys.addaudithook(watch)
@atexit.register
def tell():
    untouched = asyncio.Task is task and "LEAKED" not in os.environ
    print(json.dumps([sorted(reached), sorted(written), untouched]))
"""


def test_a_run_touches_only_its_judge_its_folder_and_the_cache(
    keys, run_command, server, folder, tmp_path, monkeypatch
):
    home, cache = tmp_path / "home", tmp_path / "cache"
    (home / ".config/matplotlib").mkdir(parents=True)  # matplotlib would make it, empty
    (tmp_path / ".env").write_text("LEAKED=1")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    done = run_command([MIXED], setup=WATCH)
    assert done.returncode == 0, done.stderr
    reached, written, untouched = json.loads(done.stdout.splitlines()[-1])
    assert reached == [str(("127.0.0.1", urlsplit(server.url).port))]
    assert str(folder / "scores.csv") in written
    allowed = (folder, cache, "/dev/null")
    assert [path for path in written if not any(map(Path(path).is_relative_to, allowed))] == []
    assert untouched
    assert contents(home) == {}
    assert not any(b"hush" in content for content in contents(tmp_path).values())
