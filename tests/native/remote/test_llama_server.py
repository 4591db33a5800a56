"""The `openai` back end on llama.cpp's own server."""

import json
import shutil
from pathlib import Path

import pytest

from support.crowd import multiply
from support.models import QWEN3_TOKENIZER
from tabcall import Agent, load_model
from tabcall.errors import ContextOverflow
from tabcall_export import STAND_IN_MODEL
from tabcall_export.checkpoint import Checkpoint

PROGRAM = shutil.which("llama-server")

pytestmark = [
    pytest.mark.full,
    pytest.mark.skipif(not PROGRAM, reason="llama-server is not on the PATH; conda-forge's llama.cpp has it"),
]


@pytest.fixture(scope="module")
def url():
    """SmolLM2's own template knows no tools. Qwen3's has the same turn markers."""
    checkpoint = Checkpoint.open(STAND_IN_MODEL)
    checkpoint.fetch_weights()
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[3] / "bench")
        from peers.install import gguf_weights
        from peers.llama_cpp import serving

    template = json.loads((QWEN3_TOKENIZER / "tokenizer_config.json").read_bytes())["chat_template"]
    options = ["--jinja", "--chat-template", template, "--ctx-size", "1024", "--api-key", "secret"]
    with serving(gguf_weights(checkpoint.folder, "Q8_0") / "model.gguf", *options) as address:
        yield f"{address}/v1"


@pytest.fixture
def agent(url):
    return Agent(load_model(base_url=url, api_key="secret"), [multiply], max_tokens=100, thinking=False)


def test_a_round_trip(agent):
    result = agent.run_sync("What's 1234 times 5678?", tool_choice="multiply", after_result="none")
    assert [(call.name, call.arguments) for call in result.tool_calls] == [
        ("multiply", {"a": 1234, "b": 5678})
    ]
    assert "7006652" in result.output.replace(",", "")
    assert result.usage.prompt_tokens > result.usage.cached_tokens > 0


def test_a_prompt_that_is_too_long(agent):
    with pytest.raises(ContextOverflow):
        agent.run_sync("word " * 2000)
