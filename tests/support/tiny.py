"""A tiny Qwen3, with the real tokenizer and template, that `tiny_training.py` taught to call one tool.

Asked about two whole numbers of up to eight digits, it calls `multiply(a, b)` with them. Given a number as
the result, it writes `answer(number)`, and given any other result, `APOLOGY`. Otherwise it says `GREETING`.
"""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from transformers import Qwen3Config, Qwen3ForCausalLM

from support.checkpoints import QWEN3_LOGITS, save_checkpoint
from support.tiny_lessons import APOLOGY, GREETING, UNKNOWN
from tabcall_web.cache import cached

__all__ = ["APOLOGY", "GREETING", "answer", "tiny_checkpoint"]

WEIGHTS = Path(__file__).with_name("tiny_weights.safetensors")
"""Its embedding has rows only for `UNKNOWN` and, after that, for the ids of Qwen3 that `known` lists."""
WIDTH = 64


def answer(result):
    return f"The answer is {result}."


def tiny_config(vocabulary):
    return Qwen3Config(
        vocab_size=vocabulary,
        hidden_size=WIDTH,
        intermediate_size=2 * WIDTH,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=32,
        max_position_embeddings=8192,
        rope_theta=1e6,
        tie_word_embeddings=True,
        initializer_range=0.08,
    )


@cache
def tiny_checkpoint():
    """The checkpoint's folder."""
    recipe = [WEIGHTS.read_bytes(), Path(__file__).read_bytes()]
    return cached("tiny", recipe, lambda folder: _save(folder / "tiny-qwen3")) / "tiny-qwen3"


def _save(folder):
    weights = load_file(WEIGHTS)
    known, small = weights.pop("known"), weights["embed_tokens.weight"].float()
    noise = np.random.default_rng(0).normal(1, 0.02, (QWEN3_LOGITS, WIDTH))  # It breaks ties.
    table = small[UNKNOWN] * torch.from_numpy(noise).float()
    table[known] = small[1 : 1 + len(known)]
    model = Qwen3ForCausalLM(tiny_config(QWEN3_LOGITS))
    model.model.load_state_dict(weights | {"embed_tokens.weight": table})
    save_checkpoint(model.bfloat16(), folder)
