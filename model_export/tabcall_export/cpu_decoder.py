"""The decoder for WebAssembly and native CPUs: a graph that leaves its host nothing to do but keep the cache.

In: `tokens`; `keep`, the indices of the tokens to score; and for each layer `key.N` and `value.N`, shaped
[1 + cached tokens, key heads, head size]. Their first row is zeros, since an empty input traps in WASM.
Out: `top_ids`, `top_logits`, `log_total` and `logits` for the kept tokens, and `new_key.N` and `new_value.N`.
Old and new rows are attended to apart, so that neither the cache nor its scores are ever joined or copied.
"""

from typing import NamedTuple

import numpy as np

from tabcall.decode.seam import TOP
from tabcall_export.config import Config
from tabcall_export.decoder import FLOAT, INT32, Decoder
from tabcall_export.graph import Graph
from tabcall_export.precisions import Matrix, Operand

_PARTS = 4
"""Into how many a wide pass deals its queries, or else by their place in their group. A thread takes a key
head at a time, and those are too few to share evenly. Each part reads the cache anew, so a narrow pass stays
whole."""
_WIDE = 48


class _Deal(NamedTuple):
    """How some tokens' queries are dealt into parts. Their scores are [parts, key heads, queries, rows]."""

    name: str
    shape: str
    mask: str
    """What to add to their scores for the new rows."""
    firsts: str
    """The index of each query's first score."""


class CpuDecoder(Decoder):
    def __init__(self, graph: Graph, config: Config) -> None:
        super().__init__(graph, config)
        shape = config.shape
        for index in range(shape.layers):
            for kind in ("key", "value"):
                graph.input(f"{kind}.{index}", FLOAT, ["old", shape.kv_heads, shape.head_size])

        count = graph.op("Squeeze", graph.op("Shape", self.tokens))
        rows = graph.op("Range", graph.constant(np.int64(0)), count, graph.constant(np.int64(1)))
        self._all = self._deal("new", rows, rows)
        self._kept = self._deal("kept", self.kept(rows), rows)
        self.angles = self._angles(rows)

    def _deal(self, name: str, asking: str, rows: str) -> _Deal:
        """`asking` is those of the new `rows` that have queries."""
        graph, shape = self.graph, self.config.shape
        count = graph.op("Shape", asking)
        divides = graph.op("Equal", graph.op("Mod", count, graph.ints(_PARTS)), graph.ints(0))
        parts = graph.op("Where", divides, graph.ints(_PARTS), graph.ints(self.config.group))
        parts = graph.op("Where", graph.op("Less", count, graph.ints(_WIDE)), graph.ints(1), parts)

        def dealt(*sizes: int) -> str:
            return graph.concat([graph.ints(-1), parts, graph.ints(*sizes)], axis=0)

        own = graph.op("Expand", graph.reshape(asking, -1, 1), graph.ints(1, self.config.group))
        own = graph.op("Transpose", graph.op("Reshape", own, dealt(1, 1)), perm=[1, 2, 0, 3])
        hidden, seen = (graph.constant(np.float32(value)) for value in (-1e30, 0))
        return _Deal(
            name,
            shape=dealt(shape.kv_heads, shape.head_size),
            mask=graph.op("Where", graph.op("Greater", rows, own), hidden, seen),
            firsts=graph.op("Mul", own, graph.constant(np.zeros((shape.kv_heads, 1, 1), np.int64))),
        )

    def _angles(self, rows: str) -> tuple[str, str, str]:
        """`RotaryEmbedding`'s indices and tables, for this pass alone, so that they set no context limit."""
        graph = self.graph
        cached = graph.op("Sub", graph.op("Shape", "key.0", end=1), graph.ints(1))
        positions = graph.op("Cast", graph.reshape(graph.op("Add", rows, cached), -1, 1), to=FLOAT)
        angles = graph.op("Mul", positions, graph.constant(self.config.frequencies))
        return graph.reshape(rows, 1, -1), graph.op("Cos", angles), graph.op("Sin", angles)

    def operand(self, matrix: Matrix) -> Operand:
        return matrix

    def attend(self, query: str, key: str, value: str, index: int) -> str:
        graph, shape, deal = self.graph, self.config.shape, self._all
        heads = shape.kv_heads, shape.head_size
        if self.is_last(index):
            query, deal = self.kept(query, axis=1), self._kept
        parts, queries = f"{deal.name} parts", f"{deal.name} queries"
        query = graph.declare(graph.op("Reshape", query, deal.shape), queries, parts, *heads)
        key, value = (graph.reshape(rows, "new", *heads) for rows in (key, value))
        for kind, rows in (("key", key), ("value", value)):
            graph.output(f"new_{kind}.{index}", rows, FLOAT, ["new", *heads])

        def per_head(a: str, b: str, **attributes: float) -> str:
            # `transBatch` reads [rows, parts, heads, size] as [parts, heads, rows, size] without copying it.
            b = graph.reshape(b, 0, 1, *heads)
            return graph.op("com.microsoft.FusedMatMul", a, b, transBatchB=1, **attributes)

        old, new = (
            per_head(query, keys, transBatchA=1, transB=1, alpha=shape.head_size**-0.5)
            for keys in (f"key.{index}", key)
        )
        new = graph.declare(graph.op("Add", new, deal.mask), parts, shape.kv_heads, queries, "new")
        new, as_one = self._softmax(new, axis=3)
        # Among the old rows, the empty first one stands in for all the new ones, and so finds their share.
        old = graph.op("Softmax", graph.op("ScatterElements", old, deal.firsts, as_one, axis=3), axis=3)
        from_new = graph.op("Mul", per_head(new, value), graph.op("Gather", old, graph.ints(0), axis=3))
        mixed = graph.op("Add", per_head(old, f"value.{index}"), from_new)
        return graph.op("Transpose", mixed, perm=[2, 0, 1, 3])

    def report(self, logits: str) -> None:
        graph = self.graph
        best, ids = graph.op_many(2, "TopK", logits, graph.ints(TOP))
        _, log_total = self._softmax(logits, axis=1)
        graph.output("top_ids", graph.op("Cast", ids, to=INT32), INT32, ["kept", TOP])
        graph.output("top_logits", best, FLOAT, ["kept", TOP])
        graph.output("log_total", graph.reshape(log_total, -1), FLOAT, ["kept"])
        graph.output("logits", logits, FLOAT, ["kept", self.config.shape.vocabulary])

    def _softmax(self, scores: str, axis: int) -> tuple[str, str]:
        """Also the log-sum-exp, which is any score less the log of its share. Its own operator is slower."""
        graph = self.graph
        shares = graph.op("Softmax", scores, axis=axis)
        score, share = (graph.op("ReduceMax", rows, axes=[axis]) for rows in (scores, shares))
        return shares, graph.op("Sub", score, graph.op("Log", share))
