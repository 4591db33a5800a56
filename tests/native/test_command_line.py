import asyncio
import json
import signal
import subprocess
import sys

import pytest

from support.models import REAL_MODEL
from support.parity import EXAMPLES
from support.tiny import GREETING, answer, tiny_checkpoint
from tabcall import ToolCall
from tabcall_native.cli.terminal import ask_approval, spell

MULTIPLY = EXAMPLES / "multiply.py"
QUESTION = "What's 1234567 times 8765432?"
GUARDED = """
from tabcall import App, Tool

def multiply(a: int, b: int) -> int:
    "Multiply two integers."
    print("noise")
    return a * b

app = App([Tool(multiply, requires_approval=True)])
"""


def tabcall(*arguments, typed=""):
    command = [sys.executable, "-m", "tabcall_native.cli", *map(str, arguments)]
    return subprocess.run(
        command, input=typed, capture_output=True, encoding="utf-8", timeout=600, check=False
    )


def run(app, *arguments, typed=""):
    return tabcall("run", app, *arguments, "--model", tiny_checkpoint(), typed=typed)


@pytest.mark.parametrize(
    "backend",
    ["onnx", pytest.param("torch", marks=pytest.mark.full), pytest.param("browser", marks=pytest.mark.full)],
)
def test_a_real_model_calls_multiply_and_quotes_the_product(backend):
    done = tabcall("run", MULTIPLY, QUESTION, "--json", "--model", REAL_MODEL, "--backend", backend)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    assert report["tool_calls"] == [{"name": "multiply", "arguments": {"a": 1234567, "b": 8765432}}]
    assert "10821513087944" in report["output"].replace(",", "")
    assert [message["role"] for message in report["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert report["finish_reason"] == "stop"
    assert report["usage"]["prompt_tokens"] > report["usage"]["completion_tokens"] > 0


def test_only_the_answer_goes_to_standard_output():
    done = run(MULTIPLY, "What's 6 times 7?")
    assert done.stdout == f"{answer(42)}\n"
    assert "-> multiply(a=6, b=7)\n<- 42\n" in done.stderr


def test_a_tools_prints_do_not_spoil_the_json(tmp_path):
    (tmp_path / "helper.py").write_text("def times(a, b):\n    print('noise')\n    return a * b\n")
    (tmp_path / "app.py").write_text(
        "import helper\n\ndef multiply(a: int, b: int):\n    return helper.times(a, b)\n"
    )
    assert json.loads(run(tmp_path / "app.py", "What's 6 times 7?", "--json").stdout)["output"] == answer(42)


def test_a_chat_asks_for_approval_and_outlives_an_error(tmp_path):
    (tmp_path / "app.py").write_text(GUARDED)
    typed = ["Hello!", "", "x " * 9000, "What's 6 times 7?", "n", "What's 8 times 9?", "Y"]
    done = run(tmp_path / "app.py", typed="\n".join(typed) + "\n")
    assert done.returncode == 0
    assert done.stdout.startswith(GREETING) and done.stdout.endswith(f"noise\n{answer(72)}\n")
    for shown in "too long", "Run multiply(a=6, b=7)? [y/N]", "refused", "<- 72":
        assert shown in done.stderr


def test_an_exported_bundle_runs(tmp_path):
    assert "int8" in tabcall("export", tiny_checkpoint(), "-o", tmp_path / "bundle").stderr
    assert (
        tabcall("run", MULTIPLY, "What's 6 times 7?", "--model", tmp_path / "bundle").stdout
        == f"{answer(42)}\n"
    )


def assert_short_error(done, *parts):
    message = done.stderr[done.stderr.index("Error: ") :]
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr and len(message) < 500
    for part in parts:
        assert part in message


def test_a_prompt_that_is_too_long():
    assert_short_error(run(MULTIPLY, "word " * 5000), "too long", "4,096", "Shorten the message")


def test_a_missing_model(tmp_path):
    assert_short_error(tabcall("run", MULTIPLY, "Hi", "--model", tmp_path / "nowhere"), "nowhere", "folder")


def test_an_app_that_fails_to_import(tmp_path):
    (tmp_path / "app.py").write_text("import json\nimport no_such_package\n")
    assert_short_error(
        run(tmp_path / "app.py", "Hi"), "app.py", "line 2", "no_such_package", "Install its package"
    )


def test_a_missing_app(tmp_path):
    assert_short_error(run(tmp_path / "app.py", "Hi"), "app.py", "Give the path")


def test_a_call_cannot_steer_the_terminal():
    assert spell(ToolCall("pay\x1b[2K\r", {"to\x9b": "\u202eme"})) == r'pay\x1b[2K\r(to\x9b="\u202eme")'


def test_ctrl_c_ends_the_question_of_approval(monkeypatch):
    answers = []

    async def ask():
        answers.append(ask_approval(ToolCall("pay", {})))

    monkeypatch.setattr("builtins.input", lambda: signal.raise_signal(signal.SIGINT) or "y")
    with pytest.raises(KeyboardInterrupt):
        asyncio.run(ask())
    assert answers == []
