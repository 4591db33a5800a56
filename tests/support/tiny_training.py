"""Trains the tiny model and saves its weights: `python -m support.tiny_training`, from `tests`.

The weights are committed, since each kind of processor would train a different model from the same seed.
"""

import math

import torch
from safetensors.torch import save_file
from torch.nn.functional import cross_entropy
from transformers import Qwen3ForCausalLM

from support.checkpoints import QWEN3_LOGITS
from support.tiny import WEIGHTS, WIDTH, tiny_config
from support.tiny_lessons import PLACES, ROLES, UNKNOWN, Lessons

STEPS = 3000
STEP_TOKENS = 1536
TOKENS_IN_USE = 160


def train():
    torch.manual_seed(0)
    lessons = Lessons(seed=0)
    model = Qwen3ForCausalLM(tiny_config(TOKENS_IN_USE))
    # Asking the last layer's input for each digit's role and place teaches copying several times sooner.
    probe = torch.nn.Linear(WIDTH, ROLES + PLACES)
    matrices = [weight for weight in model.model.layers.parameters() if weight.ndim == 2]
    others = [model.lm_head.weight, *probe.parameters(), *(w for w in model.parameters() if w.ndim == 1)]
    optimisers = [
        torch.optim.Muon(matrices, lr=0.02, momentum=0.9, weight_decay=0.02),
        torch.optim.Adam(others, lr=0.01, betas=(0.9, 0.98)),
    ]
    schedules = [torch.optim.lr_scheduler.LambdaLR(optimiser, _pace) for optimiser in optimisers]
    for step in range(STEPS):
        length = 768 if step % 12 == 11 else 192
        rows = torch.tensor([lessons.row(length) for _ in range(STEP_TOKENS // length)])
        loss, hint = _losses(model, probe, *rows.unbind(2))
        (loss + 0.3 * hint).backward()
        torch.nn.utils.clip_grad_norm_(matrices + others, 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
        if step % 100 == 0:
            print(f"Tiny model, step {step} of {STEPS}: loss {loss.item():.4f}", flush=True)
    weights = {name: weight.bfloat16() for name, weight in model.model.state_dict().items()}
    return weights | {"known": torch.tensor(list(lessons.known))}


def _pace(step):
    return min((step + 1) / 20, 1, 1.5 * (1 - step / STEPS))


def _losses(model, probe, tokens, written, roles, places, positions):
    # With a cache, transformers does not take a gap in the positions for the start of another sequence.
    output = model(tokens, position_ids=positions, output_hidden_states=True, use_cache=True)
    crowd = math.log(QWEN3_LOGITS) * (
        torch.arange(TOKENS_IN_USE) == UNKNOWN
    )  # It stands for that many tokens.
    taught = written[:, 1:].bool()
    loss = cross_entropy(output.logits[:, :-1][taught] + crowd, tokens[:, 1:][taught])
    role, place = probe(output.hidden_states[-2]).flatten(0, 1).split([ROLES, PLACES], dim=1)
    return loss, cross_entropy(role, roles.flatten()) + cross_entropy(place, places.flatten())


if __name__ == "__main__":
    torch.set_num_threads(1)  # More gain little at this size, and lose much on a busy machine.
    save_file(train(), WEIGHTS)
