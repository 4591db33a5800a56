"""transformers' `generate`, with its cache kept from one question to the next."""

from pathlib import Path
from time import perf_counter
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from peers.contender import CLOSE, first_call
from peers.theirs import Peer
from tabcall.decode.local import LocalModel


class Generate(Peer):
    def __init__(self, prompter: LocalModel, checkpoint: Path, dtype: str) -> None:
        super().__init__(f"transformers {dtype}", prompter)
        self._model: Any = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=dtype)
        self._tokenizer: Any = AutoTokenizer.from_pretrained(checkpoint)
        self.forget()

    def forget(self) -> None:
        self._cache = DynamicCache()
        self._held: list[int] = []

    @torch.inference_mode()
    def _complete(self, tokens: list[int], text: str, max_tokens: int) -> dict[str, Any]:
        most = min(len(self._held), len(tokens) - 1)
        cached = next((at for at in range(most) if self._held[at] != tokens[at]), most)
        if excess := len(self._held) - cached:
            self._cache.crop(-excess)
        stamps: list[tuple[float, str]] = []

        def has_call(ids: torch.Tensor, *_: object, **__: object) -> torch.Tensor:
            written = self._tokenizer.decode(ids[0, len(tokens) :], skip_special_tokens=True)
            stamps.append((perf_counter() - began, written))
            return torch.tensor([CLOSE in written or bool(first_call(written))])

        ids = torch.tensor([tokens])
        began = perf_counter()
        output = self._model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            cache=self._cache,
            max_new_tokens=max_tokens,
            do_sample=False,
            stopping_criteria=[has_call],
        )
        self._held = output[0, :-1].tolist()
        return {
            "seconds": stamps[-1][0],
            "first_token": stamps[0][0],
            "prompt_tokens": len(tokens),
            "cached_tokens": cached,
            "written_tokens": len(stamps),
            "passes": len(stamps),
            "text": stamps[-1][1],
        }
