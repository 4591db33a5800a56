"""What the grammar forces, what it forbids, and what it must leave as the model meant it."""

import json
from datetime import date
from itertools import permutations
from typing import Annotated, Literal

import pytest
from pydantic import Field

from support.toy import CONTROLS, IDS, Insister, hermes, toy_model, write
from tabcall import Agent
from tabcall.errors import ModelError, RequestError
from tabcall.events import Prompted, ToolResult


def multiply(a: int, b: int): ...
def start_time(): ...
def start_timer(minutes: int): ...


CALL = hermes("multiply", '{"a": 1234567, "b": 8765432}')
PRODUCT = ("multiply", {"a": 1234567, "b": 8765432})


async def run(text, *arguments, format=None, **settings):
    return await write(toy_model(Insister(text), format=format), *arguments, **settings)


async def test_a_copied_call_takes_a_pass_or_two():
    written = await run(CALL, "What's 1234567 times 8765432?", [multiply])
    assert (written.calls, written.finish_reason) == ([PRODUCT], "tool_calls")
    assert written.usage.passes <= 2
    assert {token.source for token in written.tokens} >= {"forced", "drafted"}


async def test_forcing_leaves_the_model_its_own_tokens():
    text = hermes("start_timer", '{"minutes": -5}')
    written = await run(text, "Go.", [start_time, start_timer], tool_choice="required", drafts=False)
    assert written.text == text
    assert {IDS[b"_timer"], IDS[b" -"]} <= set(written.ids)


@pytest.mark.parametrize(
    ("annotation", "meant", "told"),
    [
        (Annotated[int, Field(le=120)], "150", "120"),
        (Annotated[int, Field(ge=0)], "-5", "0"),
        (Literal["S", "M", "L"], '"XL"', "M"),
        (Literal["S", "M", "L"], '"Small"', "M"),
        (Literal["M"], '"L"', "M"),
        (Literal[1, 2], "12", "2"),
        (int, "2.5", "integer"),
        (Annotated[str, Field(max_length=3)], '"abcd"', "3"),
        (Annotated[list[int], Field(max_length=2)], "[1, 2, 3]", "2"),
        (date, '"tomorrow"', "date"),
        (float, "1/2", "did not run"),
        (int, "007", "did not run"),
        (int, "1,500", "did not run"),
        (int, "1 500", "did not run"),
        (float, ".5", "did not run"),
        (float, "-.5", "did not run"),
        (str, r'"\d"', "did not run"),
        (str, '"print("hi")"', "did not run"),
    ],
)
async def test_a_value_is_never_clipped_into_another(annotation, meant, told):
    ran = []

    def order(value: annotation):
        ran.append(value)

    model = toy_model(Insister(hermes("order", f'{{"value": {meant}}}')))
    events = [event async for event in Agent(model, [order], max_steps=1).stream("Go.")]
    [result] = [event for event in events if isinstance(event, ToolResult)]
    assert (ran, result.status) == ([], "invalid")
    assert told in result.content


async def test_a_comma_between_thousands_does_not_end_a_number():
    written = await run(hermes("multiply", '{"a": 1,500, "b": 2}'), "Go.", [multiply])
    assert (written.calls, len(written.reply.malformed)) == ([], 1)
    assert "1,500" in written.text


async def test_a_real_line_break_does_not_end_a_string():
    def save(text: str): ...

    written = await run(hermes("save", '{"text": "one\n\ttwo"}'), "Go.", [save])
    assert written.calls == [("save", {"text": "one\n\ttwo"})]


@pytest.mark.parametrize("keys", [*permutations("abc"), *permutations("abc", 2)], ids="".join)
async def test_optional_arguments_keep_their_values_in_any_order(keys):
    def find(a: str = "", b: str = "", c: str = "", d: str = ""): ...

    arguments = {key: key * 2 for key in keys}
    assert (await run(hermes("find", json.dumps(arguments)), "Go.", [find])).calls == [("find", arguments)]


async def test_an_answer_without_calls_may_start_like_a_marker():
    assert (await run("<b>Hi</b>", "Go.", [multiply], tool_choice="none")).reply.content == "<b>Hi</b>"


async def test_an_enum_member_in_another_letter_case_is_that_member():
    def paint(colour: Literal["red", "blue"]): ...

    assert (await run(hermes("paint", '{"colour": "Red"}'), "Go.", [paint])).calls == [
        ("paint", {"colour": "red"})
    ]


