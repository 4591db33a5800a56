"""The transformer, less what depends on the device: how it attends to its cache, and what it reports."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
from onnx import TensorProto

from tabcall_export.config import Config
from tabcall_export.graph import Graph
from tabcall_export.precisions import Matrix, Operand
from tabcall_export.progress import count_up
from tabcall_export.weights import Floats, Layer, Linear, Weights

FLOAT, INT32 = TensorProto.FLOAT, TensorProto.INT32


class Decoder(ABC):
    angles: tuple[str, str, str]
    """`RotaryEmbedding`'s indices and tables."""

    def __init__(self, graph: Graph, config: Config) -> None:
        self.graph, self.config = graph, config
        self.tokens = graph.input("tokens", INT32, ["new"])
        self._keep = graph.input("keep", INT32, ["kept"])
        self._x = ""

    @abstractmethod
    def operand(self, matrix: Matrix) -> Operand: ...

    @abstractmethod
    def attend(self, query: str, key: str, value: str, index: int) -> str:
        """Layer `index`'s mixed values, with heads in the order of the query's: see `Layer`.

        The last layer's are the kept tokens' alone. The others have by then given all that the cache needs.
        """

    @abstractmethod
    def report(self, logits: str) -> None: ...

    def is_last(self, index: int) -> bool:
        return index == self.config.shape.layers - 1

    def kept(self, rows: str, axis: int = 0) -> str:
        return self.graph.op("Gather", rows, self._keep, axis=axis)

    def begin(self, embedding: Matrix) -> None:
        rows = self.operand(embedding).lookup(self.graph, self.tokens)
        self._x = self.graph.declare(rows, "new", self.config.width)

    def add_layer(self, index: int, layer: Layer, matrices: dict[str, Matrix]) -> None:
        graph, config = self.graph, self.config

        def linear(x: str, linear: Linear) -> str:
            y = self.operand(matrices[linear.name]).multiply(graph, x)
            return y if linear.bias is None else graph.op("Add", y, graph.constant(linear.bias))

        fused = linear(self._norm(self._x, layer.attention_norm), layer.qkv)
        mixed = self.attend(*self._heads(fused, layer), index)
        x, rows = (self.kept(self._x), "kept") if self.is_last(index) else (self._x, "new")
        mixed = graph.reshape(mixed, rows, config.shape.heads * config.shape.head_size)
        x = graph.op("Add", x, linear(mixed, layer.output))

        def gated(gate: str, up: str) -> str:
            return graph.op("Mul", graph.op("com.microsoft.QuickGelu", gate, alpha=1.0), up)

        normed = self._norm(x, layer.mlp_norm)
        if layer.gate_up.bias is None:
            inner = self.operand(matrices[layer.gate_up.name]).multiply_halves(graph, normed, gated)
        else:
            inner = gated(*graph.op_many(2, "Split", linear(normed, layer.gate_up), axis=1))
        self._x = graph.op("Add", x, linear(inner, layer.down))

    def end(self, norm: Floats, head: Matrix) -> None:
        self.report(self.operand(head).multiply(self.graph, self._norm(self._x, norm)))
        self.graph.save()

    def _norm(self, x: str, scale: Floats) -> str:
        return self.graph.op(
            "SimplifiedLayerNormalization",
            x,
            self.graph.constant(scale),
            axis=-1,
            epsilon=self.config.epsilon,
        )

    def _heads(self, fused: str, layer: Layer) -> tuple[str, str, str]:
        """Queries, keys and values, the first two turned by their positions."""
        graph, shape = self.graph, self.config.shape
        size, turned = shape.head_size, shape.heads + shape.kv_heads
        both, value = graph.split(fused, turned * size, shape.kv_heads * size, axis=1)
        if layer.head_norm is not None:
            both = self._norm(graph.reshape(both, "new", turned, size), np.ones(size, np.float32))
            both = graph.op("Mul", both, graph.constant(layer.head_norm))
        both = graph.op(
            "com.microsoft.RotaryEmbedding", graph.reshape(both, 1, "new", turned * size), *self.angles
        )
        query, key = graph.split(both, shape.heads * size, shape.kv_heads * size, axis=2)
        return query, key, value


def write_decoders(decoders: Sequence[Decoder], weights: Weights, store: Callable[[Linear], Matrix]) -> None:
    """Build and save the graphs side by side, so that each matrix is read and stored once, by `store`."""
    head = store(weights.head())
    embedding = head if weights.tied else store(weights.embedding())
    for decoder in decoders:
        decoder.begin(embedding)
    for index in count_up(weights.config.shape.layers, "Writing layers"):
        layer = weights.layer(index)
        matrices = {part.name: store(part) for part in (layer.qkv, layer.output, layer.gate_up, layer.down)}
        for decoder in decoders:
            decoder.add_layer(index, layer, matrices)
    for decoder in decoders:
        decoder.end(weights.final_norm(), head)
