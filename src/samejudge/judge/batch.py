"""The judge as files in OpenAI's Batch format."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from samejudge.core.errors import InputError
from samejudge.judge.endpoint import error_message, is_lasting
from samejudge.judge.ledger import Ledger
from samejudge.judge.messages import MALFORMED, Json, Reply, Request, Waiting
from samejudge.judge.prices import Budget
from samejudge.judge.slots import Brake
from samejudge.store.files import replacing

# The service's limits for one file.
MAX_REQUESTS = 50_000
MAX_BYTES = 200_000_000


@dataclass
class Batch:
    """Collects the requests that are ready."""

    ledger: Ledger
    brake: Brake
    budget: Budget | None = None
    keys: set[str] = field(default_factory=set)

    async def reply(self, request: Request, priority: int) -> Reply:
        if request.key not in self.keys:
            if self.budget:
                if not await self.budget.reserve(request):
                    raise self.brake.pull(self.budget.reached)
                self.budget.settle(request, Reply(""))
            self.ledger.add_batched(request)
            self.keys.add(request.key)
        raise Waiting("batch")

    def write(self, folder: Path) -> list[Path]:
        """Replace the request files. Digest order says nothing of rows or tools."""
        for stale in folder.glob("requests-*.jsonl"):
            stale.unlink()
        paths = []
        for number, lines in groupby(self._numbered_lines(), key=lambda item: item[0]):
            folder.mkdir(exist_ok=True)
            paths.append(folder / f"requests-{number}.jsonl")
            with replacing(paths[-1]) as file:
                file.writelines(line for _, line in lines)
        return paths

    def _numbered_lines(self) -> Iterator[tuple[int, str]]:
        number, requests, size = 1, 0, 0
        for request in filter(None, map(self.ledger.batched, sorted(self.keys))):
            line = (
                f'{{"custom_id": "{request.key}", "method": "POST", '
                f'"url": "/v1/chat/completions", "body": {request.body}}}\n'
            )
            if requests == MAX_REQUESTS or size + len(line) > MAX_BYTES:
                number, requests, size = number + 1, 0, 0
            requests, size = requests + 1, size + len(line)
            yield number, line


def take_results(path: Path, ledger: Ledger) -> str:
    """Put a result or error file into the ledger, and say what it held."""
    counts: Counter[str] = Counter()
    cause = ""
    for result in _results(path):
        if (request := ledger.batched(result["custom_id"])) is None:
            counts["for another run"] += 1
            continue
        try:
            reply = Reply.from_completion(result["response"]["body"])
        except MALFORMED:
            cause = error_message((result.get("response") or {}).get("body") or result)
            if not is_lasting(cause):
                counts["errors to send again"] += 1
                continue
            reply = Reply(cause, "refused")
        ledger.record(request, reply)
        counts["refused" if reply.finish == "refused" else "replies"] += 1
    if set(counts) == {"for another run"}:
        raise InputError(f"{path} answers none of this run's requests. Check --out and --judge.")
    summary = ", ".join(f"{count:,} {what}" for what, count in counts.items()) or "nothing"
    return f"{path}: {summary}." + (f" Last error: {cause}" if cause else "")


def _results(path: Path) -> Iterator[Json]:
    if not path.is_file():
        raise InputError(f"--batch-results: there is no file {path}.")
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                result = json.loads(line)
            except ValueError as error:
                raise InputError(f"{path}, line {number}: not JSON ({error}).") from None
            match result:
                case {"custom_id": str(), "response": dict()} | {"custom_id": str(), "error": _}:
                    yield result
                case _:
                    raise InputError(
                        f"{path}, line {number}: not a batch result, which has a custom_id "
                        "and a response or an error."
                    )
