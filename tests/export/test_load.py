"""`load_model`: its options, its refusals, and a trained model through both native back ends."""

import pytest
import torch

from support.checkpoints import edit_tensors
from support.tiny import GREETING, answer, tiny_checkpoint
from tabcall import Agent, load_model
from tabcall.errors import ContextOverflow, ModelError
from tabcall_export import export
from tabcall_native import load


def multiply(a: int, b: int) -> int:
    """Multiply two numbers."""
    return a * b


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"precision": "fp32"},
        {"backend": "torch"},
        {"backend": "torch", "device": "cpu", "dtype": torch.bfloat16},
    ],
    ids=str,
)
async def test_the_tiny_model_holds_a_conversation(options):
    agent, history = Agent(load_model(tiny_checkpoint(), **options), tools=[multiply]), []
    for prompt, expected in (
        ("What's 31415926 times 2718?", answer(31415926 * 2718)),
        ("Thank you.", GREETING),
        ("Multiply 7 by 100100.", answer(700700)),
    ):
        result = await agent.run(prompt, history=history)
        assert result.output == expected
        history = result.messages


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backend": "tensorflow"}, "Choose one of: onnx, torch"),
        ({"device": "cuda"}, "onnx back end has no option `device`"),
        ({"backend": "torch", "precision": "int8"}, "no option `precision`.*device, dtype"),
        ({"backend": "torch", "dtype": "int4"}, "Choose float32"),
        ({"backend": "torch", "device": "abacus"}, "device 'abacus'"),
        ({"backend": "torch", "device": "cuda:99"}, "device 'cuda:99'"),
        ({"context": 0}, "1 to 4096"),
        ({"backend": "torch", "context": 4097}, "1 to 4096"),
    ],
)
def test_a_wrong_option_is_named(options, message, checkpoint, cache):
    with pytest.raises(ModelError, match=message):
        load_model(checkpoint, **options)


@pytest.mark.parametrize("backend", ["torch", "browser"])
def test_a_missing_extra_names_its_install_command(backend, checkpoint, monkeypatch):
    monkeypatch.setattr(load, "find_spec", lambda _: None)
    with pytest.raises(ModelError, match=rf"tabcall\[{backend}\]"):
        load_model(checkpoint, backend=backend)


async def test_the_context_option_bounds_the_prompt(checkpoint, cache):
    with pytest.raises(ContextOverflow):
        await Agent(load_model(checkpoint, context=64)).run("Too long. " * 10)


def test_a_bundle_is_loaded_only_as_what_it_is(checkpoint, tmp_path):
    bundle = export(checkpoint, tmp_path / "bundle", "fp32")
    assert load_model(bundle).card.name == checkpoint.name
    with pytest.raises(ModelError, match="in fp32, not int8"):
        load_model(bundle, precision="int8")
    with pytest.raises(ModelError, match="torch cannot run"):
        load_model(bundle, backend="torch")
    graph = bundle / "model.onnx"
    graph.write_bytes(bytes(graph.stat().st_size))
    with pytest.raises(ModelError, match="does not open"):
        load_model(bundle)


def test_torch_does_not_invent_missing_weights(checkpoint):
    edit_tensors(checkpoint, lambda found: {name: found[name] for name in found if "up_proj" not in name})
    with pytest.raises(ModelError, match=r"lacks the tensor .*up_proj"):
        load_model(checkpoint, backend="torch")
