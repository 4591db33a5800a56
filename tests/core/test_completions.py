import json

import pytest

from support.toy import Insister, hermes, toy_model
from tabcall.completions import BrokenPromise, complete, read_request, stream
from tabcall.errors import ContextOverflow, RequestError
from tabcall.testing import ScriptedModel

TIDE = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
BODY = {
    "model": "any",
    "messages": [{"role": "user", "content": "Tides?"}],
    "tools": [{"type": "function", "function": {"name": "tide", "parameters": TIDE}}],
}
AGE = {"properties": {"name": {"type": "string"}, "age": {"type": "integer", "maximum": 120}}}


def schema_format(schema):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}


def allowing(mode, *names):
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    return {"type": "allowed_tools", "allowed_tools": {"mode": mode, "tools": tools}}


def call(port):
    return f'<tool_call>{{"name": "tide", "arguments": {{"port": "{port}"}}}}</tool_call>'


async def choice_for(text):
    [choice] = (await complete(ScriptedModel([text]), BODY))["choices"]
    return choice


async def chunks_for(text, **options):
    return [chunk async for chunk in stream(ScriptedModel([text]), BODY | options)]


async def test_text_and_reasoning_are_kept_apart():
    completion = await complete(ScriptedModel(["<think>Hm.</think>High at noon."]), BODY)
    [choice] = completion["choices"]
    assert choice["message"] == {
        "role": "assistant",
        "content": "High at noon.",
        "refusal": None,
        "reasoning_content": "Hm.",
    }
    assert (completion["object"], completion["model"], choice["finish_reason"]) == (
        "chat.completion",
        "scripted",
        "stop",
    )
    assert completion["usage"]["total_tokens"] == 0


async def test_an_empty_reply_has_empty_content():
    assert (await choice_for(""))["message"]["content"] == ""


async def test_calls_are_handed_back():
    choice = await choice_for(call("Cork") + call("Bergen"))
    calls = choice["message"]["tool_calls"]
    assert [json.loads(each["function"]["arguments"]) for each in calls] == [
        {"port": "Cork"},
        {"port": "Bergen"},
    ]
    assert (choice["finish_reason"], choice["message"]["content"]) == ("tool_calls", None)


async def test_each_streamed_call_has_its_own_index_and_opens_with_its_id_and_name():
    chunks = await chunks_for(call("Cork") + call("Bergen"))
    deltas = [chunk["choices"][0]["delta"] for chunk in chunks]
    firsts = {}
    for piece in (piece for delta in deltas for piece in delta.get("tool_calls", ())):
        firsts.setdefault(piece["index"], piece)
    assert [(index, piece["function"]["name"]) for index, piece in firsts.items()] == [
        (0, "tide"),
        (1, "tide"),
    ]
    assert firsts[0]["id"] != firsts[1]["id"]
    assert [delta.get("role") for delta in deltas] == ["assistant"] + [None] * (len(deltas) - 1)
    assert len({chunk["id"] for chunk in chunks}) == 1


async def test_a_reply_with_an_unfinished_call_ends_with_length():
    text = call("Cork") + '<tool_call>{"name": "tide", "arguments": {"port": "Ber'
    assert (await choice_for(text))["finish_reason"] == "length"
    assert (await chunks_for(text))[-1]["choices"][0]["finish_reason"] == "length"


async def test_usage_is_streamed_last_and_only_when_asked_for():
    assert not any("usage" in chunk for chunk in await chunks_for("Hi"))
    *others, last = await chunks_for("Hi", stream_options={"include_usage": True})
    assert {chunk["usage"] for chunk in others} == {None}
    assert (last["choices"], last["usage"]["prompt_tokens"]) == ([], 0)


