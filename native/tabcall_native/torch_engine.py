"""The reference engine: the checkpoint as transformers runs it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from transformers import AutoModelForCausalLM, DynamicCache

from tabcall.decode.seam import TOP
from tabcall.errors import ModelError
from tabcall_export.checkpoint import Checkpoint
from tabcall_export.session import Outputs

_DTYPES = {
    **dict.fromkeys(["float32", "fp32"], torch.float32),
    **dict.fromkeys(["bfloat16", "bf16"], torch.bfloat16),
    **dict.fromkeys(["float16", "fp16"], torch.float16),
}


class TorchEngine:
    def __init__(
        self,
        checkpoint: Checkpoint,
        device: str | torch.device | None = None,
        dtype: str | torch.dtype | None = None,
    ) -> None:
        self.device = _choose_device(device)
        self._model = _load(checkpoint, self.device, _choose_dtype(dtype))
        self._cache = DynamicCache()

    def step(self, start: int, tokens: Sequence[int], keep: int) -> Outputs:
        with torch.inference_mode(), _without_tf32():
            layer: Any
            # One by one, since a failed pass leaves the layers with different lengths.
            for layer in self._cache.layers:
                if excess := layer.get_seq_length() - start:
                    layer.crop(-excess)
            ids = torch.tensor([tokens], device=self.device)
            logits = self._model(ids, cache=self._cache, use_cache=True, logits_to_keep=keep).logits
            logits = logits[0].float()
            top = logits.topk(TOP)
            return Outputs(
                *(row.cpu().numpy() for row in (top.indices, top.values, logits.logsumexp(1), logits))
            )


def _load(checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> Any:
    checkpoint.fetch_weights()
    try:
        # Left to itself, transformers swaps layers for compiled code that it downloads from the hub.
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            checkpoint.folder, dtype=dtype, use_kernels=False, output_loading_info=True
        )
        model, report = loaded
        model.to(device)
    except Exception as error:  # transformers, safetensors and torch each raise their own.
        raise ModelError(
            f"torch cannot load {checkpoint.card.name} on {device}: {_first_line(error)} "
            "Check that the files are whole and that the device has room."
        ) from error
    if missing := report["missing_keys"]:  # transformers fills these with random numbers.
        raise ModelError(f"The checkpoint lacks the tensor {min(missing)}. Download or save the model again.")
    return model


def _choose_device(device: str | torch.device | None) -> torch.device:
    if device is None:
        device = (
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    try:
        return torch.empty(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ModelError(
            f"torch cannot use the device {device!r}: {_first_line(error)} Leave `device` out, or use 'cpu'."
        ) from error


def _choose_dtype(dtype: str | torch.dtype | None) -> torch.dtype:
    name = str(dtype or "float32").removeprefix("torch.")
    if name not in _DTYPES:
        raise ModelError(f"The torch back end has no dtype {name!r}. Choose float32, bfloat16 or float16.")
    return _DTYPES[name]


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".") + "."


@contextmanager
def _without_tf32() -> Iterator[None]:
    """TF32's short mantissa flips close choices. The switch is global, so it is put back."""
    matmul = torch.backends.cuda.matmul
    before, matmul.fp32_precision = matmul.fp32_precision, "ieee"
    try:
        yield
    finally:
        matmul.fp32_precision = before
