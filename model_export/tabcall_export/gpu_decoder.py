"""The decoder for WebGPU: a graph whose cache and logits can stay on the GPU.

In: `tokens` and their `positions`; `keep`, the indices of the tokens to score; `total`, the number of tokens
cached and new, and `last`, which is one less; and for each layer `key.N` and `value.N`, shaped
[1, key heads, room, head size].
Out: `logits`; `scores`, a row for each kept token with its best ids, their logits and the log-sum-exp; and
`next_key.N` and `next_value.N`. A host binds those to the inputs' own buffers, so only new rows are written.

The host does the sums on positions, since each that the graph did would have to be read back from the GPU.
"""

import numpy as np
from numpy.typing import ArrayLike

from tabcall.decode.seam import TOP
from tabcall_export.config import Config
from tabcall_export.decoder import FLOAT, INT32, Decoder
from tabcall_export.graph import Graph
from tabcall_export.precisions import RUN, Matrix, Operand

_SORTED_AT_ONCE = 2048
"""The longest row that `TopK` sorts in one dispatch. For all of Qwen3's logits it would take 173."""
_TEAM = 16


def fits_gpu(config: Config) -> bool:
    """Whether `MatMulNBits` and `GroupQueryAttention` take this shape without padding."""
    shape = config.shape
    widths = config.width, config.mlp_width, shape.heads * shape.head_size
    return all(width % RUN == 0 for width in widths) and shape.head_size % 8 == 0


class GpuDecoder(Decoder):
    def __init__(self, graph: Graph, config: Config) -> None:
        super().__init__(graph, config)
        self._lengths = graph.input("last", INT32, [1]), graph.input("total", INT32, [])
        positions = graph.reshape(graph.input("positions", FLOAT, ["new"]), -1, 1)
        # WGSL's sine and cosine are accurate only within half a turn of zero.
        turns = graph.op("Mul", positions, self._floats(config.frequencies / (2 * np.pi)))
        turns = graph.op("Sub", turns, graph.op("Floor", graph.op("Add", turns, self._floats(0.5))))
        angles = graph.op("Mul", turns, self._floats(2 * np.pi))
        self.angles = graph.ints(0), graph.op("Cos", angles), graph.op("Sin", angles)

    def operand(self, matrix: Matrix) -> Operand:
        return matrix.on_gpu

    def attend(self, query: str, key: str, value: str, index: int) -> str:
        graph, shape, group = self.graph, self.config.shape, self.config.group
        names, size = (f"key.{index}", f"value.{index}"), shape.head_size
        mixed, *caches = graph.op_named(  # Any operator after this one would copy the whole cache.
            [f"mixed.{index}", *(f"next_{name}" for name in names)],
            "com.microsoft.GroupQueryAttention",
            graph.reshape(self._swap(query, group, shape.kv_heads), 1, "new", shape.heads * size),
            key,
            graph.reshape(value, 1, "new", shape.kv_heads * size),
            *(graph.input(name, FLOAT, [1, shape.kv_heads, "room", size]) for name in names),
            *self._lengths,
            num_heads=shape.heads,
            kv_num_heads=shape.kv_heads,
        )
        for cache in caches:
            graph.output(cache, cache, FLOAT, [1, shape.kv_heads, "next_room", size])
        mixed = self._swap(mixed, shape.kv_heads, group)
        return self.kept(mixed) if self.is_last(index) else mixed

    def report(self, logits: str) -> None:
        graph, vocabulary = self.graph, self.config.shape.vocabulary
        best, ids = self._best(logits, vocabulary)
        peak = graph.op(
            "ReduceMax", best, axes=[1]
        )  # WebGPU's `ReduceLogSumExp` does not guard against overflow.
        total = graph.op("Add", graph.op("ReduceLogSumExp", graph.op("Sub", logits, peak), axes=[1]), peak)
        # One tensor, as each that is read back means a wait for the GPU.
        graph.output("scores", graph.concat([ids, best, total], axis=1), FLOAT, ["kept", 2 * TOP + 1])
        graph.output("logits", logits, FLOAT, ["kept", vocabulary])

    def _swap(self, heads: str, outer: int, inner: int) -> str:
        """`GroupQueryAttention` wants query heads by key head first, unlike the stored matrices."""
        heads = self.graph.reshape(heads, "new", outer, inner, self.config.shape.head_size)
        return self.graph.op("Transpose", heads, perm=[0, 2, 1, 3])

    def _best(self, values: str, count: int) -> tuple[str, str]:
        """The `TOP` best of each row of `count` values, and their indices, as floats.

        They are all in the `TOP` teams whose own best are highest, so only those teams need sorting.
        """
        graph = self.graph
        if count <= _SORTED_AT_ONCE:
            best, places = graph.op_many(2, "TopK", values, graph.ints(TOP))
            return best, graph.op("Gather", self._floats(np.arange(count)), places)  # WebGPU casts no int64.
        if spare := -count % _TEAM:
            values = graph.op("Pad", values, graph.ints(0, 0, 0, spare), self._floats(-1e30))
        teams = (count + spare) // _TEAM
        leaders = graph.op("ReduceMax", graph.reshape(values, -1, teams, _TEAM), axes=[2], keepdims=0)
        _, chosen = self._best(leaders, teams)
        firsts = graph.op("Mul", graph.reshape(chosen, -1, TOP, 1), self._floats(_TEAM))
        members = graph.reshape(graph.op("Add", firsts, self._floats(np.arange(_TEAM))), -1, TOP * _TEAM)
        finalists = graph.op("GatherElements", values, graph.op("Cast", members, to=INT32), axis=1)
        best, places = graph.op_many(2, "TopK", finalists, graph.ints(TOP))
        return best, graph.op("GatherElements", members, places, axis=1)

    def _floats(self, values: ArrayLike) -> str:
        return self.graph.constant(np.asarray(values, np.float32))
