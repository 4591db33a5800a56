"""A bundle with no weights. A page opens it like any other, and scripted runs never ask it anything."""

import json
from pathlib import Path

import onnx.parser

from tabcall.decode.seam import Card
from tabcall_export.manifest import Check, File, Licence, Manifest, Shape

_GRAPH = """
<ir_version: 9, opset_import: ["": 20]>
placeholder (int32[S] tokens) => (int32[S] same) { same = Identity(tokens) }
"""
_TOKENIZER: dict[str, object] = {
    "added_tokens": [],
    "model": {"type": "BPE", "vocab": {"a": 0}, "merges": []},
    **dict.fromkeys(["normalizer", "pre_tokenizer", "post_processor", "decoder"]),
}


def write_placeholder(folder: Path) -> Path:
    (graph := folder / "model.onnx").write_bytes(onnx.parser.parse_model(_GRAPH).SerializeToString())
    (tokenizer := folder / "tokenizer.json").write_text(json.dumps(_TOKENIZER), "utf-8")
    Manifest(
        precision="fp32",
        card=Card(
            name="none",
            architecture="",
            template="",
            special_tokens={},
            added_tokens={},
            stop_ids=[],
        ),
        parameters=0,
        shape=Shape(layers=0, heads=0, kv_heads=0, head_size=0, vocabulary=1, max_context=1),
        graph=File.of(graph),
        weights=[],
        tokenizer=File.of(tokenizer),
        licence=Licence(id=None, file=None),
        check=Check(kl=0, top1=1, positions=0, kept_precise=[]),
        gpu=None,
    ).write(folder)
    return folder
