"""An fp32 bundle computes what transformers computes."""

import json

import numpy as np
import pytest
import torch

from support.checkpoints import QWEN3_LOGITS, QWEN3_SHAPE, edit_json, edit_tensors, random_checkpoint
from support.logits import divergences, open_reference, open_session, random_tokens, session_logits
from tabcall_export import Manifest, export, precisions, storage
from tabcall_export.gpu_session import open_gpu_graph
from tabcall_export.manifest import MAX_FILE_BYTES

# A head of 32 then has waves that are kept, blended and slowed.
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 32.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
KINDS = {
    "qwen3": {},
    "qwen3, head stored twice": {"head_stored_twice": True},
    "qwen3, sharded fp16, untied": {"sharded": True, "dtype": torch.float16, "tie_word_embeddings": False},
    "qwen3, outliers": {"outliers": True},
    "qwen2, with its biases": {"architecture": "qwen2", "dtype": torch.float32},
    "llama, a key for each head": {"architecture": "llama", "num_key_value_heads": 4, "rms_norm_eps": 1e-3},
    "llama, one key": {"architecture": "llama", "num_key_value_heads": 1},
    "llama, all biases": {"architecture": "llama", "attention_bias": True, "mlp_bias": True},
    "llama, odd sizes": {"architecture": "llama", "hidden_size": 72, "intermediate_size": 101},
    "llama 3": {"architecture": "llama", "rope_parameters": LLAMA3_ROPE | {"rope_theta": 5e5}},
}


def assert_same_logits(checkpoint, bundle, tokens=None):
    tokens = tokens or random_tokens(65)  # The last pass has one token.
    expected = open_reference(checkpoint)(tokens)
    np.testing.assert_allclose(session_logits(open_session(bundle), tokens), expected, atol=2e-4)
    manifest = Manifest.read(bundle)
    assert manifest.check.kl < 1e-5
    assert manifest.gpu is None or manifest.gpu.check.kl < 1e-5


def assert_close_logits(checkpoint, int8, tokens):
    expected, manifest = open_reference(checkpoint)(tokens), Manifest.read(int8)
    assert divergences(expected, session_logits(open_session(int8), tokens)).mean() < 0.002
    assert manifest.check.kept_precise == []
    if manifest.gpu:
        with open_gpu_graph(int8 / manifest.gpu.graph.name, manifest.gpu.repack, manifest.shape) as w8:
            assert divergences(expected, session_logits(w8, tokens)).mean() < 0.002


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_checkpoint_in_both_precisions(kind, tmp_path):
    checkpoint = random_checkpoint(tmp_path / "model", **KINDS[kind])
    assert_same_logits(checkpoint, export(checkpoint, tmp_path / "fp32", "fp32"))

    assert_close_logits(checkpoint, int8 := export(checkpoint, tmp_path / "int8"), random_tokens(65))
    assert (Manifest.read(int8).gpu is None) == (kind == "llama, odd sizes")


def test_tokens_past_the_last_whole_tile(tmp_path):
    checkpoint = random_checkpoint(tmp_path / "model", vocab_size=331)
    bundle = export(checkpoint, tmp_path / "bundle")
    assert [(table.tiles, table.outputs) for table in Manifest.read(bundle).gpu.repack[:2]] == [
        (4, 80),
        (1, 11),
    ]
    assert_close_logits(checkpoint, bundle, [0, 79, 80, *range(318, 331)])


