"""The ways to store a matrix and multiply by it. A new precision is a new class here."""

from abc import ABC, abstractmethod
from math import gcd

import numpy as np
from onnx import TensorProto

from tabcall_export.graph import Graph
from tabcall_export.manifest import MAX_FILE_BYTES
from tabcall_export.weights import Floats, Linear


class Matrix(ABC):
    """A weight in a graph, in blocks of whole outputs that each fit a file.

    `typical` is the usual size of each input, where that has been measured.
    """

    def __init__(self, graph: Graph, linear: Linear, typical: Floats | None) -> None:
        self.graph = graph
        self.width: int = linear.weight.shape[1]
        self.block_rows: list[int] = []

    @abstractmethod
    def multiply(self, x: str) -> str:
        """`x @ weight.T`."""

    @abstractmethod
    def _block_lookup(self, block: int, rows: str) -> str: ...

    def lookup(self, ids: str) -> str:
        """`weight[ids]`, so that a tied embedding needs no table of its own."""
        graph, start, found = self.graph, 0, ""
        for block, size in enumerate(self.block_rows):
            first, zero, last = (graph.constant(np.int32(value)) for value in (start, 0, size - 1))
            rows = self._block_lookup(block, graph.op("Clip", graph.op("Sub", ids, first), zero, last))
            if found:
                rows = graph.op("Where", graph.op("Less", graph.reshape(ids, -1, 1), first), found, rows)
            found, start = rows, start + size
        return found

    def _columns(self, table: str, rows: str) -> str:
        """Blocks are stored transposed, as multiplication wants them."""
        return self.graph.op("Transpose", self.graph.op("Gather", table, rows, axis=1))


class Float32(Matrix):
    def __init__(self, graph: Graph, linear: Linear, typical: Floats | None) -> None:
        super().__init__(graph, linear, typical)
        self._blocks = []
        for block in linear.blocks(MAX_FILE_BYTES // 4):
            self.block_rows.append(len(block))
            self._blocks.append(graph.weight(block.T))

    def multiply(self, x: str) -> str:
        return self.graph.concat([self.graph.op("MatMul", x, block) for block in self._blocks], axis=1)

    def _block_lookup(self, block: int, rows: str) -> str:
        return self._columns(self._blocks[block], rows)


class Int8(Matrix):
    """Integer products, with a scale for each token and for each output.

    A few huge inputs would use up the 8 bits. So inputs and weights are first balanced channel by channel,
    and then both turned by a Hadamard matrix, which spreads what remains. Neither changes their product.
    """

    def __init__(self, graph: Graph, linear: Linear, typical: Floats | None) -> None:
        super().__init__(graph, linear, typical)
        self._rotation = _hadamard(gcd(self.width, 64))
        balance = np.ones(self.width, np.float32) if typical is None else _balance(linear, typical)
        self._unbalance = graph.weight(1 / balance)
        self._blocks = []
        for block in linear.blocks(MAX_FILE_BYTES):
            block *= balance
            block = (block.reshape(-1, len(self._rotation)) @ self._rotation).reshape(block.shape)
            scale = np.maximum(np.abs(block).max(axis=1) / 127, np.finfo(np.float32).tiny)
            block /= scale[:, None]
            self.block_rows.append(len(block))
            self._blocks.append((graph.weight(block.round(out=block).astype(np.int8).T), graph.weight(scale)))

    def multiply(self, x: str) -> str:
        graph = self.graph
        step, zero = graph.constant(np.float32(1 / 127)), graph.constant(np.uint8(128))
        x = self._rotate(graph.op("Mul", x, self._unbalance))
        # A row of zeros becomes NaN, then some integer, and zero again when multiplied by its peak.
        peak = graph.op("ReduceMax", graph.op("Abs", x), axes=[1])
        x = graph.op("QuantizeLinear", graph.op("Div", x, peak), step, zero)
        products = [
            graph.op("com.microsoft.MatMulIntegerToFloat", x, block, step, scale, zero, self._weight_zero())
            for block, scale in self._blocks
        ]
        return graph.op("Mul", graph.concat(products, axis=1), peak)

    def lookup(self, ids: str) -> str:
        return self.graph.op("Mul", self._rotate(super().lookup(ids)), self._unbalance)

    def _block_lookup(self, block: int, rows: str) -> str:
        graph, (table, scale) = self.graph, self._blocks[block]
        values = graph.op("Cast", self._columns(table, rows), to=TensorProto.FLOAT)
        return graph.op("Mul", values, graph.reshape(graph.op("Gather", scale, rows), -1, 1))

    def _weight_zero(self) -> str:
        """Never shared: onnxruntime 1.32 fails when it makes the same zero point unsigned twice."""
        return self.graph.weight(np.zeros((), np.int8))

    def _rotate(self, x: str) -> str:
        """The rotation is its own inverse."""
        graph = self.graph
        turned = graph.op("MatMul", graph.reshape(x, -1, len(self._rotation)), graph.constant(self._rotation))
        return graph.reshape(turned, -1, self.width)


def _hadamard(size: int) -> Floats:
    index = np.arange(size)
    return np.asarray((-1.0) ** np.bitwise_count(index[:, None] & index) / np.sqrt(size), np.float32)


def _balance(linear: Linear, typical: Floats) -> Floats:
    """Rounding errors grow with |x / s| * |weight * s|, which is least when both factors have one profile."""
    columns = np.sqrt(sum(np.einsum("ij,ij->j", block, block) for block in linear.blocks()))
    # The floors keep a channel that was quiet in a short sample from being blown up.
    inputs, weights = (
        size + floor * np.median(size) + 1e-12 for size, floor in ((typical, 0.5), (columns, 1e-3))
    )
    balance = np.sqrt(inputs / weights)
    return np.asarray(balance / np.median(balance), np.float32)


PRECISIONS: dict[str, type[Matrix]] = {"int8": Int8, "fp32": Float32}
