"""The GPU's graph on this machine's CPU, so that an export can check it and record a known answer."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tabcall.decode.seam import TOP
from tabcall_export.manifest import Repack, Shape
from tabcall_export.session import Outputs, open_graph


class GpuSession:
    """Steps as `Session` does, but copies its cache at each pass."""

    def __init__(self, graph: Path, shape: Shape) -> None:
        self._session = open_graph(graph, fold_constants=True)
        empty = np.zeros((1, shape.kv_heads, 0, shape.head_size), np.float32)
        self._cache = {f"{kind}.{index}": empty for index in range(shape.layers) for kind in ("key", "value")}

    def step(self, start: int, tokens: Sequence[int], keep: int) -> Outputs:
        total = start + len(tokens)
        inputs = {
            "tokens": np.array(tokens, np.int32),
            "positions": np.arange(start, total, dtype=np.float32),
            "keep": np.arange(len(tokens) - keep, len(tokens), dtype=np.int32),
            "total": np.array(total, np.int32),
            "last": np.array([total - 1], np.int32),
            **{name: rows[:, :, :start] for name, rows in self._cache.items()},
        }
        wanted = ["scores", "logits", *(f"next_{name}" for name in self._cache)]
        scores, logits, *caches = self._session.run(wanted, inputs)
        self._cache = dict(zip(self._cache, caches, strict=True))
        return Outputs(scores[:, :TOP].astype(np.int32), scores[:, TOP:-1], scores[:, -1], logits)

    def close(self) -> None:
        del self._session  # It maps its files, which Windows would then refuse to delete.


@contextmanager
def open_gpu_graph(graph: Path, repacks: Sequence[Repack], shape: Shape) -> Iterator[GpuSession]:
    """Opens a bundle's graph, on a repacked copy of the weights beside it if they need that."""
    with TemporaryDirectory(dir=graph.parent) as scratch:
        if repacks:
            for path in graph, *graph.parent.glob("weights-*"):
                shutil.copyfile(path, Path(scratch, path.name))
            for matrix in repacks:
                _repack(Path(scratch, matrix.file), matrix)
            graph = Path(scratch, graph.name)
        with closing(GpuSession(graph, shape)) as session:
            yield session


def _repack(path: Path, matrix: Repack) -> None:
    shape = matrix.tiles, matrix.inputs, matrix.outputs
    values = np.memmap(path, np.uint8, "r+", matrix.offset, shape)
    values.reshape(values.mT.shape)[:] = values.mT ^ 128
