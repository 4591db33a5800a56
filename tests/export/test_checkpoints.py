"""What is read from a checkpoint's files, and what is refused."""

import codecs
import json
import re

import pytest
import torch
from transformers import AutoTokenizer

from support.checkpoints import edit_json, edit_tensors, random_checkpoint
from support.tiny import tiny_checkpoint
from tabcall.errors import ModelError
from tabcall_export import Manifest, export
from tabcall_export.checkpoint import Checkpoint
from tabcall_native.tokenizer import PlainTokenizer


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"model_type": "gemma3"}, "architecture 'gemma3'"),
        ({"model_type": "qwen3_moe"}, "architecture 'qwen3_moe'"),
        ({"architectures": ["Qwen3ForSequenceClassification"]}, "Qwen3ForSequenceClassification"),
        ({"hidden_act": "gelu"}, "hidden_act='gelu'"),
        ({"use_sliding_window": True}, "use_sliding_window=True"),
        ({"layer_types": ["full_attention", "sliding_attention"]}, "sliding_attention"),
        ({"rope_parameters": {"rope_type": "yarn", "factor": 4}}, "rope_type='yarn'"),
        ({"rope_scaling": {"type": "linear", "factor": 2}}, "rope_type='linear'"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor=0.5"),
        ({"quantization_config": {"quant_method": "awq"}}, "already quantised"),
        ({"quantization": {"bits": 4}}, "already quantised"),
        ({"vocab_size": 100}, "more tokens"),
        ({"hidden_size": None}, "incomplete or unreadable"),
        ({"num_key_value_heads": 3}, "num_key_value_heads"),
    ],
)
def test_an_unsupported_setting_is_named(changes, named, checkpoint):
    edit_json(checkpoint / "config.json", **changes)
    with pytest.raises(ModelError, match=re.escape(named)):
        Checkpoint.open(checkpoint)


@pytest.mark.parametrize(
    "changes",
    [
        {"model": {"type": "Unigram"}},
        {"pre_tokenizer": {"type": "Metaspace"}},
        {"pre_tokenizer": None},
    ],
)
def test_only_byte_level_bpe_is_taken(changes, checkpoint):
    edit_json(checkpoint / "tokenizer.json", **changes)
    with pytest.raises(ModelError, match="not byte-level BPE"):
        Checkpoint.open(checkpoint)


@pytest.mark.parametrize("name", ["config.json", "tokenizer.json", "model.safetensors"])
@pytest.mark.parametrize("damage", ["missing", "cut short"])
def test_a_damaged_file_is_named(name, damage, checkpoint, tmp_path):
    path = checkpoint / name
    if damage == "missing":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ModelError, match=name):
        export(checkpoint, tmp_path / "bundle")


def test_a_tokenizer_that_does_not_load_is_named(checkpoint, tmp_path):
    edit_json(checkpoint / "tokenizer.json", normalizer={"type": "Newfangled"})
    with pytest.raises(ModelError, match=r"tokenizer\.json"):
        export(checkpoint, tmp_path / "bundle")


def test_a_missing_shard_is_named(tmp_path):
    checkpoint = random_checkpoint(tmp_path / "model", sharded=True)
    shard = sorted(checkpoint.glob("*.safetensors"))[1]
    shard.unlink()
    with pytest.raises(ModelError, match=shard.name):
        export(checkpoint, tmp_path / "bundle")


@pytest.mark.parametrize(
    ("replacement", "message"),
    [
        (None, "lacks the tensor"),
        (torch.ones(5), "implies"),
        (torch.ones(128, dtype=torch.int8), "stored as I8"),
    ],
)
def test_a_wrong_tensor_is_named(replacement, message, checkpoint, tmp_path):
    def change(found):
        del found["model.norm.weight"]
        return found if replacement is None else found | {"model.norm.weight": replacement}

    edit_tensors(checkpoint, change)
    with pytest.raises(ModelError, match=message) as caught:
        export(checkpoint, tmp_path / "bundle")
    assert "model.norm.weight" in str(caught.value)


def test_a_file_in_place_of_its_folder(checkpoint):
    with pytest.raises(ModelError, match="Name the folder"):
        Checkpoint.open(checkpoint / "model.safetensors")


def test_files_saved_with_a_bom_give_the_same_bundle(checkpoint, tmp_path):
    clean = Manifest.read(export(checkpoint, tmp_path / "clean"))
    for path in checkpoint.glob("*.json"):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert Manifest.read(export(checkpoint, tmp_path / "edited")) == clean


def test_the_template_is_found_where_transformers_finds_it(checkpoint):
    def assert_template(text):
        theirs = AutoTokenizer.from_pretrained(checkpoint).get_chat_template(tools=[{}])
        assert Checkpoint.open(checkpoint).card.template == theirs == text

    named = [{"name": "default", "template": "chat"}, {"name": "tool_use", "template": "tools"}]
    edit_json(checkpoint / "tokenizer_config.json", chat_template=named)
    assert_template("tools")
    (checkpoint / "chat_template.jinja").write_bytes(b"one\r\nfile")
    assert_template("one\nfile")
    (checkpoint / "additional_chat_templates").mkdir()
    (checkpoint / "additional_chat_templates/tool_use.jinja").write_text("another")
    assert_template("another")


def test_a_model_without_a_template_is_refused(checkpoint):
    edit_json(checkpoint / "tokenizer_config.json", chat_template=None)
    with pytest.raises(ModelError, match="no chat template"):
        Checkpoint.open(checkpoint)


def test_the_licence_travels_with_the_bundle(checkpoint, tmp_path):
    def licence():
        return Manifest.read(export(checkpoint, tmp_path / "bundle")).licence

    assert (licence().id, licence().file) == (None, None)
    (checkpoint / "README.md").write_text("---\nlicense: apache-2.0\n---\n# A model\n")
    (checkpoint / "Licence.txt").write_text("Share and enjoy.")
    found = licence()
    assert (found.id, (tmp_path / "bundle" / found.file.name).read_text()) == (
        "apache-2.0",
        "Share and enjoy.",
    )


def test_the_card_and_tokenizer_of_qwen3():
    checkpoint = Checkpoint.open(tiny_checkpoint())
    card, plain = checkpoint.card, PlainTokenizer(checkpoint.plain_tokenizer)
    assert card.special_tokens == {"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    assert card.stop_ids == [card.added_tokens["<|endoftext|>"], card.added_tokens["<|im_end|>"]]
    assert len(plain.vocabulary()) + len(card.added_tokens) == 151_669

    theirs = AutoTokenizer.from_pretrained(tiny_checkpoint())
    text = "naïve 👩🏽‍🚀 東京\u00a0 \t x  =  {'a': [1.5e-3]}\r\n\n"
    assert plain.encode(text) == theirs.encode(text)
    for token, control_id in card.added_tokens.items():
        ids = plain.encode(token)
        assert control_id not in ids
        assert theirs.decode(ids) == token


def test_the_plain_tokenizer_adds_and_drops_nothing(checkpoint):
    path = checkpoint / "tokenizer.json"
    before = PlainTokenizer(Checkpoint.open(checkpoint).plain_tokenizer).encode("Hello there")
    token = next(iter(json.loads(path.read_bytes())["added_tokens"]))
    wrap = {
        "type": "BertProcessing",
        "cls": [token["content"], token["id"]],
        "sep": [token["content"], token["id"]],
    }
    cut = {"max_length": 4, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    edit_json(path, post_processor=wrap, truncation=cut)
    assert PlainTokenizer(Checkpoint.open(checkpoint).plain_tokenizer).encode("Hello there") == before
