"""The decoder for WebAssembly and native CPUs: a graph that leaves its host nothing to do but keep the cache.

In: `tokens`; `keep`, the indices of the tokens to score; and for each layer `key.N` and `value.N`, shaped
[1 + cached tokens, key heads, head size]. Their first row is masked, since an empty input traps in WASM.
Out: `top_ids`, `top_logits`, `log_total` and `logits` for the kept tokens, and `new_key.N` and `new_value.N`.
Old and new rows are attended to apart, so that the cache is never joined or copied out.
"""

import numpy as np

from tabcall.decode.seam import TOP
from tabcall_export.config import Config
from tabcall_export.decoder import FLOAT, INT32, Decoder
from tabcall_export.graph import Graph
from tabcall_export.precisions import Matrix, Operand

_PARTS = 4
"""Into how many a wide pass deals its queries. A thread takes a key head at a time, and those are too few to
share out evenly. Each part reads the cache anew, so a narrow pass stays whole."""
_WIDE = 64


class CpuDecoder(Decoder):
    def __init__(self, graph: Graph, config: Config) -> None:
        super().__init__(graph, config)
        shape = config.shape
        for index in range(shape.layers):
            for kind in ("key", "value"):
                graph.input(f"{kind}.{index}", FLOAT, ["old", shape.kv_heads, shape.head_size])

        old, new = graph.op("Shape", "key.0", end=1), graph.op("Shape", self.tokens)
        self.old_and_new = graph.concat([old, new], axis=0)
        rows = self._count_to(graph.op("Add", old, new))
        _, new_rows = graph.op_many(2, "Split", rows, self.old_and_new)
        parts = self._parts(new)
        self.dealt = graph.concat(
            [graph.ints(-1), parts, graph.ints(shape.kv_heads, shape.head_size)], axis=0
        )
        self.mask = self._mask(rows, new_rows, parts)
        self.angles = self._angles(graph.op("Sub", new_rows, graph.ints(1)), new)

    def _count_to(self, limit: str) -> str:
        graph = self.graph
        return graph.op(
            "Range", graph.constant(np.int64(0)), graph.op("Squeeze", limit), graph.constant(np.int64(1))
        )

    def _parts(self, new: str) -> str:
        graph = self.graph
        divides = graph.op("Equal", graph.op("Mod", new, graph.ints(_PARTS)), graph.ints(0))
        pays = graph.op("And", divides, graph.op("GreaterOrEqual", new, graph.ints(_WIDE)))
        return graph.op("Where", pays, graph.ints(_PARTS), graph.ints(1))

    def _mask(self, rows: str, new_rows: str, parts: str) -> str:
        """What to add to each query's scores, shaped [parts, 1, queries, rows] as the scores are dealt."""
        graph = self.graph
        queries = graph.op("Expand", graph.reshape(new_rows, -1, 1), graph.ints(1, self.config.group))
        queries = graph.op(
            "Reshape", queries, graph.concat([graph.ints(-1), parts, graph.ints(1, 1)], axis=0)
        )
        later = graph.op("Greater", rows, graph.op("Transpose", queries, perm=[1, 2, 0, 3]))
        hidden = graph.op("Or", later, graph.op("Equal", rows, graph.ints(0)))
        return graph.op("Where", hidden, graph.constant(np.float32(-1e30)), graph.constant(np.float32(0)))

    def _angles(self, positions: str, count: str) -> tuple[str, str, str]:
        """`RotaryEmbedding`'s indices and tables, for this pass alone, so that they set no context limit."""
        graph = self.graph
        positions = graph.op("Cast", graph.reshape(positions, -1, 1), to=FLOAT)
        angles = graph.op("Mul", positions, graph.constant(self.config.frequencies))
        return graph.reshape(self._count_to(count), 1, -1), graph.op("Cos", angles), graph.op("Sin", angles)

    def operand(self, matrix: Matrix) -> Operand:
        return matrix

    def attend(self, query: str, key: str, value: str, index: int) -> str:
        graph, shape = self.graph, self.config.shape
        heads = shape.kv_heads, shape.head_size
        query = graph.declare(graph.op("Reshape", query, self.dealt), "queries", "parts", *heads)
        key, value = (graph.reshape(rows, "new", *heads) for rows in (key, value))
        for kind, rows in (("key", key), ("value", value)):
            graph.output(f"new_{kind}.{index}", rows, FLOAT, ["new", *heads])

        def per_head(a: str, b: str, **attributes: float) -> str:
            # `transBatch` reads [rows, parts, heads, size] as [parts, heads, rows, size] without copying it.
            b = graph.reshape(b, 0, 1, *heads)
            return graph.op("com.microsoft.FusedMatMul", a, b, transBatchB=1, **attributes)

        def over(rows: str, scores: str) -> str:
            return graph.declare(scores, "parts", shape.kv_heads, "queries", rows)

        scores = [
            per_head(query, keys, transBatchA=1, transB=1, alpha=shape.head_size**-0.5)
            for keys in (f"key.{index}", key)
        ]
        masked = graph.op("Add", over("all", graph.concat(scores, axis=3)), self.mask)
        shares = graph.op("Softmax", over("all", masked), axis=3)
        old, new = map(over, ("old", "new"), graph.op_many(2, "Split", shares, self.old_and_new, axis=3))
        mixed = graph.op("Add", per_head(old, f"value.{index}"), per_head(new, value))
        return graph.op("Transpose", mixed, perm=[2, 0, 1, 3])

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
