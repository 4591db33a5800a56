import json
from datetime import date

import pytest
from pydantic import BaseModel

from tabcall.errors import InvalidArguments, ToolDefinitionError
from tabcall.grammar import accepts
from tabcall.tools import Tool, parameters_of

SCHEMA = {"properties": {"z": {"title": "Z", "type": "number"}, "a": {"type": "number"}}, "type": "object"}
FUNCTION = {"name": "add", "strict": True, "parameters": SCHEMA, "description": "Add."}
WRAPPED = {"type": "function", "function": FUNCTION}


def with_property(schema):
    return {"name": "f", "parameters": {"type": "object", "properties": {"x": schema}, "required": ["x"]}}


@pytest.mark.parametrize(
    "source",
    [
        WRAPPED,
        FUNCTION,
        json.dumps(WRAPPED),
        "\ufeff" + json.dumps(FUNCTION, indent=2).replace("\n", "\r\n"),
        {"type": "function", **FUNCTION},
        {"name": "add", "strict": True, "input_schema": SCHEMA, "description": "Add."},
    ],
)
async def test_a_written_definition_stays_as_written(source):
    tool = Tool(source)
    assert json.dumps(tool.definition) == json.dumps(WRAPPED)
    assert not tool.runnable
    assert await tool.call({"z": 1.5}) == {"z": 1.5}


def test_the_definition_is_a_copy():
    source = json.loads(json.dumps(WRAPPED))
    tool = Tool(source, name="plus")
    source["function"]["parameters"]["properties"].clear()
    assert source["function"]["name"] == "add"
    assert tool.definition["function"] == FUNCTION | {"name": "plus"}


def test_a_bare_schema_is_named_by_its_title_or_by_name():
    assert Tool(SCHEMA | {"title": "add"}).name == "add"
    assert Tool(SCHEMA, name="add").definition["function"] == {"name": "add", "parameters": SCHEMA}


async def test_type_string_beside_properties_is_an_object_and_the_sum_is_exact():
    text = json.dumps({"name": "add", "parameters": SCHEMA | {"type": "string"}})
    tool = Tool(text, run=lambda z, a: z + a)
    assert tool.definition["function"]["parameters"]["type"] == "string"
    assert parameters_of(tool.definition) == tool.parameters == SCHEMA
    assert repr(await tool.call({"z": 1234513543214, "a": 1111998778})) == "1235625541992"


def test_the_param_type_style():
    parameters = {
        "n": {"param_type": "int", "description": "How many.", "required": True},
        "genres": {"param_type": "list[str]", "required": False},
    }
    assert Tool({"name": "songs", "parameters": parameters}).parameters == {
        "type": "object",
        "properties": {
            "n": {"type": "integer", "description": "How many."},
            "genres": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["n"],
    }


@pytest.mark.parametrize(
    "more", [{}, {"parameters": None}, {"parameters": {}}, {"parameters": {"properties": {}}}]
)
async def test_a_tool_without_parameters_takes_none(more):
    tool = Tool({"name": "place_order"} | more, run=lambda: "placed")
    assert tool.parameters == {"type": "object", "properties": {}, "additionalProperties": False}
    assert await tool.call({}) == "placed"


def test_older_spellings_keep_their_meaning():
    pair = {"type": "array", "items": [{"type": "string"}], "additionalItems": False, "nullable": True}
    tool = Tool(with_property(pair))
    tool.validate({"x": ["a"]})
    tool.validate({"x": None})
    with pytest.raises(InvalidArguments, match="at most 1 items"):
        tool.validate({"x": ["a", "b"]})


def test_flags_of_early_drafts_and_null_keywords_keep_their_meaning():
    x = {"type": "number", "minimum": 0, "exclusiveMinimum": True, "required": True, "description": None}
    y = {"maximum": 1, "exclusiveMaximum": False, "required": False, "default": None, "enum": None}
    written = {"name": "f", "parameters": {"properties": {"x": x, "y": y}, "required": None}}
    tool = Tool(written)
    assert tool.definition["function"] == written
    assert tool.parameters == {
        "type": "object",
        "properties": {"x": {"type": "number", "exclusiveMinimum": 0}, "y": {"maximum": 1, "default": None}},
        "required": ["x"],
    }


@pytest.mark.parametrize("pattern", [r"^[\w-.]+$", r"^(?<word>[a-z.-]+)$"])
def test_a_pattern_in_the_syntax_of_javascript_is_enforced(pattern):
    schema = {"type": "string", "pattern": pattern}
    tool = Tool(with_property(schema))
    tool.validate({"x": "a-."})
    with pytest.raises(InvalidArguments, match="match the pattern"):
        tool.validate({"x": "a!"})
    assert accepts(schema, '"a-."')
    assert not accepts(schema, '"a!"')


async def test_run_gets_only_what_the_schema_lists():
    def remove(x, force=False):
        return x, force

    tool = Tool(with_property({"type": "string"}), run=remove)
    assert await tool.call({"x": "a"}) == ("a", False)
    with pytest.raises(InvalidArguments, match=r"force does not exist\. Use only: x\."):
        await tool.call({"x": "a", "force": True})


async def test_what_run_cannot_do_without_comes_from_the_schema_or_the_model():
    written = {"name": "f", "parameters": {"properties": {"a": {"default": 5}, "b": {}}}}
    tool = Tool(written, run=lambda a, b: (a, b))
    assert await tool.call({"b": 1}) == (5, 1)
    with pytest.raises(InvalidArguments, match="b is missing"):
        tool.validate({})


async def test_a_name_that_is_only_required_counts_as_listed():
    written = {"name": "f", "parameters": {"properties": {"a": {}}, "required": ["a", "b"]}}
    assert await Tool(written, run=lambda a, b: a + b).call({"a": 1, "b": 2}) == 3


async def test_a_typed_run_gets_its_types():
    class Day(BaseModel):
        x: date

    def by_name(x: date):
        return x

    def whole(day: Day):
        return day.x

    for run in by_name, whole:
        assert await Tool(with_property({"type": "string"}), run=run).call({"x": "2030-01-02"}) == date(
            2030, 1, 2
        )


def nested(levels):
    schema = {"type": "integer"}
    for _ in range(levels):
        schema = {"type": "object", "properties": {"x": schema}}
    return schema


def test_a_schema_at_the_depth_limit_is_usable():
    value = 1
    for _ in range(63):
        value = {"x": value}
    Tool(with_property(nested(62))).validate(value)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{'name': 'f'}", "not JSON"),
        ("[]", "one JSON object"),
        ({"description": "Nameless."}, "no name"),
        ({"type": "web_search"}, "Only function tools"),
        ({"name": "f", "arguments": SCHEMA}, "'arguments' but no 'parameters'"),
        ({"name": "f", "parameters": SCHEMA["properties"]}, "not the JSON schema of an object"),
        ({"name": "f", "parameters": {"type": "array"}}, "go by name"),
        (with_property({"type": int}), "not JSON"),
        (with_property({"type": "int"}), r"'f'.*parameters\.properties\.x\.type.*'int'"),
        (with_property({"type": "string", "pattern": "("}), "not a regular expression"),
        (with_property({"type": "integer", "minimum": 2, "maximum": 1}), "No value can satisfy"),
        (with_property({"$ref": "other.json"}), "never fetched"),
        (with_property({"$ref": "#/$defs/Gone"}), "no schema"),
        (with_property(nested(70)), "64 levels"),
        (with_property(nested(200)), "64 levels"),
    ],
)
def test_an_unusable_definition_is_refused(source, message):
    with pytest.raises(ToolDefinitionError, match=message):
        Tool(source)
