"""Time the embedded judge beside the same model called row by row.

    python experiments/benchmark_embedded.py --rows 3

Every contender serves the same file, template, window and threads, and scores native faithfulness
in the three tools. One more row goes first and is timed apart: it reads the prompts' openings.
"""

import argparse
import os
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from tempfile import TemporaryDirectory
from typing import Any

import samejudge
from samejudge.data.cases import bundled_cases
from samejudge.judge import embedded
from samejudge.judge.embedded.settings import server_settings

CONTENDERS = ("samejudge", "defaults", "uncached")


@contextmanager
def served(contender: str, model: Any) -> Iterator[str]:
    """`defaults` is llama.cpp's server as it comes. `uncached` remembers only its last prompt."""
    if contender == "samejudge":
        with embedded.serve(model, context_window=None, say=print) as endpoint:
            os.environ["OPENAI_API_KEY"] = endpoint.key
            yield endpoint.base_url
        return
    import xllamacpp

    ours = server_settings(
        model.fetch(print),
        name=model.name,
        template=model.prompting.template,
        window=embedded.DEFAULT_WINDOW,
        key=os.environ.setdefault("OPENAI_API_KEY", "benchmark"),
    )
    settings = xllamacpp.CommonParams()
    settings.model.path = ours.model.path
    for name in (
        "hostnames",
        "api_keys",
        "chat_template",
        "enable_reasoning",
        "n_ctx",
        "verbosity",
    ):
        setattr(settings, name, getattr(ours, name))
    settings.cpuparams.n_threads = settings.cpuparams_batch.n_threads = ours.cpuparams.n_threads
    if contender == "uncached":
        settings.n_parallel, settings.cache_ram_mib = 1, 0
    server = xllamacpp.Server(settings)
    yield f"{server.listening_address}/v1"


def seconds_for(rows: list[dict[str, Any]], url: str, max_tokens: int) -> float:
    with TemporaryDirectory() as out:
        start = time.perf_counter()
        samejudge.run(
            rows,
            judge="openai:embedded",
            base_url=url,
            metrics="faithfulness",
            native_only=True,
            concurrency=1,
            max_tokens=max_tokens,
            timeout=3600,
            out=out,
            quiet=True,
        )
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3)
    parser.add_argument("--model", help="a built-in model other than the default")
    parser.add_argument("--max-tokens", type=int, default=2048)
    parser.add_argument("--contenders", default=",".join(CONTENDERS))
    options = parser.parse_args()
    cases = random.Random(0).sample(bundled_cases().rows, options.rows + 1)
    first, *rows = (
        {k: asdict(row)[k] for k in ("question", "answer", "contexts")} for row in cases
    )
    print(
        "| Contender | First row, seconds | Seconds a further row | x first |\n" + "|---" * 4 + "|"
    )
    fastest = None
    for contender in options.contenders.split(","):
        with served(contender, embedded.find_model(options.model)) as url:
            opening = seconds_for([first], url, options.max_tokens)
            groups = [rows] if contender == "samejudge" else [[row] for row in rows]
            each = sum(seconds_for(group, url, options.max_tokens) for group in groups) / len(rows)
        fastest = fastest or each
        print(f"| {contender} | {opening:.0f} | {each:.0f} | {each / fastest:.2f} |", flush=True)


if __name__ == "__main__":
    main()