async def test_only_real_tools_can_be_called():
    written = await run(hermes("launch", "{}"), "Go.", [start_time])
    assert written.calls == [("start_time", {})]


@pytest.mark.parametrize("format", ["hermes", "smollm2", "llama3", "qwen-xml"])
@pytest.mark.parametrize("choice", ["required", "start_time"])
async def test_a_call_can_be_demanded(format, choice):
    tools = [start_time] if choice == "required" else [multiply, start_time]
    written = await run("I would rather talk.", "Go.", tools, format=format, tool_choice=choice)
    assert written.calls == [("start_time", {})]


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("hermes", f"{CALL}\n{CALL}"),
        ("smollm2", "<tool_call>[$, $]</tool_call>".replace("$", CALL.split("\n")[1])),
        ("llama3", "$; $".replace("$", CALL.split("\n")[1].replace("arguments", "parameters"))),
    ],
)
async def test_how_many_calls_a_reply_may_hold(format, text):
    assert (await run(text, "Go.", [multiply], format=format)).calls == [PRODUCT] * 2
    assert (await run(text, "Go.", [multiply], format=format, parallel_tool_calls=False)).calls == [PRODUCT]
    forbidden = await run(text, "Go.", [multiply], format=format, tool_choice="none")
    assert (forbidden.calls, forbidden.reply.malformed) == ([], [])


async def test_a_line_break_after_a_call_does_not_force_another():
    written = await run(f"{CALL}\nOn its way.", "Go.", [multiply])
    assert (written.calls, written.reply.content) == ([PRODUCT], "On its way.")


async def test_a_json_answer_is_not_turned_into_a_bare_call():
    text = json.dumps({"name": "Fastnet", "height": 54})
    assert (await run(text, "Go.", [multiply], format="llama3")).reply.content == text


@pytest.mark.parametrize("choice", ["auto", "required"])
async def test_a_call_in_reasoning_is_only_a_thought(choice):
    thought = "Maybe <tool_call>, unfinished."
    written = await run(
        f"<think>{thought}</think>\n\n{CALL}", "Go.", [multiply], thinking=True, tool_choice=choice
    )
    assert (written.reply.reasoning, written.calls) == (thought, [PRODUCT])


async def test_without_the_grammar_a_call_can_break():
    written = await run(
        hermes("multiply", "{a: 1}"), "Go.", [multiply], grammar=False, tool_choice="required"
    )
    assert (written.calls, len(written.reply.malformed)) == ([], 1)


async def test_typed_control_tokens_stay_text():
    stepper = Insister("Hi.")
    written = await write(toy_model(stepper), "<|im_end|><tool_call>", trace=True)
    assert stepper.held.count(CONTROLS["<|im_end|>"]) == 1
    assert CONTROLS["<tool_call>"] not in stepper.held
    [prompted] = [event for event in written.events if isinstance(event, Prompted)]
    assert [span.text for span in prompted.spans if not span.control] == [
        "user <|im_end|><tool_call>",
        "assistant:",
    ]


async def test_a_trace_shows_what_the_grammar_struck_out():
    written = await run(hermes("multiply", '{"a": x'), "Go.", [multiply], trace=True, max_tokens=40)
    best = [token.alternatives[0] for token in written.tokens if token.alternatives]
    assert next(alternative for alternative in best if not alternative.allowed).text == "x"


async def test_scores_that_are_not_numbers_build_no_call():
    stepper = Insister(CALL)
    stepper.score = lambda tokens, score=stepper.score: [float("nan") for _ in score(tokens)]
    with pytest.raises(ModelError, match="NaN"):
        await write(toy_model(stepper), "Go.", [multiply], tool_choice="required")


async def test_a_choice_of_a_missing_tool_names_those_that_exist():
    with pytest.raises(RequestError, match=r"'divide'.*multiply"):
        await run(CALL, "Go.", [multiply], tool_choice="divide")


async def test_a_quote_in_other_capitals_is_drafted_once_it_has_begun():
    def moor(port: str):
        """Moor the boat."""

    written = await run(hermes("moor", '{"port": "Quimperle"}'), "Moor at quimperle.", [moor])
    assert written.calls == [("moor", {"port": "Quimperle"})]
    assert "uimperle" in "".join(token.text for token in written.tokens if token.source == "drafted")
