"""samejudge run, as a user meets it."""

import asyncio
import json
import subprocess
import sys

import pandas as pd
import pytest
from ferry import CLEAN, MIXED, distinct

import samejudge

FILES = {
    "run.json", "calls.sqlite", "rows.jsonl", "claims.jsonl", "scores.csv", "summary.json",
    "report.html", "report.md",
}  # fmt: skip


@pytest.fixture
def data(tmp_path):
    path = tmp_path / "bot.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in distinct(30)))
    return path


def python(code, folder):
    argv = [sys.executable, "-c", code]
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().splitlines()[-1]


def test_a_scored_folder_needs_no_tool_and_no_call(command, scored, server, data, flags, tmp_path):
    scored(data, limit=3, out=tmp_path / "runs/bot")
    server.calls.clear()
    no_tools = "import sys; sys.modules.update(ragas=None, deepeval=None, llama_index=None)"
    done = command("run", data, *flags, "--limit", 3, setup=no_tools)
    assert (done.returncode, server.calls) == (0, []), done.stderr
    assert all(word in done.stdout for word in ("Ragas", "DeepEval", "LlamaIndex", "report.html"))
    assert {path.name for path in (tmp_path / "runs/bot").iterdir()} >= FILES


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", [], "rows.csv"),
        ("question,reply,contexts\nq,a,c\n", [], "answer"),
        ("id,answer,contexts\n1,a,c\n1,b,c\n", [], "rows.csv"),
        ("answer,contexts\na,c\n", ["--tools", "regas"], "Did you mean 'ragas'"),
        ("answer,contexts\na,c\n", ["--extra-body", '{"seed": 1}'], "cannot set seed"),
        ("answer,contexts\na,c\n", ["--concurrency", "0"], "--concurrency must be at least 1"),
    ],
)
def test_bad_input_exits_2_before_any_call(
    command, server, flags, tmp_path, text, options, message
):
    (tmp_path / "rows.csv").write_text(text)
    done = command("run", "rows.csv", *flags, *options)
    assert (done.returncode, server.calls) == (2, [])
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_waiting_batch_exits_3_and_says_what_to_do(command, data):
    done = command("run", data, "--judge", "batch:m", "--tools", "llamaindex", "--limit", 2)
    assert done.returncode == 3
    assert "requests-1.jsonl" in done.stderr
    assert "--batch-results" in done.stderr


def test_run_and_arun_work_inside_a_running_loop(judge_options, tmp_path):
    async def notebook():
        frame = pd.DataFrame([CLEAN, MIXED])
        blocking = samejudge.run(frame, **judge_options)
        return blocking, await samejudge.arun(frame, **judge_options | {"out": tmp_path / "b"})

    blocking, awaited = asyncio.run(notebook())
    assert set(blocking.scores.status) == {"ok"}
    assert blocking.scores.equals(awaited.scores)


def test_they_also_work_after_nest_asyncio_has_patched_the_process(judge_options, tmp_path):
    options = judge_options | {"out": "run", "native_only": True}
    code = f"""
import asyncio, nest_asyncio, samejudge
nest_asyncio.apply()
async def notebook():
    first = samejudge.run([{CLEAN}], **{options})
    second = await samejudge.arun([{MIXED}], **{options} | dict(out="second"))
    print(set(first.scores.status) | set(second.scores.status))
asyncio.run(notebook())
"""
    assert python(code, tmp_path) == "{'ok'}"


def test_help_imports_nothing_heavy(tmp_path):
    code = """
import sys
from samejudge.cli import app
app(["--help"], standalone_mode=False)
print({"ragas", "deepeval", "llama_index", "pandas", "matplotlib", "numpy"} & set(sys.modules))
"""
    assert python(code, tmp_path) == "set()"


def test_the_embedded_judge_scores_a_row_for_real(tmp_path):
    judge = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
    options = {"max_tokens": 100, "native_only": True, "quiet": True}
    run = samejudge.run([CLEAN], judge=judge, out=tmp_path / "run", **options)
    assert run.info.status == "finished"
    assert run.info.pin.revision
    assert run.scores.score.notna().any()
    assert not run.scores.reason.str.contains("no reply|refused|tool error").any()
    assert sum(usage.output_tokens for usage in run.info.usage) > 0


def test_a_tool_that_starts_early_imports_nothing_as_it_scores(judge_options, tmp_path):
    options = judge_options | {"out": "run", "tools": "deepeval"}
    code = f"""
import asyncio, sys
from samejudge.api.planning import plan
from samejudge.engine import observer, runner
job = plan([{MIXED}], metrics="faithfulness,answer_relevancy,context_relevancy", **{options})
class Watch(observer.Observer):
    def started(self, *_):
        for adapter in job.adapters:
            assert not adapter.imports_late
            adapter.load()
        self.before = set(sys.modules)
    def stopped(self):
        new = {{name.split(".")[0] for name in sys.modules.keys() - self.before}}
        print(new - sys.stdlib_module_names)
with job.folder.claimed():
    asyncio.run(runner.score(job, Watch()))
"""
    assert python(code, tmp_path) == "set()"


def test_even_a_tiny_embedded_judge_gives_a_rubric_that_llamaindex_can_read(scored):
    judge = {"judge": "local:HuggingFaceTB/SmolLM2-135M-Instruct", "base_url": None}
    run = scored([CLEAN], tools="llamaindex", metrics="answer_relevancy", native_only=True, **judge)
    assert run.scores.score.notna().all()
