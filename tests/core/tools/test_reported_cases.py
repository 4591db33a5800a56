"""Tools that broke other products. The cases are model-labelled, and each cites its report."""

import json
import sys
from pathlib import Path
from types import ModuleType

import pytest
from pydantic_core import to_jsonable_python

from tabcall.errors import InvalidArguments
from tabcall.tools import Tool

CASES = [
    json.loads(line) for line in Path(__file__).with_name("reports.jsonl").read_text("utf-8").splitlines()
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
async def test_reported_case(case, monkeypatch):
    module = ModuleType("reported_case")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(case["python"], vars(module))
    tool, expected = Tool(module.subject), case["expect"]
    schema = tool.definition["function"]["parameters"]
    assert list(schema["properties"]) == expected["properties"]
    assert schema["required"] == expected["required"]
    if expected.get("invalid"):
        with pytest.raises(InvalidArguments):
            await tool.call(case["arguments"])
    else:
        assert to_jsonable_python(await tool.call(case["arguments"])) == expected["result"]
