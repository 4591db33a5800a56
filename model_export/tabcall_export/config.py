"""`config.json`: the architectures and settings that the exporter can reproduce exactly."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tabcall.decode.seam import TOP
from tabcall_export.manifest import Shape

_DEFAULTS: dict[str, dict[str, Any]] = {  # As transformers fills in a setting that a config leaves out.
    "qwen3": {"max_position_embeddings": 32768, "num_key_value_heads": 32, "head_dim": 128},
    "qwen2": {"max_position_embeddings": 32768, "num_key_value_heads": 32},
    "llama": {"max_position_embeddings": 2048},
}
_SUPPORTED: dict[str, tuple[Any, ...]] = {
    "hidden_act": ("silu", "swish"),
    "use_sliding_window": (False,),
    "rope_interleaved": (False,),
    "partial_rotary_factor": (1,),
    "rope_type": ("default", "llama3"),
}


class Unsupported(Exception):
    """Names the part of a checkpoint that tabcall cannot run."""


@dataclass(frozen=True, kw_only=True)
class Config:
    architecture: str
    shape: Shape
    width: int
    mlp_width: int
    epsilon: float
    tied: bool
    frequencies: NDArray[np.float32]
    """The angle by which RoPE turns each pair of a head's values from one position to the next."""

    @classmethod
    def parse(cls, written: dict[str, Any]) -> Self:
        """Raises `Unsupported`, or `KeyError` for a setting that must be there."""
        architecture = written["model_type"]
        if architecture not in _DEFAULTS:
            raise Unsupported(f"the architecture {architecture!r}")
        # transformers 5 writes `rope_parameters`; 4 wrote `rope_theta` and `rope_scaling`, once with `type`.
        rope = written.get("rope_scaling") or written.get("rope_parameters") or {}
        settings: dict[str, Any] = _DEFAULTS[architecture] | written
        settings |= {"rope_type": rope.get("type"), **rope}
        _require_support(settings)
        heads = settings["num_attention_heads"]
        head_size = settings.get("head_dim") or settings["hidden_size"] // heads
        return cls(
            architecture=architecture,
            shape=Shape(
                layers=settings["num_hidden_layers"],
                heads=heads,
                kv_heads=settings.get("num_key_value_heads") or heads,
                head_size=head_size,
                vocabulary=settings["vocab_size"],
                max_context=settings["max_position_embeddings"],
            ),
            width=int(settings["hidden_size"]),
            mlp_width=int(settings["intermediate_size"]),
            epsilon=float(settings.get("rms_norm_eps", 1e-6)),
            tied=settings.get("tie_word_embeddings", False),
            frequencies=_frequencies(settings, head_size),
        )

    @property
    def group(self) -> int:
        """How many query heads share a key and a value."""
        return self.shape.heads // self.shape.kv_heads

    @property
    def normalises_heads(self) -> bool:
        return self.architecture == "qwen3"


def _require_support(settings: dict[str, Any]) -> None:
    for name, supported in _SUPPORTED.items():
        if settings.get(name) not in (None, *supported):
            raise Unsupported(f"the setting {name}={settings[name]!r}")
    if settings.get("quantization_config") or settings.get("quantization"):  # The second is MLX's.
        raise Unsupported("weights that are already quantised")
    if settings["num_attention_heads"] % (settings.get("num_key_value_heads") or 1):
        raise Unsupported("a num_key_value_heads that does not divide its num_attention_heads")
    for kind in settings.get("layer_types") or []:
        if kind != "full_attention":
            raise Unsupported(f"layer_types with {kind!r}")
    for name in settings.get("architectures") or []:
        if not name.endswith("ForCausalLM"):
            raise Unsupported(f"the architecture {name!r}, which writes no text")
    if settings["vocab_size"] < TOP:
        raise Unsupported(f"a vocab_size under {TOP}")


def _frequencies(settings: dict[str, Any], head_size: int) -> NDArray[np.float32]:
    frequencies = float(settings.get("rope_theta", 10_000)) ** (-np.arange(0, head_size, 2) / head_size)
    if settings["rope_type"] == "llama3":
        # Waves too long to repeat within the first training context are slowed, and short ones are kept.
        turns = frequencies * settings["original_max_position_embeddings"] / (2 * np.pi)
        kept = np.interp(turns, [settings["low_freq_factor"], settings["high_freq_factor"]], [0, 1])
        frequencies *= kept + (1 - kept) / settings["factor"]
    return np.asarray(frequencies, np.float32)
