"""--dry-run: what a job would take, from the tools' real prompts and stand-in replies."""

import json
import random
import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path
from typing import Any

from samejudge.core.errors import InputError
from samejudge.core.pin import Pin
from samejudge.core.rows import Row
from samejudge.engine.book import Book
from samejudge.engine.job import Job
from samejudge.engine.runner import pin_for
from samejudge.engine.scheduler import load
from samejudge.judge.client import Client
from samejudge.judge.embeddings import read_embedding
from samejudge.judge.ledger import Ledger
from samejudge.judge.messages import Json, Reply, Request
from samejudge.judge.slots import Brake
from samejudge.judge.tokens import least_tokens

SAMPLE_ROWS = 200
_WORDS_PER_CLAIM = 12
_TOKENS_PER_PIECE = 1.12
_REASON = "The passages state this in so many words, so it follows from them."
# Seconds for a call, a prompt token and a reply token. The embedded judge's are for two cores,
# with the prompts' fixed openings cached.
_HOSTED_PACE = (0.5, 0, 1 / 60)
_EMBEDDED_PACE = (0, 1 / 60, 1 / 9)


@dataclass(frozen=True)
class Forecast:
    tool: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    seconds: float | None


async def forecast(job: Job) -> list[Forecast]:
    """The work still to do, by tool, scaled up from a sample. Nothing is sent or written."""
    pin = pin_for(job, job.folder.info() if job.folder.started else None)
    path = job.folder.path / "calls.sqlite"
    with ExitStack() as stack:
        scratch = stack.enter_context(Ledger.open(Path(":memory:")))
        ledger = stack.enter_context(Ledger.open(path)) if path.exists() else scratch
        work = list(Book(job, ledger).open_tasks())
        sample = random.Random(pin.seed).sample(work, min(len(work), SAMPLE_ROWS))
        stand_in = _StandIn(job.dataset.rows, ledger)
        client = Client(pin, scratch, stand_in, stand_in, Brake(), 1)
        for adapter in job.adapters:
            stand_in.tool = adapter.name
            stand_in.totals[adapter.name] = [0, 0, 0]
            if not adapter.asks_judge:
                continue
            load(adapter)
            for index, tasks in sample:
                for task in (task for task in tasks if task.adapter is adapter):
                    done = await task.run(job.dataset.rows[index], client, index)
                    if not done.final and done.reasons:
                        raise InputError(f"Cannot estimate {adapter.name}: {done.reasons[0]}")
    scale = len(work) / len(sample) if sample else 0
    return [
        _priced(job, pin, tool, *(round(total * scale) for total in totals))
        for tool, totals in stand_in.totals.items()
    ]


def _priced(job: Job, pin: Pin, tool: str, calls: int, read: int, written: int) -> Forecast:
    price = job.judge.price_for(pin)
    pace = _EMBEDDED_PACE if pin.provider == "local" else _HOSTED_PACE
    seconds = (calls * pace[0] + read * pace[1] + written * pace[2]) / job.judge.slots_for(pin)
    cost = price.of(read, written) if price else None
    return Forecast(tool, calls, read, written, cost, None if pin.provider == "batch" else seconds)


@dataclass
class _StandIn:
    """Replies of the right shape and about the right length, made from the row's own words."""

    rows: Sequence[Row]
    ledger: Ledger
    tool: str = ""
    totals: dict[str, list[int]] = field(default_factory=dict)

    async def reply(self, request: Request, priority: int) -> Reply:
        body = json.loads(request.body)
        if "messages" not in body:
            return read_embedding({"data": [{"embedding": [1]}]})
        if known := self.ledger.reply(request.key):
            return known
        prompt = "\n".join(message["content"] for message in body["messages"])
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        if schema:
            text = json.dumps(_Filler(self.rows[priority], schema).fill(schema), ensure_ascii=False)
        else:
            text = f"{_REASON * 5} [RESULT] 2" if "[RESULT]" in prompt else "YES"
        sizes = (1, *(round(least_tokens(each) * _TOKENS_PER_PIECE) for each in (prompt, text)))
        self.totals[self.tool] = [
            sum(pair) for pair in zip(self.totals[self.tool], sizes, strict=True)
        ]
        return Reply(text)


class _Filler:
    """An instance of a JSON schema, with one list item for each stretch of the answer."""

    def __init__(self, row: Row, schema: Json) -> None:
        self._row, self._schema = row, schema

    def fill(self, schema: Json, name: str = "", number: int = 1, claim: str = "") -> Any:
        match schema:
            case {"$ref": str(reference)}:
                defined = self._schema["$defs"][reference.rpartition("/")[2]]
                return self.fill(defined, name, number, claim)
            case {"anyOf": [*_, last]}:
                return self.fill(last, name, number, claim)
            case {"enum": [first, *_]}:
                return first
            case {"properties": dict(fields)}:
                return {key: self.fill(each, key, number, claim) for key, each in fields.items()}
            case {"items": dict(item)}:
                stretches = enumerate(self._stretches(name), 1)
                return [self.fill(item, name, *stretch) for stretch in stretches]
            case {"type": "string"}:
                return _REASON if name == "reason" or not claim else claim
            case {"type": "null"}:
                return None
        return number if name == "claim" else 1

    def _stretches(self, name: str) -> list[str]:
        on_passages = name == "truths" or "Contextual" in self._schema.get("title", "")
        text = " ".join(self._row.contexts) if on_passages else self._row.answer
        words = re.findall(r"\S{1,12}", text)
        # Each prompt splits in its own words, so no later request is shared by accident.
        mark = self._schema.get("title", "")
        return [
            f"{mark} {' '.join(each)}" for each in batched(words, _WORDS_PER_CLAIM, strict=False)
        ]
