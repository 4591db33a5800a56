"""A bundle's graph on onnxruntime, with its cache. The self-check and the `onnx` back end both run this."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx.parser import parse_model

from tabcall_export.manifest import Shape

_CPU = ["CPUExecutionProvider"]
_PROBE = """
<ir_version: 9, opset_import: ["" : 17]>
probe (uint8[4, 64] a, int8[64, 16] b) => (int32[4, 16] sums) { sums = MatMulInteger(a, b) }
"""


class Outputs(NamedTuple):
    """A row for each kept token."""

    top_ids: NDArray[np.integer]
    top_logits: NDArray[np.float32]
    log_total: NDArray[np.float32]
    logits: NDArray[np.float32]


def open_graph(path: Path, *, fold_constants: bool = False) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The graph is fused already. Left alone, it opens sooner and runs the same operators as in the page.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if fold_constants:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    elif _products_saturate():
        # An optimiser then makes the weights unsigned. It would do so on any x86, where it costs much speed.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.add_session_config_entry("session.x64quantprecision", "1")
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # Python needs a core between passes.
    options.enable_mem_pattern = False  # Shapes change with every pass, and a plan is kept for each.
    return onnxruntime.InferenceSession(path, options, providers=_CPU)


@cache
def _products_saturate() -> bool:
    """Whether this processor sums uint8 times int8 in 16 bits, as x86 without VNNI does."""
    probe = onnxruntime.InferenceSession(parse_model(_PROBE).SerializeToString(), providers=_CPU)
    (sums,) = probe.run(None, {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)})
    return bool((sums != 64 * 255 * 127).any())


class Session:
    def __init__(self, graph: Path, shape: Shape, context: int) -> None:
        self._session = open_graph(graph)
        self._cache = {  # The system commits memory only for the rows that get written.
            f"{kind}.{index}": np.zeros((1 + context, shape.kv_heads, shape.head_size), np.float32)
            for index in range(shape.layers)
            for kind in ("key", "value")
        }
        self._outputs = [*Outputs._fields, *(f"new_{name}" for name in self._cache)]

    def step(self, start: int, tokens: Sequence[int], keep: int) -> Outputs:
        """Run `tokens` after the first `start` cached ones, and score the last `keep`."""
        inputs = {
            "tokens": np.array(tokens, np.int32),
            "keep": np.arange(len(tokens) - keep, len(tokens), dtype=np.int32),
            **{name: rows[: 1 + start] for name, rows in self._cache.items()},
        }
        results = dict(zip(self._outputs, self._session.run(self._outputs, inputs), strict=True))
        for name, rows in self._cache.items():
            rows[1 + start : 1 + start + len(tokens)] = results.pop(f"new_{name}")
        return Outputs(**results)
