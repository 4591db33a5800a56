"""The decoder as a graph that leaves its host nothing to do but keep the cache.

In: `tokens`; `keep`, the indices of the tokens to score; and for each layer `key.N` and `value.N`, shaped
[1 + cached tokens, key heads, head size]. Their first row is masked, since an empty input traps in WASM.
Out: `top_ids`, `top_logits`, `log_total` and `logits` for the kept tokens, and `new_key.N` and `new_value.N`.
Old and new rows are attended to apart, so that the cache is never joined or copied out.
"""

from collections.abc import Callable

import numpy as np
from onnx import TensorProto

from tabcall.decode.seam import TOP
from tabcall_export.graph import Graph
from tabcall_export.precisions import Matrix
from tabcall_export.progress import count_up
from tabcall_export.weights import Floats, Layer, Linear, Weights

FLOAT, INT32 = TensorProto.FLOAT, TensorProto.INT32


def write_decoder(graph: Graph, weights: Weights, store: Callable[[Linear], Matrix]) -> None:
    """Add the decoder to `graph` and save it. `store` chooses the precision of each matrix."""
    decoder = _Decoder(graph, weights, store)
    head = store(weights.head())
    x = (head if weights.tied else store(weights.embedding())).lookup(decoder.tokens)
    for index in count_up(weights.config.shape.layers, "Writing layers"):
        layer = weights.layer(index)
        x = graph.op("Add", x, decoder.attention(x, layer, index))
        x = graph.op("Add", x, decoder.mlp(x, layer))
    x = graph.op("Gather", x, graph.input("keep", INT32, ["kept"]))
    decoder.report(head.multiply(decoder.norm(x, weights.final_norm())))
    graph.save()


class _Decoder:
    def __init__(self, graph: Graph, weights: Weights, store: Callable[[Linear], Matrix]) -> None:
        self.graph, self.config, self.store = graph, weights.config, store
        shape = self.config.shape
        self.tokens = graph.input("tokens", INT32, ["new"])
        for index in range(shape.layers):
            for kind in ("key", "value"):
                graph.input(f"{kind}.{index}", FLOAT, ["old", shape.kv_heads, shape.head_size])

        old, new = graph.op("Shape", "key.0", end=1), graph.op("Shape", self.tokens)
        self.old_and_new = graph.concat([old, new], axis=0)
        rows = self._count_to(graph.op("Add", old, new))
        _, new_rows = graph.op_many(2, "Split", rows, self.old_and_new)
        self.mask = self._mask(rows, new_rows)
        self.angles = self._angles(graph.op("Sub", new_rows, graph.ints(1)), new)

    def _count_to(self, limit: str) -> str:
        graph = self.graph
        return graph.op(
            "Range", graph.constant(np.int64(0)), graph.op("Squeeze", limit), graph.constant(np.int64(1))
        )

    def _mask(self, rows: str, new_rows: str) -> str:
        """What to add to each query's scores, with a row for each token and place in a group."""
        graph = self.graph
        queries = graph.op("Expand", graph.reshape(new_rows, -1, 1), graph.ints(1, self.config.group))
        later = graph.op("Greater", rows, graph.reshape(queries, -1, 1))
        hidden = graph.op("Or", later, graph.op("Equal", rows, graph.ints(0)))
        return graph.op("Where", hidden, graph.constant(np.float32(-1e30)), graph.constant(np.float32(0)))

    def _angles(self, positions: str, count: str) -> tuple[str, str, str]:
        """`RotaryEmbedding`'s indices and tables, for this pass alone, so that they set no context limit."""
        graph = self.graph
        positions = graph.op("Cast", graph.reshape(positions, -1, 1), to=FLOAT)
        angles = graph.op("Mul", positions, graph.constant(self.config.frequencies))
        return graph.reshape(self._count_to(count), 1, -1), graph.op("Cos", angles), graph.op("Sin", angles)

    def norm(self, x: str, scale: Floats) -> str:
        return self.graph.op(
            "SimplifiedLayerNormalization",
            x,
            self.graph.constant(scale),
            axis=-1,
            epsilon=self.config.epsilon,
        )

    def linear(self, x: str, linear: Linear) -> str:
        y = self.store(linear).multiply(x)
        return y if linear.bias is None else self.graph.op("Add", y, self.graph.weight(linear.bias))

    def attention(self, x: str, layer: Layer, index: int) -> str:
        graph, shape = self.graph, self.config.shape
        query, key, value = self._project(self.norm(x, layer.attention_norm), layer)
        for kind, rows in (("key", key), ("value", value)):
            graph.output(f"new_{kind}.{index}", rows, FLOAT, ["new", shape.kv_heads, shape.head_size])

        def per_head(a: str, b: str, **attributes: float) -> str:
            # `transBatch` reads [rows, heads, size] as [heads, rows, size] without copying it.
            return graph.op("com.microsoft.FusedMatMul", a, b, transBatchB=1, **attributes)

        scores = [
            per_head(query, keys, transBatchA=1, transB=1, alpha=shape.head_size**-0.5)
            for keys in (f"key.{index}", key)
        ]
        shares = graph.op("Softmax", graph.op("Add", graph.concat(scores, axis=2), self.mask), axis=2)
        old, new = graph.op_many(2, "Split", shares, self.old_and_new, axis=2)
        mixed = graph.op("Add", per_head(old, f"value.{index}"), per_head(new, value))
        mixed = graph.op("Transpose", mixed, perm=[1, 0, 2])
        return self.linear(graph.reshape(mixed, -1, self.config.heads * shape.head_size), layer.output)

    def _project(self, x: str, layer: Layer) -> list[str]:
        """Queries, keys and values, each as [rows, key heads, head size]."""
        graph, shape = self.graph, self.config.shape
        size, turned = shape.head_size, self.config.heads + shape.kv_heads
        both, value = graph.split(self.linear(x, layer.qkv), turned * size, shape.kv_heads * size, axis=1)
        if layer.head_norm is not None:
            both = self.norm(graph.reshape(both, -1, turned, size), np.ones(size, np.float32))
            both = graph.op("Mul", both, graph.weight(layer.head_norm))
        both = graph.op(
            "com.microsoft.RotaryEmbedding", graph.reshape(both, 1, -1, turned * size), *self.angles
        )
        query, key = graph.split(both, self.config.heads * size, shape.kv_heads * size, axis=2)
        return [graph.reshape(rows, -1, shape.kv_heads, size) for rows in (query, key, value)]

    def mlp(self, x: str, layer: Layer) -> str:
        graph, width = self.graph, self.config.mlp_width
        gate, up = graph.split(self.linear(self.norm(x, layer.mlp_norm), layer.gate_up), width, width, axis=1)
        silu = graph.op("com.microsoft.QuickGelu", gate, alpha=1.0)
        return self.linear(graph.op("Mul", silu, up), layer.down)

    def report(self, logits: str) -> None:
        graph = self.graph
        best, ids = graph.op_many(2, "TopK", logits, graph.ints(TOP))
        # Any logit less its log-probability is the log-sum-exp, and `LogSoftmax` has a vectorised kernel.
        peaks = [
            graph.op("ReduceMax", row, axes=[1], keepdims=0) for row in (best, graph.op("LogSoftmax", logits))
        ]
        graph.output("top_ids", graph.op("Cast", ids, to=INT32), INT32, ["kept", TOP])
        graph.output("top_logits", best, FLOAT, ["kept", TOP])
        graph.output("log_total", graph.op("Sub", *peaks), FLOAT, ["kept"])
        graph.output("logits", logits, FLOAT, ["kept", self.config.shape.vocabulary])