def test_a_manifest_that_names_no_tiles_has_whole_matrices(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr(precisions, "_TILES", (1024,))
    bundle = export(checkpoint, tmp_path / "bundle")
    gpu = Manifest.read(bundle).gpu.model_dump(exclude={"repack": {"__all__": {"tiles"}}})
    edit_json(bundle / "manifest.json", gpu=gpu)
    assert_close_logits(checkpoint, bundle, random_tokens(20))


@pytest.mark.parametrize(("new", "kept"), [(128, 1), (128, 64), (128, 65), (67, 64), (5, 3)])
def test_scoring_only_the_last_tokens_of_a_pass(new, kept, checkpoint, tmp_path):
    tokens, session = random_tokens(9 + new), open_session(export(checkpoint, tmp_path / "bundle", "fp32"))
    session.step(0, tokens[:9], 1)
    outputs, expected = session.step(9, tokens[9:], kept), open_reference(checkpoint)(tokens)[-kept:]
    np.testing.assert_allclose(outputs.logits, expected, atol=2e-4)
    np.testing.assert_allclose(outputs.log_total, np.logaddexp.reduce(expected, axis=1), atol=2e-4)


def test_attention_scores_too_far_apart_for_exp(checkpoint, tmp_path):
    name = "model.layers.0.self_attn.q_norm.weight"
    edit_tensors(checkpoint, lambda found: found | {name: found[name] * 128})
    tokens, bundle = random_tokens(65), export(checkpoint, tmp_path / "bundle", "fp32")
    expected = open_reference(checkpoint)(tokens)
    assert divergences(expected, session_logits(open_session(bundle), tokens)).max() < 1e-4


def test_rope_settings_as_transformers_4_wrote_them(tmp_path):
    checkpoint = random_checkpoint(tmp_path / "model", "llama")
    config = json.loads((checkpoint / "config.json").read_text())
    del config["rope_parameters"], config["head_dim"]
    (checkpoint / "config.json").write_text(
        json.dumps(config | {"rope_theta": 500_000, "rope_scaling": LLAMA3_ROPE})
    )
    assert_same_logits(checkpoint, export(checkpoint, tmp_path / "bundle", "fp32"))


def test_a_head_that_differs_is_used_though_the_config_says_tied(checkpoint, tmp_path):
    edit_tensors(
        checkpoint, lambda found: found | {"lm_head.weight": found["model.embed_tokens.weight"].flip(0)}
    )
    assert_same_logits(checkpoint, export(checkpoint, tmp_path / "bundle", "fp32"))


def test_a_tied_head_is_stored_once(checkpoint, tmp_path):
    once = Manifest.read(export(checkpoint, tmp_path / "once"))
    edit_tensors(
        checkpoint, lambda found: found | {"lm_head.weight": found["model.embed_tokens.weight"].clone()}
    )
    edit_json(checkpoint / "config.json", tie_word_embeddings=False)
    twice = Manifest.read(export(checkpoint, tmp_path / "twice"))
    assert (twice.weights, twice.parameters) == (once.weights, once.parameters)
    assert sum(file.size for file in once.weights) < 1.1 * once.parameters


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_splitting_matrices_over_files_changes_nothing(precision, checkpoint, tmp_path, monkeypatch):
    whole = export(checkpoint, tmp_path / "whole", precision)
    for module in (storage, precisions):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 19_200)
    split = export(checkpoint, tmp_path / "split", precision)
    assert max(file.size for file in Manifest.read(split).weights) <= 19_200
    every_token = list(range(320))
    actual, expected = (session_logits(open_session(bundle), every_token) for bundle in (split, whole))
    assert (
        divergences(expected, actual).max() < 0.002
    )  # Not equal, as a last bit can flip a rounding to int8.


def test_the_real_vocabulary_fits_small_files(tmp_path):
    checkpoint = random_checkpoint(tmp_path / "model", real_tokenizer=True, head_stored_twice=True)
    bundle = export(checkpoint, tmp_path / "bundle", "fp32")
    assert max(path.stat().st_size for path in bundle.iterdir()) <= MAX_FILE_BYTES
    assert_same_logits(checkpoint, bundle, [0, QWEN3_LOGITS - 1, *random_tokens(20, QWEN3_LOGITS)])


@pytest.mark.full
def test_the_true_shape_of_qwen3(tmp_path):
    checkpoint = random_checkpoint(
        tmp_path / "model", real_tokenizer=True, head_stored_twice=True, outliers=True, **QWEN3_SHAPE
    )
    tokens = random_tokens(33, QWEN3_LOGITS)
    bundle = export(checkpoint, tmp_path / "bundle", "fp32")
    assert_same_logits(checkpoint, bundle, tokens)
    expected = session_logits(open_session(bundle), tokens)

    export(checkpoint, bundle, "int8")
    manifest, sizes = Manifest.read(bundle), [path.stat().st_size for path in bundle.iterdir()]
    kl = divergences(expected, session_logits(open_session(bundle), tokens)).mean()
    print(f"{manifest.parameters} parameters in {sum(sizes)} bytes; int8 KL {kl:.4f}")
    assert kl < 0.01
    assert manifest.parameters == 596_049_920
    assert sum(sizes) <= 1.05 * manifest.parameters
    assert max(sizes) <= MAX_FILE_BYTES
