"""A bundle's graph on onnxruntime, with its cache. The self-check and the `onnx` back end both run this."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tabcall_export.manifest import Shape


class Outputs(NamedTuple):
    """A row for each kept token."""

    top_ids: NDArray[np.integer]
    top_logits: NDArray[np.float32]
    log_total: NDArray[np.float32]
    logits: NDArray[np.float32]


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Without VNNI, x86 saturates on uint8 times int8. This has the optimiser make the weights unsigned there.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.add_session_config_entry(
        "session.force_spinning_stop", "1"
    )  # Python needs a core between passes.
    options.enable_mem_pattern = False  # Shapes change with every pass, and a plan is kept for each.
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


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
