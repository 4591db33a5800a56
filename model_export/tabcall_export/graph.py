"""Writing an ONNX graph whose weights are in a `Storage`."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from tabcall_export.storage import Storage, Stored, Weight


class Graph:
    """Values are named by strings. An operator of onnxruntime's own is written `com.microsoft.Name`."""

    def __init__(self, storage: Storage, name: str) -> None:
        self.path = storage.folder / name
        self._storage = storage
        self._graph = onnx.GraphProto(name="decoder")
        self._used: dict[int, tuple[Weight, str]] = {}  # By identity, which holding the weight keeps unique.

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, kind: int, shape: Sequence[int | str]) -> None:
        if value != name:
            self.op_named([name], "Identity", value)
        self._graph.output.append(helper.make_tensor_value_info(name, kind, shape))

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        return self.op_many(1, kind, *inputs, **attributes)[0]

    def op_many(self, outputs: int, kind: str, *inputs: str, **attributes: Any) -> list[str]:
        names = [f"t{len(self._graph.node)}.{index}" for index in range(outputs)]
        return self.op_named(names, kind, *inputs, **attributes)

    def op_named(self, names: list[str], kind: str, *inputs: str, **attributes: Any) -> list[str]:
        domain, _, kind = kind.rpartition(".")
        self._graph.node.append(helper.make_node(kind, inputs, names, domain=domain, **attributes))
        return names

    def declare(self, value: str, *shape: int | str) -> str:
        """Name the sizes of floats, where the runtime cannot infer them.

        onnxruntime-web 1.31 searches all earlier values for a buffer that each can reuse, and only a known
        shape ends the search early. Without these, that is most of the time that a model takes to open.
        """
        self._graph.value_info.append(helper.make_tensor_value_info(value, onnx.TensorProto.FLOAT, shape))
        return value

    def reshape(self, value: str, *shape: int | str) -> str:
        """0 keeps a size, and -1 is the one that is left. A name is -1 too, and is declared."""
        sizes = tuple(-1 if isinstance(size, str) else size for size in shape)
        result = self.op("Reshape", value, self.ints(*sizes))
        return result if sizes == shape else self.declare(result, *shape)

    def split(self, value: str, *sizes: int, axis: int) -> list[str]:
        return self.op_many(len(sizes), "Split", value, self.ints(*sizes), axis=axis)

    def concat(self, values: Sequence[str], axis: int) -> str:
        return values[0] if len(values) == 1 else self.op("Concat", *values, axis=axis)

    def ints(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def constant(self, value: NDArray[Any] | np.generic) -> str:
        return self.use(self._storage.constant(value))

    def use(self, weight: Weight) -> str:
        if id(weight) not in self._used:
            self._used[id(weight)] = weight, (name := f"w{len(self._used)}")
            tensor = (
                _external(weight, name)
                if isinstance(weight, Stored)
                else numpy_helper.from_array(weight, name)
            )
            self._graph.initializer.append(tensor)
        return self._used[id(weight)][1]

    def save(self) -> None:
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(self._graph, ir_version=9, opset_imports=opsets, producer_name="tabcall")
        self.path.write_bytes(model.SerializeToString())


def _external(stored: Stored, name: str) -> onnx.TensorProto:
    tensor = onnx.TensorProto(
        name=name,
        dims=stored.shape,
        data_type=helper.np_dtype_to_tensor_dtype(stored.dtype),
        data_location=onnx.TensorProto.EXTERNAL,
    )
    length = prod(stored.shape) * stored.dtype.itemsize
    for key, entry in {"location": stored.file, "offset": stored.offset, "length": length}.items():
        tensor.external_data.add(key=key, value=str(entry))
    return tensor
