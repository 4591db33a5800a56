"""The parser's interface, its numbers and its limits."""

import json

import pytest

from tabcall import Parser, Tool, parse
from tabcall.errors import RequestError
from tabcall.events import ArgumentsDelta, CallStarted, TextDelta, ToolCall
from tabcall.formats import syntax_of, values, write_calls
from tabcall.limits import MAX_ARGUMENT_DEPTH


def note(text: str) -> None:
    """Keep a note."""


def call_with(value):
    return f'<tool_call>{{"name": "f", "arguments": {{"a": {value}}}}}</tool_call>'


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("hermes", '<tool_call>\n{"name": "note", "arguments": {"text": "Low wa'),
        ("smollm2", '<tool_call>[{"name": "note", "arguments": {"text": "Low wa'),
        ("llama3", '{"name": "note", "parameters": {"text": "Low wa'),
        ("llama3", '<function=note>{{"text": "Low wa'),
        ("llama3", '<|python_tag|>note.call(text="Low wa'),
        ("qwen-xml", "<tool_call>\n<function=note>\n<parameter=text>\nLow wa"),
    ],
)
def test_arguments_stream_as_they_are_written(format, text):
    parser = Parser(format, [note])
    started, *pieces = parser.feed(text)
    assert started == CallStarted(0, started.id, "note")
    assert "".join(piece.text for piece in pieces) == '{"text": "Low wa'
    assert parser.feed("t") == [ArgumentsDelta(0, "t")]
    [malformed] = parser.close()
    assert (malformed.text, malformed.reason) == (text + "t", "The call was cut off before its end.")


def test_text_is_held_only_while_it_may_be_a_marker_or_an_edge():
    parser = Parser("hermes")
    assert parser.feed(" 1 <") == [TextDelta("1")]
    assert parser.feed(" 2\n") == [TextDelta(" < 2")]
    assert parser.close() == parser.close() == []
    with pytest.raises(RequestError, match="closed"):
        parser.feed("3")


def test_a_json_answer_streams_once_it_cannot_be_a_call():
    assert Parser("llama3", [note]).feed('{"city": "Br') == [TextDelta('{"city": "Br')]


@pytest.mark.parametrize(
    "source", [note, Tool(note), Tool(note).definition["function"], json.dumps(Tool(note).definition)]
)
def test_tools_come_from_any_source(source):
    reply = parse('{"name": "note", "parameters": {"text": "x"}}', "llama3", [source])
    assert reply.tool_calls == [ToolCall("note", {"text": "x"})]


def test_an_unknown_format_lists_the_known_ones():
    for attempt in (syntax_of, Parser):
        with pytest.raises(RequestError, match="hermes, smollm2, llama3, qwen-xml"):
            attempt("mistral")


def test_calls_are_written_as_the_templates_write_them():
    calls = [ToolCall("f", {"a": "é"}), ToolCall("g", {})]
    f, g = '{"name": "f", "arguments": {"a": "é"}}', '{"name": "g", "arguments": {}}'
    hermes = f"<tool_call>\n{f}\n</tool_call>\n<tool_call>\n{g}\n</tool_call>"
    assert write_calls(syntax_of("hermes"), calls) == hermes
    assert write_calls(syntax_of("smollm2"), calls) == f"<tool_call>[{f}, {g}]</tool_call>"
    assert write_calls(syntax_of("llama3"), calls) == f"{f}; {g}".replace("arguments", "parameters")
    assert write_calls(syntax_of("hermes"), []) == ""


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-" + "9" * 400, 1 - 10**400),
        ("7203948576102938471.0", 7203948576102938471),
        ("1e30", 1e30),
        ("2.0", 2.0),
        ("0.1", 0.1),
        ("-0.0e-999", -0.0),
    ],
)
def test_numbers_are_exact(text, value):
    assert repr(parse(call_with(text)).tool_calls[0].arguments["a"]) == repr(value)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("NaN", "not a JSON number"),
        ("[-Infinity]", "not a JSON number"),
        ("1e999", "out of range"),
        ("1e-999", "out of range"),
        ("9" * 5_000, "4,300 digits"),
        ('{"b": 1, "b": 1}', "'b' is given more than once"),
        ('"\\ud800"', "surrogate"),
        ('"\\d"', "not valid JSON"),
        ("007", "not valid JSON"),
        ("[" * MAX_ARGUMENT_DEPTH + "]" * MAX_ARGUMENT_DEPTH, "128 levels"),
        ("[" * 20_000 + "]" * 20_000, "128 levels"),
    ],
    ids=lambda text: text[:20],
)
def test_what_json_cannot_carry_is_refused_with_a_reason(text, reason):
    reply = parse(call_with(text) + call_with(1))
    assert reason in reply.malformed[0].reason
    assert reply.malformed[0].text == call_with(text)
    assert reply.tool_calls == [ToolCall("f", {"a": 1})]


def test_values_up_to_the_limits_are_read(monkeypatch):
    deepest = "[" * (MAX_ARGUMENT_DEPTH - 1) + "]" * (MAX_ARGUMENT_DEPTH - 1)
    assert parse(call_with(deepest)).tool_calls
    long = "[\n" * 10_000
    assert parse(call_with(json.dumps(long))).tool_calls[0].arguments == {"a": long}
    monkeypatch.setattr(values, "MAX_ARGUMENT_CHARACTERS", 1_000)
    assert "longer than 1,000 characters" in parse(call_with(json.dumps(long))).malformed[0].reason


@pytest.mark.parametrize(
    ("schema", "text", "value"),
    [
        ({"type": "string"}, '"quoted"', '"quoted"'),
        ({"type": "string"}, "null", "null"),
        ({"type": ["string", "null"]}, "null", None),
        ({"type": ["string", "null"]}, "12", "12"),
        ({"type": ["string", "integer"]}, "12", 12),
        ({"type": ["string", "integer"]}, "012", "012"),
        ({"type": ["string", "number"]}, "NaN", "NaN"),
        ({"enum": ["1", "2"]}, "1", "1"),
        ({"enum": [1, 2]}, "1", 1),
        ({"type": "boolean"}, "True", True),
        ({"type": "integer"}, "2.5", 2.5),
        ({"type": "integer"}, "many", "many"),
        ({"type": "array"}, "[1,\n 2]", [1, 2]),
        ({"$ref": "#/$defs/Loop"}, "3", "3"),
        ({}, "[1]", [1]),
        ({}, "plain words", "plain words"),
    ],
)
def test_xml_values_take_the_type_in_the_schema(schema, text, value):
    loop = {"anyOf": [{"$ref": "#/$defs/Loop"}, {"type": "string"}]}
    parameters = {"properties": {"a": schema}, "$defs": {"Loop": loop}}
    tools = [{"type": "function", "function": {"name": "f", "parameters": parameters}}]
    reply = parse(f"<function=f>\n<parameter=a>\n{text}\n</parameter>\n</function>", "qwen-xml", tools)
    assert repr(reply.tool_calls[0].arguments["a"]) == repr(value)


def test_an_xml_value_that_is_never_closed_does_not_swallow_the_next_call():
    def note(text: str): ...

    call = "<tool_call>\n<function=note>\n<parameter=text>\n{}\n</tool_call>\n"
    reply = parse(call.format("one") + call.format("two\n</parameter>\n</function>"), "qwen-xml", [note])
    assert [call.arguments for call in reply.tool_calls] == [{"text": "one"}, {"text": "two"}]