def test_options_become_settings_and_defaults_pass():
    choice = {"type": "function", "function": {"name": "tide"}}
    options = {"max_completion_tokens": 9, "stop": "END", "tool_choice": choice, "n": 1, "audio": None}
    options |= {"max_tokens": 5, "top_p": 0, "chat_template_kwargs": {"enable_thinking": True}}
    settings = read_request(BODY | options)[0].settings
    assert (settings.max_tokens, settings.stop, settings.tool_choice) == (9, ("END",), "tide")
    assert settings.thinking and settings.top_p < 1e-6


@pytest.mark.parametrize(
    "options",
    [
        {"n": 2},
        {"logprobs": True},
        {"functions": []},
        {"response_format": {"type": "json_schema"}},
        {"response_format": schema_format({"type": "array"})},
        {"response_format": schema_format({"properties": {"a": {"type": "text"}}})},
        {"reasoning_effort": "high"},
        {"chat_template_kwargs": {"date": "today"}},
        {"stream": "yes"},
        {"temperature": 2.5},
        {"tool_choice": {"type": "custom", "custom": {"name": "tide"}}},
        {"tool_choice": allowing("auto", "sail")},
        {"temperature": -1},
        {"top_k": 2**64},
        {"tool_choice": "sail"},
        {"messages": "Hi"},
        {"messages": []},
        {"tools": {}},
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options):
    [name] = options
    with pytest.raises(RequestError, match=rf"\b{name}\b") as caught:
        read_request(BODY | options)
    assert caught.value.option == name


@pytest.mark.parametrize(
    ("choice", "offered", "word"),
    [
        (allowing("auto", "tide"), ["tide"], "auto"),
        (allowing("required", "none", "tide", "tide"), ["none", "tide"], "required"),
        ({"type": "function", "function": {"name": "none"}}, ["none"], "required"),
    ],
)
def test_tool_choice_narrows_the_tools(choice, offered, word):
    request, _ = read_request(BODY | {"tools": [*BODY["tools"], {"name": "none"}], "tool_choice": choice})
    assert [tool["function"]["name"] for tool in request.offered()] == offered
    assert request.settings.tool_choice == word


@pytest.mark.parametrize("format", ["hermes", "smollm2", "llama3"])
@pytest.mark.parametrize("response_format", [{"type": "json_object"}, schema_format(AGE)])
async def test_the_grammar_holds_an_answer_to_its_format(response_format, format):
    model = toy_model(Insister('{"name": "Ada", "age": 36} Anything else?'), format=format)
    [choice] = (await complete(model, BODY | {"response_format": response_format}))["choices"]
    assert (choice["message"]["content"], choice["finish_reason"]) == ('{"name": "Ada", "age": 36}', "stop")


async def test_an_answer_that_breaks_its_schema_is_neither_bent_nor_passed():
    body = BODY | {"response_format": schema_format(AGE)}
    model = toy_model(Insister('{"name": "Ada", "age": 150}'))
    with pytest.raises(BrokenPromise, match="age is 150, but must be at most 120"):
        await complete(model, body)
    with pytest.raises(BrokenPromise, match="not JSON"):
        await complete(model, body | {"stop": "Ada"})
    assert (await complete(model, body | {"max_tokens": 5}))["choices"][0]["finish_reason"] == "length"


async def test_only_a_strict_tools_call_must_fit():
    model = toy_model(Insister(hermes("greet", '{"name": "Ada", "age": 150}')))
    greet = {"name": "greet", "parameters": AGE}
    [choice] = (await complete(model, BODY | {"tools": [greet]}))["choices"]
    assert "150" in choice["message"]["tool_calls"][0]["function"]["arguments"]
    with pytest.raises(BrokenPromise, match="strict tool greet"):
        await complete(model, BODY | {"tools": [greet | {"strict": True}]})


async def test_a_long_conversation_is_refused_rather_than_cut_unseen():
    turn = [{"role": "user", "content": "Go on. " * 20}, {"role": "assistant", "content": "Yes."}]
    with pytest.raises(ContextOverflow, match="old messages"):
        await complete(toy_model(Insister("Hi")), {"messages": turn * 9 + turn[:1]})
