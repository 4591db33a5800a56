"""Random checkpoints, saved by transformers, with the traps that real ones have."""

import json
import shutil

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig

from support.models import QWEN3_TOKENIZER

QWEN3_LOGITS = 151_936
"""267 more than it has tokens."""
QWEN3_SHAPE = {
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 40_960,
    "rope_theta": 1e6,
    "initializer_range": 0.02,
}
"""Qwen3-0.6B's."""
_SMALL_SHAPE = {
    "hidden_size": 128,
    "intermediate_size": 192,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 4096,
    "initializer_range": 0.08,  # Large enough that attention is far from uniform.
    "tie_word_embeddings": True,
}


def random_checkpoint(
    folder,
    architecture="qwen3",
    *,
    dtype=torch.bfloat16,
    real_tokenizer=False,
    sharded=False,
    head_stored_twice=False,
    outliers=False,
    **settings,
):
    """Save a seeded model in `folder` and return that. `settings` go to its config.

    It has Qwen3's template and added tokens, and more logits than tokens. Without `real_tokenizer`, each byte
    is a token, which is much quicker.
    """
    torch.manual_seed(0)
    heads = {"head_dim": 48} if architecture == "qwen3" else {}  # Qwen3's heads do not add up to its width.
    vocabulary = {"vocab_size": QWEN3_LOGITS if real_tokenizer else 320}
    config = AutoConfig.for_model(architecture, **_SMALL_SHAPE | heads | vocabulary | settings)
    model = AutoModelForCausalLM.from_config(config, dtype=dtype)
    with torch.no_grad():
        for vector in (parameter for parameter in model.parameters() if parameter.ndim == 1):
            vector += 0.2 * torch.randn_like(vector)  # Norms start at one and biases at zero, hiding faults.
        if outliers:
            _plant_outliers(model)
    save_checkpoint(model, folder, real_tokenizer=real_tokenizer, sharded=sharded)
    if head_stored_twice:
        edit_tensors(
            folder, lambda found: found | {"lm_head.weight": found["model.embed_tokens.weight"].clone()}
        )
    return folder


def save_checkpoint(model, folder, *, real_tokenizer=True, sharded=False):
    """Save `model` with a tokenizer and, as Qwen3 has, a generation config that samples."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(QWEN3_TOKENIZER / "tokenizer_config.json", folder)
    if real_tokenizer:
        shutil.copy(QWEN3_TOKENIZER / "tokenizer.json", folder)
        stops = [151_645, 151_643]
    else:
        stops = _save_byte_tokenizer(folder)
    model.config.bos_token_id, model.config.eos_token_id = None, stops[0]
    model.generation_config = GenerationConfig(do_sample=True, temperature=0.6, top_k=20, eos_token_id=stops)
    model.save_pretrained(folder, max_shard_size="200KB" if sharded else "50GB")


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


def edit_tensors(folder, change):
    path = folder / "model.safetensors"
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    save_file(change(tensors), path, metadata={"format": "pt"})


def _save_byte_tokenizer(folder):
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({letter: index for index, letter in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    added = json.loads((folder / "tokenizer_config.json").read_bytes())["added_tokens_decoder"].values()
    tokenizer.add_tokens([token["content"] for token in added])
    tokenizer.save(str(folder / "tokenizer.json"))
    edit_json(folder / "tokenizer_config.json", added_tokens_decoder={})
    return [tokenizer.token_to_id(token) for token in ("<|im_end|>", "<|endoftext|>")]


def _plant_outliers(model):
    """Make a few activations 1,000 times larger, and the weights that read them as much smaller."""
    channels = [3, 70, 101]
    for layer in model.model.layers:
        attention, mlp = layer.self_attn, layer.mlp
        for source, readers in (
            (layer.input_layernorm, (attention.q_proj, attention.k_proj, attention.v_proj)),
            (layer.post_attention_layernorm, (mlp.gate_proj, mlp.up_proj)),
            (mlp.up_proj, (mlp.down_proj,)),
        ):
            source.weight[channels] *= 1000
            for reader in readers:
                reader.weight[:, channels] /= 1000
