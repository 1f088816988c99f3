"""Replies kept outside a run folder, to replay through the real tools."""

import json
from compression import zstd
from pathlib import Path

from samejudge.judge.ledger import Ledger
from samejudge.judge.messages import Reply, Request

RECORDED = (
    "The replies are recorded and model-written: a large model gave them once, through batch "
    "files and with no pinned sampling. The real tools read them again for this run."
)


def record(ledger: Ledger, path: Path) -> None:
    """Save every reply under its request's digest. The requests themselves are left out."""
    with zstd.open(path, "wt", level=19, encoding="utf-8") as file:
        for key, reply in ledger.replies():
            file.write(json.dumps([key, reply.text, reply.finish], ensure_ascii=False) + "\n")


def replay(path: Path, ledger: Ledger) -> None:
    with zstd.open(path, "rt", encoding="utf-8") as lines:
        for key, text, finish in map(json.loads, lines):
            ledger.record(Request(key, ""), Reply(text, finish))
