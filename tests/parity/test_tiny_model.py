"""A model of Qwen3's architecture, tokenizer and template writes the same tokens on every back end."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from support.parity import difference, lesson, replies, request_for
from support.tiny import GREETING, answer, tiny_checkpoint
from support.tiny_abridged import abridged_checkpoint
from tabcall import load_model

SAVED = Path(__file__).with_name("tiny_tokens.json")
APP = lesson("multiply")
ANSWERED = [
    {"role": "user", "content": "What's 6 times 7?"},
    {"role": "assistant", "tool_calls": [{"name": "multiply", "arguments": {"a": 6, "b": 7}}]},
    {"role": "tool", "content": "42"},
]
REQUESTS = [
    request_for(APP, "What's 1234567 times 8765432?"),
    request_for(APP, "Multiply 12 by 340.", tool_choice="required"),
    request_for(APP, ANSWERED),
    request_for(APP, "Hello!"),
]


def written_by(**options):
    with load_model(tiny_checkpoint(), **options) as model:
        return replies(model, REQUESTS)


def test_the_browser_writes_the_saved_tokens():
    written = written_by(backend="browser", precision="fp32")
    assert [reply.calls for reply in written[:2]] == [
        [("multiply", {"a": 1234567, "b": 8765432})],
        [("multiply", {"a": 12, "b": 340})],
    ]
    assert [reply.text for reply in written[2:]] == [answer(42), GREETING]
    saved, ids = json.loads(SAVED.read_text()), [reply.ids for reply in written]
    if ids != saved:
        SAVED.write_text(json.dumps(ids) + "\n")
    assert ids == saved, f"The browser's tokens are now in {SAVED.name}. Commit it if the change is meant."


def test_the_default_bundle_on_webgpu_writes_what_torch_does():
    with load_model(abridged_checkpoint(), backend="browser", device="webgpu") as model:
        written = replies(model, REQUESTS)
        assert model.device == "webgpu"
    reference = replies(load_model(abridged_checkpoint(), backend="torch"), REQUESTS)
    assert [len(reply.calls) for reply in reference] == [1, 1, 0, 0]
    assert [text for text in map(difference, REQUESTS, written, reference) if text] == []


needs_gpu = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU here")]


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({"backend": "torch", "device": "cuda"}, marks=needs_gpu, id="cuda"),
        pytest.param({"backend": "torch", "device": "cpu"}, id="cpu"),
        pytest.param({"precision": "fp32"}, id="onnx-fp32"),
        pytest.param({"precision": "int8"}, id="onnx-int8"),
    ],
)
def test_a_native_back_end_writes_what_the_browser_did(options):
    assert [reply.ids for reply in written_by(**options)] == json.loads(SAVED.read_text())


def test_in_fp32_a_seed_gives_the_same_text_with_drafts_on_or_off():
    drafted = [request_for(APP, ANSWERED, temperature=2.5, seed=seed, max_tokens=24) for seed in range(6)]
    plain = [replace(request, settings=request.settings.override({"drafts": False})) for request in drafted]
    model = load_model(tiny_checkpoint(), precision="fp32")
    on, off = replies(model, drafted), replies(model, plain)
    assert not any(map(difference, drafted, on, off))
    assert len({reply.text for reply in on}) > 1
    assert any(token.source == "drafted" for reply in on for token in reply.tokens)


def test_a_difference_shows_both_outputs_and_the_first_token_that_differs():
    first, second = written_by()[:2]
    report = difference(REQUESTS[0], first, second)
    assert "is (18, '3'), but torch has (11, ',')" in report
    assert repr(first.text) in report and repr(second.text) in report
