"""Scripted calls."""

from datetime import date

import pytest

from tabcall import Agent, TabcallError
from tabcall.formats import FORMATS
from tabcall.testing import ScriptedModel, call


def note(name: str, day: date | None = None) -> str:
    """Save a note."""
    return f"{name} {day!r}"


@pytest.mark.parametrize("format", FORMATS)
async def test_calls_reach_their_tools_in_every_format(format):
    first, awkward = call("note", name="a", day=date(2030, 1, 2)), call("note", name='é "}</tool_call>\n')
    model = ScriptedModel([first, [awkward, call("note", name="c")], "Saved."], format=format)
    result = await Agent(model, [note]).run("Go.")
    assert result.tool_calls == [first, awkward, call("note", name="c")]
    assert (result.messages[2]["content"], result.output) == ("a datetime.date(2030, 1, 2)", "Saved.")


@pytest.mark.parametrize("script", ["Hello.", call("note"), [{"name": "note"}], [["text"]], [None]])
def test_a_script_of_the_wrong_shape_is_refused(script):
    with pytest.raises(TabcallError, match="A script"):
        ScriptedModel(script)
