"""SmolLM2's checkpoint as a GGUF file, written and quantised by llama.cpp's `gguf` package.

Usage: python to_gguf.py CHECKPOINT FOLDER TYPE
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf  # type: ignore[import-not-found]  # It lives in the benchmark's cache.
from safetensors.torch import load_file
from torch import Tensor


def describe_model(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def describe_tokenizer(writer: Any, tokenizer: dict[str, Any]) -> None:
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if token in controls else kinds.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)


def paired(weight: Tensor, head_size: int) -> Tensor:
    """transformers rotates a head's first half with its second, and llama.cpp each row with the next."""
    return weight.reshape(-1, 2, head_size // 2, weight.shape[1]).transpose(1, 2).reshape(weight.shape)


def main(checkpoint: Path, folder: Path, export: str) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    describe_model(writer, config)
    describe_tokenizer(writer, json.loads((checkpoint / "tokenizer.json").read_bytes()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in load_file(checkpoint / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:
            weight = paired(weight, config["hidden_size"] // config["num_attention_heads"])
        # As llama-quantize does for this shape: norms stay whole, and the shared table keeps 8 bits.
        kind = gguf.GGMLQuantizationType["F32" if weight.ndim == 1 else "Q8_0" if "embed" in name else export]
        data = gguf.quantize(weight.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
