"""Writing an ONNX graph whose weights go straight to disk, in files that static hosts accept."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from tabcall_export.manifest import MAX_FILE_BYTES

_INLINE_BYTES = 1024
_ALIGNMENT = 64


class Graph:
    """Values are named by strings. An operator of onnxruntime's own is written `com.microsoft.Name`."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "model.onnx"
        self.weight_files: list[Path] = []
        self._sizes: list[int] = []
        self._graph = onnx.GraphProto(name="decoder")
        self._shared: dict[tuple[str, tuple[int, ...], bytes], str] = {}

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, kind: int, shape: Sequence[int | str]) -> None:
        self._graph.node.append(helper.make_node("Identity", [value], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, kind, shape))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.op_many(1, kind, *inputs, **attributes)[0]

    def op_many(self, outputs: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        names = [f"t{len(self._graph.node)}.{index}" for index in range(outputs)]
        domain, _, kind = kind.rpartition(".")
        self._graph.node.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def reshape(self, value: str, *shape: int) -> str:
        return self.op("Reshape", value, self.ints(*shape))

    def split(self, value: str, *sizes: int, axis: int) -> list[str]:
        return self.op_many(len(sizes), "Split", value, self.ints(*sizes), axis=axis)

    def concat(self, values: Sequence[str], axis: int) -> str:
        return values[0] if len(values) == 1 else self.op("Concat", *values, axis=axis)

    def ints(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def constant(self, value: NDArray[Any] | np.generic) -> str:
        """A small value, stored once however often it is used."""
        array = np.asarray(value)
        key = (array.dtype.str, array.shape, array.tobytes())
        if key not in self._shared:
            self._shared[key] = self.weight(array)
        return self._shared[key]

    def weight(self, array: NDArray[Any]) -> str:
        """A value of at most `MAX_FILE_BYTES`, since a tensor cannot span files."""
        name = f"w{len(self._graph.initializer)}"
        if array.nbytes <= _INLINE_BYTES:
            self._graph.initializer.append(numpy_helper.from_array(array, name))
            return name
        tensor = self._graph.initializer.add(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        path, offset = self._store(array.tobytes())
        for key, entry in {"location": path.name, "offset": offset, "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(entry))
        return name

    def save(self) -> None:
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self._graph, ir_version=9, opset_imports=opsets, producer_name="tabcall")
        self.path.write_bytes(model.SerializeToString())

    def _store(self, data: bytes) -> tuple[Path, int]:
        """Append to the first file with room."""
        data += bytes(-len(data) % _ALIGNMENT)
        roomy = (index for index, size in enumerate(self._sizes) if size + len(data) <= MAX_FILE_BYTES)
        index = next(roomy, len(self._sizes))
        if index == len(self._sizes):
            self.weight_files.append(self.path.with_name(f"weights-{index:03}.bin"))
            self._sizes.append(0)
        offset = self._sizes[index]
        with self.weight_files[index].open("ab") as file:
            self._sizes[index] += file.write(data)
        return self.weight_files[index], offset
