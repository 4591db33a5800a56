"""The logits of a checkpoint and of its bundle, to compare."""

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from tabcall_export import Manifest
from tabcall_export.session import Session


def random_tokens(count, vocabulary=320):
    return np.random.default_rng(0).integers(vocabulary, size=count).tolist()


def open_reference(model):
    """A function from tokens to transformers' fp32 logits at every position."""
    reference = AutoModelForCausalLM.from_pretrained(model, dtype=torch.float32).requires_grad_(False)
    return lambda tokens: reference(torch.tensor([tokens]), use_cache=False).logits[0].numpy()


def open_session(bundle, context=4096):
    manifest = Manifest.read(bundle)
    return Session(bundle / manifest.graph.name, manifest.shape, context)


def session_logits(session, tokens, width=16):
    """The logits at every position, from passes of `width` tokens."""
    passes = ((start, tokens[start : start + width]) for start in range(0, len(tokens), width))
    return np.concatenate([session.step(start, part, len(part)).logits for start, part in passes])


def divergences(expected, actual):
    """The KL at each position."""
    expected, actual = (torch.from_numpy(logits).log_softmax(1) for logits in (expected, actual))
    return (expected.exp() * (expected - actual)).sum(1).numpy()
