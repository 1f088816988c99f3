"""Time samejudge beside the tools' own runners and a hand-written script, on a loopback judge.

    python experiments/benchmark_speed.py --rows 10,1000 --latency 0.2

Every contender is a fresh process on the same distinct rows, so start-up counts. The floor is
calls x latency / slots, with the chat calls counted at the server. Embeddings come back at once.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import samejudge

HERE = Path(__file__).resolve().parent / "speed"
WORDS = (
    "harbour timetable passenger ticket morning island crossing weather deck captain summer "
    "service leaves arrives costs carries from with after before the a every daily north"
)
CONTENDERS = ("command", "cached", "python", "aligned", "script", "runners")


def write_rows(path: Path, count: int) -> None:
    """Rows of an ordinary size: three passages of 80 words and an answer of 40."""
    chance, words = random.Random(0), WORDS.split()

    def text(row: int, sentences: int) -> str:
        return " ".join(
            f"Ferry {row} {' '.join(chance.choices(words, k=8))}." for _ in range(sentences)
        )

    with path.open("w") as file:
        for n in range(count):
            passages = [text(n, 8) for _ in range(3)]
            row = {"question": text(n, 1)[:-1] + "?", "answer": text(n, 4), "contexts": passages}
            file.write(json.dumps(row) + "\n")


@contextmanager
def judge(latency: float, slots: int) -> Iterator[str]:
    argv = [sys.executable, HERE / "judge.py", str(latency), str(slots)]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f"http://127.0.0.1:{server.stdout.readline().strip()}"
        finally:
            server.kill()


def arguments(contender: str, url: str, slots: int) -> tuple[list[str], str | None]:
    """The contender's arguments to Python, and the run folder that it writes."""
    if contender in ("script", "runners"):
        return [str(HERE / "baselines.py"), contender, "rows.jsonl", url, str(slots)], None
    out = "command" if contender == "cached" else contender
    options = {"judge": "openai:judge", "base_url": url, "embedder": "openai:vectors", "out": out}
    options |= {"concurrency": slots}
    if contender == "python":
        return [
            "-c",
            f"import samejudge as s; s.run('rows.jsonl', native_only=True, **{options})",
        ], out
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    flags += ["--native-only"] * (contender != "aligned")
    return ["-m", "samejudge", "run", "rows.jsonl", *flags], out


def measure(contender: str, origin: str, slots: int, folder: Path) -> tuple[float, int, float]:
    """Seconds, chat calls and peak megabytes."""

    def calls() -> int:
        with urlopen(f"{origin}/calls") as response:
            return int(response.read())

    argv, out = arguments(contender, f"{origin}/v1", slots)
    before, start = calls(), time.perf_counter()
    with (folder / "log").open("w") as log:
        child = subprocess.Popen([sys.executable, *argv], cwd=folder, stdout=log, stderr=log)
        _, child.returncode, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if child.returncode or (out and samejudge.load(folder / out).scores["score"].isna().any()):
        sys.exit(f"{contender} did not score every cell:\n{(folder / 'log').read_text()[-2000:]}")
    return seconds, calls() - before, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="10,1000,10000")
    parser.add_argument("--latency", type=float, default=0.2)
    parser.add_argument("--slots", type=int, default=32)
    parser.add_argument("--contenders", default=",".join(CONTENDERS))
    options = parser.parse_args()
    print(
        "| Rows | Contender | Calls | Seconds | x floor | x first | Peak MB |\n" + "|---" * 7 + "|"
    )
    with judge(options.latency, options.slots) as origin:
        for count in map(int, options.rows.split(",")):
            with TemporaryDirectory() as folder:
                write_rows(Path(folder, "rows.jsonl"), count)
                first = None
                for contender in options.contenders.split(","):
                    if contender == "runners" and count > 1000:
                        continue
                    seconds, calls, peak = measure(contender, origin, options.slots, Path(folder))
                    first = first or seconds
                    floor = calls * options.latency / options.slots
                    over = f"{seconds / floor:.2f}" if floor else ""
                    print(
                        f"| {count:,} | {contender} | {calls:,} | {seconds:.1f} | {over} "
                        f"| {seconds / first:.2f} | {peak:,.0f} |",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
