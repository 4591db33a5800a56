"""Tools and results beside the libraries that people already use."""

import json
import subprocess
import sys
from typing import Literal

import numpy as np
import openai
import pytest
from pydantic import BaseModel, Field

from tabcall.errors import InvalidArguments
from tabcall.tools import Tool, present


class Multiply(BaseModel):
    """Multiply two integers."""

    a: int = Field(description="The first.")
    b: int = Field(description="The second.")
    rounding: Literal["up", "down"] | None = None


async def test_pydantic_function_tool_stays_as_written_and_pairs_with_a_function():
    def on_instance(numbers: Multiply):
        return numbers.a * numbers.b

    written = openai.pydantic_function_tool(Multiply)
    for run in on_instance, lambda a, b, rounding: a * b:
        tool = Tool(written, run=run)
        assert json.dumps(tool.definition) == json.dumps(written)
        assert await tool.call({"a": 1234567, "b": 8765432, "rounding": None}) == 10821513087944
        with pytest.raises(InvalidArguments):
            await tool.call({"a": 1.5, "b": 2, "rounding": None})


def test_a_docstring_gives_the_parameters_that_transformers_gives():
    from transformers.utils import get_json_schema

    def temperature(location: str, unit: str):
        """Read a thermometer.

        Args:
            location: A place, as "Town, Country".
            unit: The scale. (choices: ["celsius", "fahrenheit"])
        """

    theirs = get_json_schema(temperature)
    assert json.dumps(Tool(temperature).definition) == json.dumps(theirs)
    assert Tool(theirs).parameters == Tool(temperature).parameters


def test_numpy_results():
    value = {np.int64(1): np.arange(2), "mean": np.float32(0.5), "ok": np.True_, "gap": np.float64("nan")}
    assert present(value)[0] == '{"1": [0, 1], "mean": 0.5, "ok": true, "gap": "NaN"}'


def test_defining_a_plain_tool_imports_neither_jsonschema_nor_the_docstring_parser():
    code = """
import sys
from tabcall.tools import Tool
def double(n: int): "Double a number."
Tool(double)
print({"jsonschema", "docstring_parser"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
