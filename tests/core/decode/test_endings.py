"""Every way that a reply ends early."""

import pytest

from support.toy import Insister, hermes, toy_model, write
from tabcall import Agent
from tabcall.events import TextDelta


async def test_a_call_cut_off_by_the_token_limit_never_runs():
    ran = []

    def save(text: str):
        ran.append(text)

    agent = Agent(toy_model(Insister(hermes("save", f'{{"text": "{"x" * 80}"}}'))), [save], max_tokens=40)
    streamed = [event async for event in agent.stream("Go.")][-1]
    for result in streamed, await agent.run("Go."):
        assert (result.finish_reason, result.usage.completion_tokens, result.tool_calls) == ("length", 40, [])
    assert ran == []


async def test_a_reply_ends_with_the_context():
    written = await write(toy_model(Insister("abcdefg" * 20, context=100)))
    assert (written.finish_reason, written.usage.prompt_tokens + len(written.ids)) == ("length", 100)


@pytest.mark.parametrize(
    ("stop", "content"),
    [
        ("END", "one EN two "),
        (["two", "N t"], "one E"),
        ("END!?", "one EN two END!"),
        ("", "one EN two END!"),
    ],
)
async def test_a_stop_text_is_left_out(stop, content):
    written = await write(toy_model(Insister("one EN two END!")), stop=stop)
    streamed = "".join(event.text for event in written.events if isinstance(event, TextDelta))
    assert (written.reply.content, streamed, written.finish_reason) == (content, content, "stop")


async def test_a_stop_text_does_not_cut_a_call():
    def ping(): ...

    assert (await write(toy_model(Insister(hermes("ping", "{}"))), "Go.", [ping], stop="\n")).calls == [
        ("ping", {})
    ]


async def test_characters_that_span_tokens_arrive_whole():
    assert (await write(toy_model(Insister("抹茶 🍋")))).reply.content == "抹茶 🍋"
    assert (await write(toy_model(Insister("抹茶")), max_tokens=4)).reply.content == "抹"


@pytest.mark.parametrize("unit", ["9", "I am stuck. "])
@pytest.mark.parametrize(
    "prompt", ["What's 1234567 times 8765432?", "What's 987 * 654?", "Multiply 987 and 654.", "Name a city."]
)
async def test_a_runaway_repetition_ends_early(prompt, unit):
    written = await write(toy_model(Insister("So: " + unit * 900)), prompt)
    assert written.finish_reason == "repetition"
    assert len(written.ids) < 250


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Write ha 150 times.", "ha " * 150),
        ("Print two hundred zeros.", "0" * 200),
        ("Say it fifty times.", "it is " * 50),
        ("Copy this: " + "-" * 200, "-" * 200),
        ("Count to a lot.", " ".join(map(str, range(90)))),
    ],
    ids=["digits", "hundred", "fifty", "copy", "counting"],
)
async def test_a_requested_repetition_is_written_whole(prompt, text):
    written = await write(toy_model(Insister(text + ".")), prompt)
    assert (written.reply.content, written.finish_reason) == (text + ".", "stop")


async def test_copying_a_repetitive_result_is_no_runaway():
    googol_squared = str(10**200)
    history = [{"role": "user", "content": "Square a googol."}, {"role": "tool", "content": googol_squared}]
    result = await Agent(toy_model(Insister(googol_squared))).run(history=history)
    assert (result.output, result.finish_reason) == (googol_squared, "stop")


async def test_a_call_for_the_caller_is_handed_back_though_the_next_was_cut_off():
    ping = {"name": "ping", "parameters": {"type": "object", "properties": {}}}
    model = toy_model(Insister(hermes("ping", "{}") * 2))
    one = len((await write(model, "Go.", [ping], parallel_tool_calls=False)).ids)
    result = await Agent(model, [ping], max_tokens=one + 5).run("Go.")
    assert (result.finish_reason, len(result.tool_calls)) == ("tool_calls", 1)
