"""A call runs only with leave, and never twice because of a retry or a cancel."""

import asyncio

import pytest

from support.toy import hermes
from tabcall import Agent, Tool
from tabcall.events import CallRunning, TextDelta
from tabcall.testing import ScriptedModel
from tabcall.transcript import NOT_RUN, OUTCOME_UNKNOWN


def pay(euros):
    return hermes("pay", f'{{"euros": {euros}}}')


class Till:
    def __init__(self):
        self.paid = []
        self.hung = asyncio.Event()

    async def pay(self, euros: int):
        self.paid.append(euros)
        if euros == 13:
            raise TimeoutError("no receipt")
        if euros == 99:
            self.hung.set()
            await asyncio.Event().wait()
        return f"Paid {euros}."


def results(result):
    return [message["content"] for message in result.messages if message["role"] == "tool"]


async def later(call):
    return True


@pytest.mark.parametrize(
    ("approve", "paid", "told"),
    [
        (None, [], "needs approval"),
        (lambda call: False, [], "refused"),
        (lambda call: "no", [], "refused"),
        (lambda call: call.arguments.update(euros=500) or True, [5], "Paid 5."),
        (later, [5], "Paid 5."),
        (lambda call: {"euros": 4}, [4], "Paid 4."),
        (lambda call: {"euros": "all"}, [], "euros"),
    ],
)
async def test_approval(approve, paid, told):
    till = Till()
    agent = Agent(ScriptedModel([pay(5), "Well."]), [Tool(till.pay, requires_approval=True)], approve=approve)
    result = await agent.run("Pay.")
    assert till.paid == paid == [call.arguments["euros"] for call in result.tool_calls]
    assert told in results(result)[0]
    assert result.messages[1]["tool_calls"][0]["function"]["arguments"] == f'{{"euros": {(paid or [5])[0]}}}'


async def test_nobody_is_asked_about_an_invalid_call_or_asked_twice():
    asked = []
    model = ScriptedModel([pay('"x"'), pay(5), pay(5), "I may not."])
    await Agent(model, [Tool(Till().pay, requires_approval=True)], approve=asked.append).run("Pay.")
    assert [call.arguments for call in asked] == [{"euros": 5}]


@pytest.mark.parametrize(
    ("replies", "paid"),
    [
        ([pay(5) + pay('"x"'), pay(5) + pay(6)], [5, 6]),
        ([pay(5), pay('"x"'), pay(5) + pay(6)], [5, 6]),
        ([pay(5) + pay('"x"'), pay(6), pay(5)], [5, 6, 5]),
        ([pay(5) + pay(5)], [5, 5]),
        ([pay(5), pay(5)], [5, 5]),
        ([pay(13), pay(13)], [13]),
        ([pay(5), pay(13), pay(5), pay(5)], [5, 13, 5]),
        ([pay(13), pay(1), pay(13)], [13, 1, 13]),
    ],
)
async def test_a_retry_repeats_no_side_effect_but_a_meant_repeat_runs(replies, paid):
    till = Till()
    result = await Agent(ScriptedModel([*replies, "Done."]), [till.pay]).run("Pay.")
    assert (till.paid, result.output) == (paid, "Done.")


@pytest.mark.parametrize("how", ["stop", "cancel"])
async def test_after_an_interrupted_tool_the_history_is_valid_and_the_agent_usable(how):
    till = Till()
    agent = Agent(ScriptedModel([pay(5) + pay(99) + pay(6), "I am back."]), [till.pay])
    run = agent.stream("Pay.")

    async def watch():
        events = [event async for event in run]
        await asyncio.sleep(0)  # No stray cancel is left pending.
        return events[-1]

    task = asyncio.ensure_future(watch())
    await till.hung.wait()
    if how == "stop":
        run.stop()
        assert await task == run.result
    else:
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
    assert run.result.finish_reason == "cancelled"
    assert results(run.result) == ["Paid 5.", OUTCOME_UNKNOWN, NOT_RUN]
    assert (await agent.run("Well?", history=run.result)).output == "I am back."
    assert till.paid == [5, 99]


@pytest.mark.parametrize("last", [TextDelta, CallRunning])
async def test_a_stop_between_events_keeps_the_text_and_runs_nothing(last):
    till = Till()
    run = Agent(ScriptedModel(["Paying." + pay(5)]), [till.pay]).stream("Pay.")
    async for event in run:
        if isinstance(event, last):
            run.stop()
    assert (till.paid, run.result.messages[1]["content"], event) == ([], "Paying.", run.result)
    assert (run.result.tool_calls, OUTCOME_UNKNOWN in results(run.result)) == ([], False)


@pytest.mark.parametrize("again", [5, 4])
async def test_a_retry_does_not_repeat_a_call_that_was_edited_on_approval(again):
    till = Till()
    model = ScriptedModel([pay(5) + pay('"x"'), pay(again), "Done."])
    await Agent(model, [Tool(till.pay, requires_approval=True)], approve=lambda _: {"euros": 4}).run("Pay.")
    assert till.paid == [4]


async def test_a_cancel_during_a_sync_tool_keeps_the_next_from_running():
    paid = []

    def slow(euros: int):
        paid.append(euros)
        task.cancel()  # As asyncio does on Ctrl-C.

    agent = Agent(ScriptedModel([pay(5) + pay(6), "Done."]), [Tool(slow, name="pay")])
    task = asyncio.ensure_future(agent.run("Pay."))
    with pytest.raises(asyncio.CancelledError):
        await task
    assert paid == [5]
