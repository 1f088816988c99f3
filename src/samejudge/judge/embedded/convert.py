"""Safetensors of the SmolLM family to a Q4_0 GGUF file, one tensor at a time."""

import json
import math
import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401 (teaches numpy bfloat16)
import numpy as np
from gguf import GGMLQuantizationType as Precision
from huggingface_hub.utils.tqdm import tqdm
from numpy.typing import NDArray
from safetensors import safe_open

_ROWS_AT_ONCE = 4096
"""The embedding table alone would take 1 GB as float32."""


@dataclass(frozen=True)
class _Tensor:
    shard: Path
    key: str
    shape: tuple[int, ...]

    @property
    def precision(self) -> Precision:
        if len(self.shape) == 1:
            return Precision.F32
        # The embedding table is also the output layer, where rounding costs most.
        return Precision.Q8_0 if "embed_tokens" in self.key else Precision.Q4_0

    @property
    def size(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.precision))

    def quantised(self, head_size: int) -> NDArray[Any]:
        with safe_open(self.shard, "numpy") as shard:
            weights = shard.get_tensor(self.key)
        if self.key.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates the two halves of a head; llama.cpp rotates adjacent pairs.
            halves = weights.reshape(-1, 2, head_size // 2, self.shape[1])
            weights = halves.swapaxes(1, 2).reshape(self.shape)
        parts = np.split(weights, range(_ROWS_AT_ONCE, len(weights), _ROWS_AT_ONCE))
        return np.concat([gguf.quantize(part.astype(np.float32), self.precision) for part in parts])


def convert(
    config_file: Path, tokeniser: Path, shards: Sequence[Path], pre_tokeniser: str, out: Path
) -> None:
    config = json.loads(config_file.read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = [tensor for shard in shards for tensor in _tensors(shard)]

    with closing(gguf.GGUFWriter(out, config["model_type"])) as writer:
        _describe_network(writer, config, head_size)
        _describe_tokeniser(writer, config, json.loads(tokeniser.read_bytes()), pre_tokeniser)
        for tensor in tensors:
            name = names[tensor.key.removesuffix(".weight")] + ".weight"
            writer.add_tensor_info(
                name, tensor.shape, np.dtype(np.float32), tensor.size, tensor.precision
            )
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        # The hub's bar, so that downloading and converting look alike and hide together.
        for tensor in tqdm(tensors, desc="Converting", leave=False, disable=None):  # type: ignore[no-untyped-call]
            writer.write_tensor_data(tensor.quantised(head_size))
    with out.open("ab") as file:
        os.fsync(file)


def _tensors(path: Path) -> list[_Tensor]:
    with safe_open(path, "numpy") as shard:
        keys = shard.keys()
        return [_Tensor(path, key, tuple(shard.get_slice(key).get_shape())) for key in keys]


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any], head_size: int) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokeniser(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokeniser: dict[str, Any], pre_tokeniser: str
) -> None:
    kind = gguf.TokenType
    tokens = {id: (text, kind.NORMAL) for text, id in tokeniser["model"]["vocab"].items()} | {
        added["id"]: (added["content"], kind.CONTROL if added["special"] else kind.USER_DEFINED)
        for added in tokeniser["added_tokens"]
    }
    texts, kinds = zip(*(tokens[id] for id in range(config["vocab_size"])), strict=True)
    merges = tokeniser["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokeniser)
    writer.add_token_list(texts)
    writer.add_token_types(kinds)
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
