"""Embeddings, kept in the ledger like any other reply."""

import asyncio
import base64
import json
from array import array
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from samejudge.judge.messages import Json, Reply, Request

if TYPE_CHECKING:
    from samejudge.judge.onnx_embedder import OnnxEmbedder


def read_embedding(body: Json) -> Reply:
    tokens = (body.get("usage") or {}).get("prompt_tokens") or 0
    return Reply(_packed(body["data"][0]["embedding"]), input_tokens=tokens)


def vector_of(reply: Reply) -> list[float]:
    return array("f", base64.b64decode(reply.text)).tolist()


def _packed(vector: Iterable[float]) -> str:
    return base64.b64encode(array("f", vector)).decode()


class LocalEmbeddings:
    """An ONNX model, loaded when the ledger first lacks a text."""

    def __init__(self, model: str, say: Callable[[str], None]) -> None:
        self._repo, _, self._revision = model.partition("@")
        self._say = say
        self._model: OnnxEmbedder | None = None
        self._turn = asyncio.Lock()

    async def reply(self, request: Request, priority: int) -> Reply:
        async with self._turn:
            return await asyncio.to_thread(self._embed, json.loads(request.body)["input"][0])

    def _embed(self, text: str) -> Reply:
        from samejudge.judge.onnx_embedder import OnnxEmbedder

        self._model = self._model or OnnxEmbedder(self._repo, self._revision or None, self._say)
        return Reply(_packed(self._model.embed(text).tolist()))
