"""The `run_app` fixture, as an app's author uses it."""

import subprocess
import sys

import pytest

from support.building import write_files
from support.tiny import tiny_checkpoint

APP = '''
import sys
from pathlib import Path

from prices import PRICES
from tabcall import App, State, Tool

calls = 0


def buy(item: str, state: State) -> str:
    """Put an item in the cart."""
    global calls
    calls += 1
    state["cart"].append(item)
    with open("receipt", "a") as receipt:
        receipt.write("x")
    return f"{PRICES[item]} {calls} {Path('receipt').read_text()}"


def where() -> str:
    """Name the platform."""
    return sys.platform + Path("mark.txt").read_text()


def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return a * b


app = App([buy, Tool(where, requires_approval=True), multiply], state={"cart": []})
'''
TESTS = """
import sys

import pytest
from tabcall import TabcallError
from tabcall.testing import call


@pytest.mark.parametrize("again", range(2))
def test_turns(run_app, again):
    first = run_app("app.py", "Tea.", script=[call("buy", item="tea"), "Done."])
    second = run_app("app.py", "More.", history=first, script=[call("buy", item="tea"), "Again."])
    assert [m["content"] for m in second.messages if m["role"] == "tool"] == ["3 1 x", "3 2 xx"]
    assert (second.output, second.state) == ("Again.", {"cart": ["tea", "tea"]})


def test_approval(run_app, tabcall_backend):
    script = [call("where"), "Done."]
    assert run_app("app.py", "Where?", script=script).tool_calls == []
    result = run_app("app.py", "Where?", script=script, approve=lambda asked: asked == call("where"))
    platform = "emscripten" if tabcall_backend == "browser" else sys.platform
    assert result.messages[2]["content"] == platform + "!"


def test_large_numbers_and_a_short_script(run_app):
    wanted = call("multiply", a=2**64 + 1, b=1)
    assert run_app("app.py", "Go.", script=[wanted, ""]).tool_calls == [wanted]
    with pytest.raises(TabcallError, match="the script has 1"):
        run_app("app.py", "Go.", script=[wanted])


def test_with_a_model(run_app):
    result = run_app("app.py", "What's 6 times 7?")
    assert (result.tool_calls, result.output) == ([call("multiply", a=6, b=7)], "The answer is 42.")
"""


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=400).stdout


@pytest.mark.full
def test_an_authors_tests_run_on_every_back_end(project):
    files = {"app.py": APP, "prices.py": "PRICES = {'tea': 3}", "mark.txt": "!", "test_app.py": TESTS}
    write_files(project, files)
    report = run_pytest(f"--tabcall-model={tiny_checkpoint()}")
    assert "15 passed" in report, report
    assert not (project / "receipt").exists()
    assert "5 tests collected" in run_pytest("--tabcall-backend=onnx", "--collect-only")


def test_other_projects_load_nothing_but_the_plugin(project):
    test = (
        "import sys\ndef test_it():\n"
        "    ours = {m for m in sys.modules if m.startswith(('tabcall', 'pydantic', 'playwright'))}\n"
        "    assert ours == {'tabcall_native', 'tabcall_native.pytest_plugin'}"
    )
    write_files(project, {"test_other.py": test})
    report = run_pytest()
    assert "1 passed" in report, report
