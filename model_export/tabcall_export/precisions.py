"""The ways to store a matrix and multiply by it. A new precision is a new class here."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from math import gcd, prod
from typing import ClassVar

import numpy as np
from onnx import TensorProto

from tabcall_export.graph import Graph
from tabcall_export.manifest import MAX_FILE_BYTES, Repack
from tabcall_export.storage import Storage, Stored, Weight
from tabcall_export.weights import Floats, Linear

RUN = 32
"""How many weights share a scale in `MatMulNBits`. WebGPU's kernel for several tokens takes no other size."""
_TILES = range(128, 63, -8)
"""Outputs to a tile of int8, best first. WebAssembly's kernel takes up to 128 at a time, in eights."""
_TINY = np.finfo(np.float32).tiny


class Operand(ABC):
    """A stored matrix as a graph computes with it, in blocks of whole outputs that each fit a file."""

    block_rows: list[int]

    @abstractmethod
    def _products(self, graph: Graph, x: str) -> list[str]:
        """`x @ block.T` for each block, in any layout that `_in_rows` knows."""

    def _in_rows(self, graph: Graph, product: str, outputs: int) -> str:
        return product

    @abstractmethod
    def _block_lookup(self, graph: Graph, block: int, rows: str) -> str: ...

    def multiply(self, graph: Graph, x: str) -> str:
        """`x @ weight.T`."""
        return self._join(graph, self._products(graph, x))

    def multiply_halves(self, graph: Graph, x: str, combine: Callable[[str, str], str]) -> str:
        """For a `Linear` of two parts. `combine` works value by value, so it need not wait for rows."""
        products = self._products(graph, x)
        return self._join(graph, map(combine, products, products[len(products) // 2 :]))

    def _join(self, graph: Graph, products: Iterable[str]) -> str:
        return graph.concat([*map(partial(self._in_rows, graph), products, self.block_rows)], axis=1)

    def lookup(self, graph: Graph, ids: str) -> str:
        """`weight[ids]`, so that a tied embedding needs no table of its own."""
        start, found = 0, ""
        for block, size in enumerate(self.block_rows):
            first, zero, last = (graph.constant(np.int32(value)) for value in (start, 0, size - 1))
            rows = self._block_lookup(graph, block, graph.op("Clip", graph.op("Sub", ids, first), zero, last))
            if found:
                rows = graph.op("Where", graph.op("Less", graph.reshape(ids, -1, 1), first), found, rows)
            found, start = rows, start + size
        return found


class Matrix(Operand):
    """Stores `linear`. `typical` is the usual size of each input, where that has been measured."""

    lossy: ClassVar[bool] = False
    """Whether a loss is the accepted price of its size, so that no matrix is kept precise to lessen it."""

    @abstractmethod
    def __init__(self, storage: Storage, linear: Linear, typical: Floats | None) -> None: ...

    @property
    def on_gpu(self) -> Operand:
        return self

    @property
    def repacks(self) -> list[Repack]:
        """What a host must do to the stored bytes before `on_gpu` reads them."""
        return []


class Float32(Matrix):
    def __init__(self, storage: Storage, linear: Linear, typical: Floats | None) -> None:
        self._blocks = [storage.store(block.T) for block in linear.blocks(MAX_FILE_BYTES // 4)]
        self.block_rows = [block.shape[1] for block in self._blocks]

    def _products(self, graph: Graph, x: str) -> list[str]:
        return [graph.op("MatMul", x, graph.use(block)) for block in self._blocks]

    def _block_lookup(self, graph: Graph, block: int, rows: str) -> str:
        return graph.op("Transpose", graph.op("Gather", graph.use(self._blocks[block]), rows, axis=1))


class _Basis:
    """The inputs' space, changed so that it quantises well.

    A few huge inputs would use up the bits. So inputs and weights are first balanced channel by channel,
    and then both turned by a Hadamard matrix, which spreads what remains. Neither changes their product.

    That matrix is applied as two small factors, for a third of the work. One mixes neighbouring inputs, and
    the other mixes the like inputs of each quarter of the row.
    """

    def __init__(self, storage: Storage, linear: Linear, typical: Floats | None) -> None:
        self.width: int = linear.weight.shape[1]
        self._near = _hadamard(gcd(self.width, 16))
        self._far = _hadamard(gcd(self.width // len(self._near), 4))
        self._balance = np.ones(self.width, np.float32) if typical is None else _balance(linear, typical)
        self._unbalance = storage.weight(1 / self._balance)

    def blocks(self, linear: Linear, tile: int = 1) -> Iterator[Floats]:
        """The weight in this basis, in blocks that fit a file at a byte a value."""
        for block in linear.blocks(MAX_FILE_BYTES, tile):
            block *= self._balance
            block[:] = (self._far @ block.reshape(len(block), len(self._far), -1)).reshape(block.shape)
            block[:] = (block.reshape(-1, len(self._near)) @ self._near).reshape(block.shape)
            yield block

    def of_inputs(self, graph: Graph, x: str) -> str:
        return self._rotate(graph, graph.op("Mul", x, graph.use(self._unbalance)))

    def restore(self, graph: Graph, rows: str) -> str:
        """Rows of the weight as the checkpoint has them. The rotation is its own inverse."""
        return graph.op("Mul", self._rotate(graph, rows), graph.use(self._unbalance))

    def _rotate(self, graph: Graph, x: str) -> str:
        far, near, width = len(self._far), len(self._near), self.width
        x = graph.op("MatMul", graph.constant(self._far), graph.reshape(x, 0, far, width // far))
        x = graph.op("MatMul", graph.reshape(x, 0, width // near, near), graph.constant(self._near))
        return graph.reshape(x, 0, width)


class Int8(Matrix):
    """Integer products, with a scale for each token and for each output.

    A block is a table [tiles, inputs, outputs] and its scales. WebAssembly's kernel reads a table down its
    columns in every pass, which a narrow tile makes quick. Tiles also share out evenly between threads.
    """

    def __init__(self, storage: Storage, linear: Linear, typical: Floats | None) -> None:
        self._basis = _Basis(storage, linear, typical)
        self._blocks: list[tuple[Stored, Weight]] = []
        fitting = (size for size in _TILES if size * self._basis.width <= MAX_FILE_BYTES)
        tile = min(fitting, key=lambda size: len(linear.weight) // linear.parts % size)
        for block in self._basis.blocks(linear, tile):
            tiles = block.reshape(-1, min(tile, len(block)), self._basis.width).mT
            scale = np.maximum(np.abs(tiles).max(axis=1, keepdims=True) / 127, _TINY)
            tiles /= scale
            self._blocks.append(
                (storage.store(tiles.round(out=tiles).astype(np.int8)), storage.weight(scale))
            )
        self.block_rows = [prod(scale.shape) for _, scale in self._blocks]

    def _products(self, graph: Graph, x: str) -> list[str]:
        step, zero = graph.constant(np.float32(1 / 127)), graph.constant(np.uint8(128))
        x = self._basis.of_inputs(graph, x)
        # A row of zeros becomes NaN, then some integer, and zero again when multiplied by its peak.
        peak = graph.op("ReduceMax", graph.op("Abs", x), axes=[1])
        x = graph.op("QuantizeLinear", graph.op("Div", x, peak), step, zero)
        products = []
        for table, scale in self._blocks:
            # Never shared: onnxruntime 1.32 fails when it makes the same zero point unsigned twice.
            weight_zero = graph.use(np.zeros((), np.int8))
            operands = x, graph.use(table), step, graph.use(scale), zero, weight_zero
            products.append(graph.op("Mul", graph.op("com.microsoft.MatMulIntegerToFloat", *operands), peak))
        return products

    def _in_rows(self, graph: Graph, product: str, outputs: int) -> str:
        return graph.reshape(graph.op("Transpose", product, perm=[1, 0, 2]), 0, outputs)

    def lookup(self, graph: Graph, ids: str) -> str:
        return self._basis.restore(graph, super().lookup(graph, ids))

    def _block_lookup(self, graph: Graph, block: int, rows: str) -> str:
        table, scale = self._blocks[block]
        _, inputs, tile = table.shape
        rows = graph.reshape(rows, -1, 1)
        column = graph.op("Mod", rows, graph.constant(np.int32(tile)))
        start = graph.op("Mul", graph.op("Sub", rows, column), graph.constant(np.int32(inputs)))
        downwards = graph.constant(np.arange(inputs, dtype=np.int32) * tile)
        places = graph.op("Add", graph.op("Add", start, column), downwards)
        values = graph.op("Gather", graph.reshape(graph.use(table), -1), places)
        scales = graph.op("Gather", graph.reshape(graph.use(scale), -1), rows)
        return graph.op("Mul", graph.op("Cast", values, to=TensorProto.FLOAT), scales)

    @cached_property
    def on_gpu(self) -> Operand:
        """w8, on these very bytes: WebGPU has no integer product."""
        unsigned, runs = np.dtype(np.uint8), self._basis.width // RUN
        blocks = [
            (replace(table, dtype=unsigned, shape=(rows, runs, RUN)), scale)
            for (table, scale), rows in zip(self._blocks, self.block_rows, strict=True)
        ]
        return _NBits(self._basis, blocks, bits=8)

    @property
    def repacks(self) -> list[Repack]:
        return [_repack(table) for table, _ in self._blocks]


class _NBits(Operand):
    """Products in fp32, with weights that are unpacked on the way.

    A block is a table [outputs, runs, bytes] of values offset by half their range, and its scales.
    """

    def __init__(self, basis: _Basis, blocks: list[tuple[Stored, Weight]], bits: int) -> None:
        self._basis, self._blocks, self._bits = basis, blocks, bits
        self.block_rows = [table.shape[0] for table, _ in blocks]

    def _products(self, graph: Graph, x: str) -> list[str]:
        x = self._basis.of_inputs(graph, x)
        layout = {"K": self._basis.width, "bits": self._bits, "block_size": RUN}
        return [
            graph.op(
                "com.microsoft.MatMulNBits",
                x,
                graph.use(table),
                self._scales(graph, block),
                N=table.shape[0],
                **layout,
            )
            for block, (table, _) in enumerate(self._blocks)
        ]

    def lookup(self, graph: Graph, ids: str) -> str:
        return self._basis.restore(graph, super().lookup(graph, ids))

    def _block_lookup(self, graph: Graph, block: int, rows: str) -> str:
        table, _ = self._blocks[block]
        scales = graph.reshape(self._scales(graph, block), *table.shape[:2], 1)
        layout = {"bits": self._bits, "block_size": RUN, "gather_axis": 0, "quantize_axis": 2}
        found = graph.op("com.microsoft.GatherBlockQuantized", graph.use(table), rows, scales, **layout)
        return graph.reshape(found, -1, self._basis.width)

    def _scales(self, graph: Graph, block: int) -> str:
        """One for each run. Where an output has just one, the runtime repeats it as it opens the graph."""
        table, scales = self._blocks[block]
        if len(scales.shape) == 2:
            return graph.use(scales)
        return graph.op("Expand", graph.reshape(graph.use(scales), -1, 1), graph.ints(*table.shape[:2]))


class Weights8(_NBits, Matrix):
    """Only the weights are rounded, with a scale for each run."""

    bits = 8

    def __init__(self, storage: Storage, linear: Linear, typical: Floats | None) -> None:
        basis = _Basis(storage, linear, typical)
        super().__init__(basis, [self._pack(storage, block) for block in basis.blocks(linear)], self.bits)

    def _pack(self, storage: Storage, block: Floats) -> tuple[Stored, Weight]:
        runs, half = block.reshape(len(block), -1, RUN), 2 ** (self.bits - 1)
        # There is one more step below zero than above, so the scale's sign puts the largest value there.
        low, high = runs.min(axis=2), runs.max(axis=2)
        scales = np.where(high > -low, high, np.minimum(low, -half * _TINY)) / -half
        runs /= scales[:, :, None]
        values = (runs.round(out=runs).clip(-half, half - 1, out=runs) + half).astype(np.uint8)
        if self.bits == 4:
            values = values[:, :, 0::2] | values[:, :, 1::2] << 4
        return storage.store(values), storage.weight(scales)


class Weights4(Weights8):
    bits = 4
    lossy = True


def _repack(table: Stored) -> Repack:
    tiles, inputs, outputs = table.shape
    return Repack(file=table.file, offset=table.offset, tiles=tiles, inputs=inputs, outputs=outputs)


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


PRECISIONS: dict[str, type[Matrix]] = {"int8": Int8, "w8": Weights8, "w4": Weights4, "fp32": Float32}
