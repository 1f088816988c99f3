"""Requests to the judge, and what can come of them."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol, override

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from samejudge.core.pin import Pin

type Json = dict[str, Any]
type Prompt = str | list[dict[str, str]]
"""Chat messages, or the text of a single user message."""

MALFORMED = (LookupError, TypeError, AttributeError, ValueError)

type Finish = Literal["stop", "length", "refused"]


class Request(NamedTuple):
    key: str
    """Its name in the ledger and in batch files. A digest, so it reveals nothing."""
    body: str
    """The JSON that goes on the wire."""


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    finish: Finish = "stop"
    model: str = ""
    input_tokens: int = 0
    output_tokens: int = 0

    @classmethod
    def from_completion(cls, body: Json) -> Reply:
        """Read a whole chat completion. Any other body raises one of MALFORMED."""
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, ending = choice["message"], choice.get("finish_reason") or ""
        finish = _finish(ending.lower())
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        if message.get("refusal") or finish == "refused":
            text, finish = message.get("refusal") or ending, "refused"
        return cls(
            text.encode(errors="replace").decode(),  # JSON can spell half a surrogate pair
            finish,
            str(body.get("model") or ""),
            int(usage.get("prompt_tokens") or 0),
            int(usage.get("completion_tokens") or 0),
        )


def _finish(ending: str) -> Finish:
    """Servers have their own words for each ending, and most of them mean a whole reply."""
    if re.search("abort|error|fail|cancel|interrupt|timeout|insufficient", ending):
        raise ValueError("the completion broke off")
    if re.search("filter|refusal|safety|recitation", ending):
        return "refused"
    return "length" if re.search("length|max_?tokens", ending) else "stop"


class Source(Protocol):
    """Where replies come from when the ledger has none."""

    async def reply(self, request: Request, priority: int) -> Reply: ...


# Neither error below is a ValueError or a TypeError, which LlamaIndex and DeepEval swallow.


class CallFailed(Exception):
    """A cell's request gave nothing usable. The message is the cell's reason."""

    def __init__(self, reason: str, *, final: bool = True) -> None:
        super().__init__(reason)
        self.final = final
        """False when no reply came, so that the next run tries again."""


class Waiting(Exception):
    """A request must wait for a batch, the budget or the judge's return."""


def chat_request(
    pin: Pin,
    prompt: Prompt,
    schema: type[BaseModel] | Json | None = None,
    sample: tuple[object, ...] = (),
    grammar: str | None = None,
) -> Request:
    """The one place where a request gets its settings.

    Requests that differ in `sample` are separate draws, each with a seed derived from the pin's.
    A `grammar` does for free text what a schema does for JSON. Only the embedded judge takes one.
    """
    body: Json = {
        "model": pin.model,
        "messages": [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt,
        "temperature": pin.temperature,
        "seed": int(digest(repr((pin.seed, sample)))[:7], 16) if sample else pin.seed,
        pin.dialect.limit_name: pin.max_tokens,
        "response_format": _response_format(schema),
        "grammar": grammar if pin.provider == "local" else None,
    }
    sent = {k: v for k, v in body.items() if v is not None and k not in pin.dialect.dropped}
    text = json.dumps(sent | pin.extra_body)
    return Request(digest(f"{text}{sample}"), text)


def embedding_request(pin: Pin, text: str) -> Request:
    body = json.dumps({"model": pin.embedder.partition(":")[2], "input": [text]})
    return Request(digest(body), body)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _response_format(schema: type[BaseModel] | Json | None) -> Json | None:
    if schema is None:
        return None
    if isinstance(schema, dict):
        return {"type": "json_schema", "json_schema": {"name": "Reply", "schema": schema}}
    return _strict_format(schema)


@cache
def _strict_format(model: type[BaseModel]) -> Json:
    schema = model.model_json_schema(schema_generator=_StrictSchema)
    return {
        "type": "json_schema",
        "json_schema": {"name": model.__name__, "strict": True, "schema": schema},
    }


class _StrictSchema(GenerateJsonSchema):
    """The subset that OpenAI enforces: closed objects, every field required, no defaults."""

    @override
    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return super().model_schema(schema) | {"additionalProperties": False}

    @override
    def field_is_required(self, field: Any, total: bool) -> bool:
        return True

    @override
    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])
