"""A checkpoint's tensors, read a layer at a time and arranged as the graph multiplies by them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from math import prod
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy, and so safetensors, about bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tabcall.errors import ModelError
from tabcall_export.config import Config

Floats = NDArray[np.float32]

_EMBEDDING, _HEAD = "model.embed_tokens.weight", "lm_head.weight"
_BLOCK_VALUES = 2**22


@dataclass(frozen=True)
class Linear:
    """`x @ weight.T + bias`. The weight keeps its stored type, and is widened only a block at a time."""

    name: str
    weight: NDArray[Any]
    bias: Floats | None = None
    parts: int = 1
    """Equal runs of outputs that are cut into blocks alike."""

    def blocks(self, values: int = _BLOCK_VALUES, tile: int = 1) -> Iterator[Floats]:
        """The weight in fp32, as runs of at most so many values: whole tiles of rows, then those left."""
        for part in np.split(self.weight, self.parts):
            outputs, inputs = part.shape
            tiled, rows = outputs - outputs % tile, values // (inputs * tile) * tile
            for start, end in pairwise(sorted({*range(0, tiled, rows), tiled, outputs})):
                yield part[start:end].astype(np.float32)

    def __call__(self, x: Floats) -> Floats:
        y = np.concatenate([x @ block.T for block in self.blocks()], axis=1)
        return y if self.bias is None else y + self.bias


@dataclass(frozen=True, kw_only=True)
class Layer:
    """Query heads are ordered by their place in their group first, and by key head second.

    That is the order in which attention wants them, so the graph need not transpose.
    """

    attention_norm: Floats
    qkv: Linear
    head_norm: Floats | None
    """A row for each query head, then for each key head."""
    output: Linear
    mlp_norm: Floats
    gate_up: Linear
    down: Linear


class Weights:
    def __init__(self, files: Sequence[Path], config: Config) -> None:
        self.config = config
        self._files: dict[str, Path] = {}
        self._sizes: dict[str, int] = {}
        for path in files:
            with _open(path) as file:
                for name in file.keys():  # noqa: SIM118  (not a dict)
                    self._files[name] = path
                    self._sizes[name] = prod(file.get_slice(name).get_shape())

    @property
    def parameters(self) -> int:
        return sum(size for name, size in self._sizes.items() if not (name == _HEAD and self.tied))

    @cached_property
    def tied(self) -> bool:
        """Whether the head is the embedding table, which a checkpoint may store twice."""
        if _HEAD not in self._files:
            return self.config.tied
        pairs = zip(self._table(_HEAD).blocks(), self.embedding().blocks(), strict=True)
        return all(np.array_equal(*pair) for pair in pairs)

    def embedding(self) -> Linear:
        return self._table(_EMBEDDING)

    def head(self) -> Linear:
        return self._table(_EMBEDDING if self.tied else _HEAD)

    def final_norm(self) -> Floats:
        return self._vector("model.norm.weight", self.config.width)

    def layer(self, index: int) -> Layer:
        config, shape = self.config, self.config.shape
        at = f"model.layers.{index}"
        queries, keys = shape.heads * shape.head_size, shape.kv_heads * shape.head_size
        order = np.arange(queries).reshape(shape.kv_heads, config.group, -1).swapaxes(0, 1).ravel()
        rows = np.concatenate([order, np.arange(queries, queries + 2 * keys)])
        qkv = self._fuse(f"{at}.self_attn", config.width, q_proj=queries, k_proj=keys, v_proj=keys)
        output = self._fuse(f"{at}.self_attn", queries, o_proj=config.width)
        gate_up = self._fuse(f"{at}.mlp", config.width, gate_proj=config.mlp_width, up_proj=config.mlp_width)
        return Layer(
            attention_norm=self._vector(f"{at}.input_layernorm.weight", config.width),
            qkv=Linear(qkv.name, qkv.weight[rows], None if qkv.bias is None else qkv.bias[rows]),
            head_norm=self._head_norm(f"{at}.self_attn") if config.normalises_heads else None,
            output=Linear(output.name, output.weight.take(order, axis=1), output.bias),
            mlp_norm=self._vector(f"{at}.post_attention_layernorm.weight", config.width),
            gate_up=replace(gate_up, parts=2),
            down=self._fuse(f"{at}.mlp", config.mlp_width, down_proj=config.width),
        )

    def _head_norm(self, at: str) -> Floats:
        shape = self.config.shape
        query, key = (self._vector(f"{at}.{part}_norm.weight", shape.head_size) for part in "qk")
        return np.stack([query] * shape.heads + [key] * shape.kv_heads)

    def _fuse(self, at: str, inputs: int, **outputs: int) -> Linear:
        """One matrix for projections that share their input."""
        weights = [self._read(f"{at}.{part}.weight", size, inputs) for part, size in outputs.items()]
        bias = None
        if any(f"{at}.{part}.bias" in self._files for part in outputs):
            bias = np.concatenate([self._vector(f"{at}.{part}.bias", size) for part, size in outputs.items()])
        return Linear(f"{at}.{'+'.join(outputs)}", np.concatenate(weights, dtype=np.float32), bias)

    def _table(self, name: str) -> Linear:
        return Linear(
            name.removesuffix(".weight"), self._read(name, self.config.shape.vocabulary, self.config.width)
        )

    def _vector(self, name: str, size: int) -> Floats:
        return self._read(name, size).astype(np.float32)

    def _read(self, name: str, *shape: int) -> NDArray[Any]:
        cure = "Download or save the model again."
        if name not in self._files:
            raise ModelError(f"The checkpoint lacks the tensor {name}. {cure}")
        with _open(self._files[name]) as file:  # Closing unmaps the pages that were read.
            stored = file.get_slice(name)
            if stored.get_dtype() not in ("BF16", "F16", "F32"):
                raise ModelError(
                    f"{name} is stored as {stored.get_dtype()}. Use a bf16, fp16 or fp32 checkpoint."
                )
            if tuple(stored.get_shape()) != shape:
                raise ModelError(
                    f"{name} has shape {stored.get_shape()}, but config.json implies {list(shape)}. {cure}"
                )
            return np.asarray(file.get_tensor(name))


def _open(path: Path) -> Any:
    try:
        return safe_open(path, "numpy")
    except SafetensorError as error:
        raise ModelError(
            f"{path} is not a whole safetensors file ({error}). "
            "Download it again; in a git clone, run `git lfs pull`."
        ) from error
