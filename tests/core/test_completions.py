import json

import pytest

from tabcall.completions import complete, read_request, stream
from tabcall.errors import RequestError
from tabcall.testing import ScriptedModel

TIDE = {"type": "object", "properties": {"port": {"type": "string"}}, "required": ["port"]}
BODY = {
    "model": "any",
    "messages": [{"role": "user", "content": "Tides?"}],
    "tools": [{"type": "function", "function": {"name": "tide", "parameters": TIDE}}],
}


def call(port):
    return f'<tool_call>{{"name": "tide", "arguments": {{"port": "{port}"}}}}</tool_call>'


async def choice_for(text):
    [choice] = (await complete(ScriptedModel([text]), BODY, "toy"))["choices"]
    return choice


async def chunks_for(text, **options):
    return [chunk async for chunk in stream(ScriptedModel([text]), BODY | options, "toy")]


async def test_text_and_reasoning_are_kept_apart():
    completion = await complete(ScriptedModel(["<think>Hm.</think>High at noon."]), BODY, "toy")
    [choice] = completion["choices"]
    assert choice["message"] == {"role": "assistant", "content": "High at noon.", "reasoning_content": "Hm."}
    assert (completion["object"], completion["model"], choice["finish_reason"]) == (
        "chat.completion",
        "toy",
        "stop",
    )
    assert completion["usage"]["total_tokens"] == 0


async def test_an_empty_reply_has_empty_content():
    assert (await choice_for(""))["message"] == {"role": "assistant", "content": ""}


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
    last = (await chunks_for("Hi", stream_options={"include_usage": True}))[-1]
    assert (last["choices"], last["usage"]["prompt_tokens"]) == ([], 0)


def test_options_become_settings_and_defaults_pass():
    choice = {"type": "function", "function": {"name": "tide"}}
    options = {"max_completion_tokens": 9, "stop": "END", "tool_choice": choice, "n": 1, "audio": None}
    settings = read_request(BODY | options).settings
    assert (settings.max_tokens, settings.stop, settings.tool_choice) == (9, ("END",), "tide")


@pytest.mark.parametrize(
    "options",
    [
        {"n": 2},
        {"logprobs": True},
        {"functions": []},
        {"response_format": {"type": "json_object"}},
        {"temperature": -1},
        {"tool_choice": "sail"},
        {"messages": "Hi"},
        {"messages": []},
        {"tools": {}},
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(options):
    with pytest.raises(RequestError, match=rf"\b{next(iter(options))}\b"):
        read_request(BODY | options)
