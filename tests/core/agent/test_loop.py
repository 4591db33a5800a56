import json

import pytest
from pydantic import BaseModel

from support.toy import hermes
from tabcall import Agent, Image, ModelRetry, State, Tool
from tabcall.errors import RequestError
from tabcall.events import Result, ToolResult
from tabcall.messages import normalize
from tabcall.testing import ScriptedModel
from tabcall.transcript import NO_RESULT
from tabcall.wire import dump_event, load_event


def multiply(a: int, b: int) -> int:
    return a * b


def respond(response: str) -> str:
    return response


CALL = hermes("multiply", '{"a": 1234567, "b": 8765432}')


def results(result):
    return [message["content"] for message in result.messages if message["role"] == "tool"]


def choices(model):
    return [request.settings.tool_choice for request in model.requests]


async def test_a_call_its_result_and_the_answer():
    model = ScriptedModel([CALL, "It is 10821513087944."])
    result = await Agent(model, [multiply], instructions="Be brief.").run("Multiply.")
    call_id = result.tool_calls[0].id
    function = {"name": "multiply", "arguments": '{"a": 1234567, "b": 8765432}'}
    assert result.messages[1]["tool_calls"] == [{"id": call_id, "type": "function", "function": function}]
    assert result.messages[2] == {"role": "tool", "tool_call_id": call_id, "content": "10821513087944"}
    assert (result.output, result.finish_reason) == ("It is 10821513087944.", "stop")
    assert model.requests[1].messages == [{"role": "system", "content": "Be brief."}, *result.messages[:3]]
    assert normalize(json.loads(json.dumps(result.messages))) == result.messages


async def test_several_calls_are_answered_in_order_by_id():
    model = ScriptedModel([hermes("multiply", '{"a": 2, "b": 3}') + CALL, "Done."])
    result = await Agent(model, [multiply]).run("Both.")
    assert results(result) == ["6", "10821513087944"]
    assert [m["tool_call_id"] for m in result.messages[2:4]] == [
        c["id"] for c in result.messages[1]["tool_calls"]
    ]


async def test_max_steps_ends_a_model_that_never_answers():
    result = await Agent(ScriptedModel([CALL] * 9), [multiply], max_steps=3).run("Go.")
    assert (result.finish_reason, len(results(result))) == ("max_steps", 3)


def picky(a: int):
    raise ModelRetry("Use an even number.")


def broken():
    raise KeyError("gone")


def leaves():
    raise SystemExit(3)


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (hermes("picky", '{"a": 1}'), "Use an even number."),
        (hermes("broken", "{}"), "KeyError: 'gone'"),
        (hermes("leaves", "{}"), "SystemExit"),
        (hermes("yahoo_search", "{}"), "no tool named 'yahoo_search'. Use one of: picky, broken, leaves."),
        (hermes("picky", "{}"), "a is missing"),
        (hermes("picky", "{a: 1}"), "{a: 1}"),
        ("<tool_call>", "did not run"),
    ],
)
async def test_a_mistake_goes_back_to_the_model_a_bounded_number_of_times(reply, told):
    model = ScriptedModel([reply] * 9)
    result = await Agent(model, [picky, broken, leaves]).run("Go.")
    assert (result.finish_reason, len(model.requests)) == ("max_retries", 4)
    assert told in model.requests[1].messages[-1]["content"]


@pytest.mark.parametrize("choice", ["required", "multiply"])
async def test_a_demanded_call_binds_the_first_step_only(choice):
    model = ScriptedModel([CALL, "Done."])
    await Agent(model, [multiply]).run("Go.", tool_choice=choice)
    assert choices(model) == [choice, "auto"]


async def test_with_a_final_tool_required_holds_at_every_step():
    model = ScriptedModel([CALL, hermes("respond", '{"response": "A lot."}')])
    result = await Agent(model, [multiply, Tool(respond, final=True)], tool_choice="required").run("Go.")
    assert (choices(model), result.output, result.finish_reason) == (["required"] * 2, "A lot.", "stop")


async def test_the_answer_step_withholds_calls_but_not_the_tools():
    model = ScriptedModel([hermes("multiply", "{}"), CALL, "Done."])
    await Agent(model, [multiply], after_result="none").run("Go.")
    assert choices(model) == ["auto", "auto", "none"]
    assert model.requests[2].tools == model.requests[0].tools


@pytest.mark.parametrize(
    ("settings", "ran"),
    [({"tool_choice": "none"}, 0), ({"tool_choice": "respond"}, 0), ({"parallel_tool_calls": False}, 1)],
)
async def test_the_settings_hold_for_a_model_that_no_grammar_holds(settings, ran):
    result = await Agent(ScriptedModel([CALL * 2, "Done."]), [multiply, respond], **settings).run("Go.")
    assert len(result.tool_calls) == ran


