"""The unquantised decoder in NumPy: what an export is measured against.

It holds one layer at a time, where an fp32 graph would need four bytes a parameter of memory and of disk.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tabcall_export.config import Config
from tabcall_export.progress import count_up
from tabcall_export.weights import Floats, Linear, Weights

Watcher = Callable[[Linear, Floats], None]


def final_states(weights: Weights, tokens: Sequence[int], watch: Watcher = lambda *_: None) -> Floats:
    """The head's input at each position. `watch` sees each matrix of each layer with its input."""
    config = weights.config

    def apply(linear: Linear, x: Floats) -> Floats:
        watch(linear, x)
        return linear(x)

    x = weights.embedding().weight[list(tokens)].astype(np.float32)
    for index in count_up(config.shape.layers, "Running the checkpoint"):
        layer = weights.layer(index)
        qkv = apply(layer.qkv, _norm(x, layer.attention_norm, config))
        x += apply(layer.output, _attend(qkv, layer.head_norm, config))
        gate, up = np.hsplit(apply(layer.gate_up, _norm(x, layer.mlp_norm, config)), 2)
        x += apply(
            layer.down, gate * (1 + np.tanh(gate / 2)) / 2 * up
        )  # SiLU, in a form that cannot overflow.
    return _norm(x, weights.final_norm(), config)


def log_softmax(x: Floats) -> Floats:
    x = x - x.max(axis=-1, keepdims=True)
    return np.asarray(x - np.log(np.exp(x).sum(axis=-1, keepdims=True)))


def _norm(x: Floats, scale: Floats, config: Config) -> Floats:
    return np.asarray(x / np.sqrt(np.square(x).mean(axis=-1, keepdims=True) + config.epsilon) * scale)


def _attend(qkv: Floats, head_norm: Floats | None, config: Config) -> Floats:
    count, size = len(qkv), config.shape.head_size
    both, value = np.split(qkv.reshape(count, -1, size), [-config.shape.kv_heads], axis=1)
    if head_norm is not None:
        both = _norm(both, head_norm, config)
    angles = np.arange(count, dtype=np.float32)[:, None, None] * config.frequencies
    real, imaginary = np.split(both, 2, axis=2)
    turned = (real + 1j * imaginary) * np.exp(1j * angles)
    query, key = np.split(
        np.concatenate([turned.real, turned.imag], axis=2).swapaxes(0, 1), [config.shape.heads]
    )
    scores = query.reshape(config.group, -1, count, size) @ key.swapaxes(1, 2) * size**-0.5
    shares = np.exp(log_softmax(np.where(np.tri(count, dtype=bool), scores, -np.inf)))
    return np.asarray((shares @ value.swapaxes(0, 1)).transpose(2, 0, 1, 3).reshape(count, -1))
