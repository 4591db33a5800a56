import json
import sys

import pytest

from tabcall.app import App, load_app, requirements
from tabcall.errors import AppError, RequestError
from tabcall.testing import ScriptedModel
from tabcall.tools import State

PLAIN = '''\
"""Sells **crème**."""
from __future__ import annotations
from dataclasses import dataclass
from functools import cache
from textwrap import dedent

@dataclass
class Tin:
    grams: int

@cache
def price() -> str:
    return __file__

def weigh(tin: Tin) -> int:
    return tin.grams

def _helper(): ...

again = weigh
double = lambda n: 2 * n

if __name__ == "__main__":
    raise SystemExit
'''


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("as_bytes", [False, True])
async def test_without_app_the_files_own_public_functions_are_the_tools(windows, as_bytes):
    text = "\ufeff" + PLAIN.replace("\n", "\r\n") if windows else PLAIN
    app = load_app(text.encode() if as_bytes else text, "my shop.py")
    assert [tool.name for tool in app.tools] == ["price", "weigh", "double"]
    assert app.description == "Sells **crème**."
    assert await app.tools[0].call({}) == "my shop.py"
    assert await app.tools[1].call({"tin": {"grams": 250}}) == 250


def test_a_function_behind_a_tool_is_offered_only_through_it():
    source = """
from tabcall.tools import Tool
def wipe(): ...
guarded = Tool(wipe, name="erase", requires_approval=True)
"""
    assert [(tool.name, tool.requires_approval) for tool in load_app(source, "a.py").tools] == [
        ("erase", True)
    ]


def test_all_limits_the_tools():
    app = load_app("__all__ = ['add']\ndef add(): ...\ndef main(): ...", "a.py")
    assert [tool.name for tool in app.tools] == ["add"]


def test_app_is_taken_as_it_is_and_shadows_no_module():
    source = '''"""Unused."""
import json
from tabcall.app import App
def one(): ...
def two(): ...
app = App([one], description="Mine.", temperature=0.5)
'''
    app = load_app(source, "json.py")
    assert ([tool.name for tool in app.tools], app.description, app.settings.temperature) == (
        ["one"],
        "Mine.",
        0.5,
    )
    assert sys.modules["json"] is json


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("x = 1\ndef f(:\n", 2, "SyntaxError"),
        ("\nimport no_such_package", 2, "no module 'no_such_package'.*dependencies"),
        ("def _f():\n    return 1 / 0\n_f()", 2, "ZeroDivisionError"),
        ("import sys\nsys.exit(0)", 2, "exits while it loads"),
        ("from textwrap import dedent", None, "no tools"),
        ("app = 3", None, "`app` has the type int"),
        ("from tabcall.app import App\nshop = App()", None, "called `shop`"),
        ("from tabcall.app import App\napp = App(temprature=1)", 2, "no setting 'temprature'"),
        ("\n\ndef f(out: range): ...", 3, "'out'.*start its name with `_`"),
        (b"x = 1\n\ny = '\xe9'", None, "Save it as UTF-8"),
        ("x = 1".encode("utf-16"), None, "Save it as UTF-8"),
    ],
)
def test_a_file_that_fails_gets_a_short_error(source, line, message):
    with pytest.raises(AppError, match=message) as failure:
        load_app(source, "shop.py")
    assert failure.value.line == line
    assert str(failure.value).startswith(f"shop.py, line {line}: " if line else "shop.py")
    assert "\n" not in str(failure.value)


def test_requirements_are_read_without_running_the_file():
    source = (
        '# /// script\n# dependencies = [\n#   "numpy>=2",\n#\n# ]\n# ///\n# A comment.\nraise SystemExit'
    )
    assert requirements(source) == ["numpy>=2"]
    assert requirements(("\ufeff" + source.replace("\n", "\r\n")).encode()) == ["numpy>=2"]
    assert requirements("import numpy") == []


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("# /// script\n# dependencies = []\nimport a", "not closed"),
        ("# /// script\n# dependencies = [numpy]\n# ///", "not TOML"),
        ('# /// script\n# dependencies = "numpy"\n# ///', "not a list"),
        ("# /// script\n# ///\n\n# /// script\n# ///", "twice"),
    ],
)
def test_broken_metadata_is_refused(source, message):
    with pytest.raises(AppError, match=message):
        requirements(source)


@pytest.mark.parametrize(
    "mistake",
    [
        {"temperature": -1},
        {"tool_choice": "absent"},
        {"tool_choice": "required"},
        {"max_steps": 0},
        {"state": {"seen": {1}}},
        {"state": [1]},
        {"instructions": ["Be brief."]},
        {"examples": [1]},
    ],
    ids=str,
)
def test_a_bad_value_is_refused_by_name(mistake):
    with pytest.raises(RequestError, match=next(iter(mistake))):
        App(**mistake)


async def test_each_conversation_starts_from_the_apps_state():
    def add(item: str, state: State):
        state["cart"].append(item)

    app = App([add], state={"cart": []}, max_steps=1)
    script = ['<tool_call>{"name": "add", "arguments": {"item": "tea"}}</tool_call>', "Added."]
    for _ in range(2):
        result = await app.agent(ScriptedModel(script), max_steps=3, temperature=None).run("Tea, please.")
        assert (result.output, result.state) == ("Added.", {"cart": ["tea"]})