class Multiply(BaseModel):
    a: int
    b: int


async def test_a_tool_without_a_function_is_left_to_the_caller():
    agent = Agent(
        ScriptedModel([hermes("Multiply", "{}"), hermes("Multiply", '{"a": 2, "b": 3}'), "Six."]), [Multiply]
    )
    first = await agent.run("Go.")
    [call] = first.tool_calls
    assert (first.finish_reason, call.arguments) == ("tool_calls", {"a": 2, "b": 3})
    assert first.messages[-1]["role"] == "assistant"
    second = await agent.run(
        history=[*first.messages, {"role": "tool", "tool_call_id": call.id, "content": 6}]
    )
    assert second.output == "Six."


async def test_going_on_past_a_call_that_was_handed_back_leaves_a_valid_history():
    agent = Agent(
        ScriptedModel([CALL + hermes("Multiply", '{"a": 2, "b": 3}'), "Fine."]), [multiply, Multiply]
    )
    result = await agent.run("Never mind.", history=await agent.run("Go."))
    assert results(result) == ["10821513087944", NO_RESULT]
    assert result.messages[3]["tool_call_id"] == result.messages[1]["tool_calls"][1]["id"]


async def test_a_final_class_gives_its_instance():
    agent = Agent(ScriptedModel([hermes("Multiply", '{"a": 2, "b": 3}')]), [Tool(Multiply, final=True)])
    assert (await agent.run("Go.")).output == Multiply(a=2, b=3)


async def test_each_conversation_has_its_own_state():
    def add(item: str, state: State):
        state["cart"].append(item)

    agent = Agent(ScriptedModel([hermes("add", '{"item": "tea"}'), "Added."] * 3), [add], state={"cart": []})
    first = await agent.run("Tea.")
    second = await agent.run("More.", history=first)
    other = await agent.run("Tea.")
    assert [result.state["cart"] for result in (first, second, other)] == [["tea"], ["tea", "tea"], ["tea"]]
    assert (len(first.messages), len(second.messages)) == (4, 8)


@pytest.mark.parametrize(
    ("value", "kept", "told"), [((1, 2), [1, 2], "Kept."), ({1, 2}, None, "set"), (iter("ab"), None, "JSON")]
)
async def test_the_state_stays_json(value, kept, told):
    def keep(state: State):
        state["value"] = value
        return "Kept."

    result = await Agent(ScriptedModel([hermes("keep", "{}"), "Well."]), [keep]).run(
        "Go.", state={"value": None}
    )
    assert result.state == {"value": kept}
    assert told in results(result)[0]


async def test_instructions_join_the_historys_own_system_message():
    model = ScriptedModel(["Hi."])
    await Agent(model, instructions="Be brief.").run(
        "Hi.", history=[{"role": "system", "content": "Be kind."}]
    )
    assert [message["content"] for message in model.requests[0].messages] == ["Be brief.\n\nBe kind.", "Hi."]


async def test_every_event_crosses_as_json_with_exact_numbers():
    def plot(n: int):
        return [n + 1, Image(b"\x89PNG\xff")]

    model = ScriptedModel(["<think>Hm.</think>" + hermes("plot", '{"n": 7203948576102938471}'), "There."])
    events = [event async for event in Agent(model, [plot]).stream("Go.")]
    assert [load_event(dump_event(event)) for event in events] == events
    [result] = [event for event in events if isinstance(event, ToolResult)]
    assert "7203948576102938472" in result.content
    assert json.loads(dump_event(result))["call"]["arguments_json"] == '{"n": 7203948576102938471}'
    assert isinstance(events[-1], Result)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        (lambda: Agent("Qwen/Qwen3-0.6B"), "load_model"),
        (lambda: Agent(ScriptedModel([]), max_steps=0), "1 or more"),
        (lambda: Agent(ScriptedModel([]), max_retries=None), "0 or more"),
        (lambda: Agent(ScriptedModel([]), approve=True), "Pass a function"),
        (lambda: Agent(ScriptedModel([]), state={"seen": set()}), "JSON"),
        (lambda: Agent(ScriptedModel([])).stream([{"role": "user", "content": "Hi."}]), "history="),
        (lambda: Agent(ScriptedModel([])).stream(history="Hi."), "must be a list"),
        (lambda: Agent(ScriptedModel([])).stream(), "Pass a prompt"),
        (lambda: Agent(ScriptedModel([])).stream("Go.", tool_choice="required"), "there are no tools"),
    ],
)
def test_a_developers_mistake_raises_early(start, message):
    with pytest.raises(RequestError, match=message):
        start()


def test_a_run_can_be_stopped_outside_the_event_loop():
    run = Agent(ScriptedModel(["Hi."])).stream("Go.")
    run.stop()
    assert run.result.finish_reason == "cancelled"
