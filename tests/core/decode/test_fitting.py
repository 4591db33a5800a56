import pytest

from support.toy import Insister, hermes, request, toy_model, write
from tabcall import Agent
from tabcall.errors import ContextOverflow
from tabcall.events import Trimmed
from tabcall.messages import normalize

SYSTEM = [{"role": "system", "content": "Be brief."}]


def turn(number, result="fine"):
    return [
        {"role": "user", "content": f"Question {number}."},
        {"role": "assistant", "tool_calls": [{"name": "look", "arguments": {}}]},
        {"role": "tool", "content": result},
        {"role": "assistant", "content": f"Answer {number}."},
    ]


def conversation(turns):
    return normalize(SYSTEM + [message for number in range(turns) for message in turn(number)])[:-1]


def fitted(messages, context=1024, **settings):
    prompt = toy_model(Insister("", context)).prompt(request(messages, **settings))
    return "".join(segment.text for segment in prompt.segments), prompt


def test_what_fits_is_left_alone():
    text, prompt = fitted(normalize(turn(0, "x" * 700)[:3]))
    assert prompt.trimmed is None
    assert "x" * 700 in text


@pytest.mark.parametrize("turns", [12, 60, 500])
def test_the_oldest_whole_turns_leave(turns):
    text, prompt = fitted(conversation(turns))
    dropped = prompt.trimmed.turns
    assert text.startswith(f"<|im_start|>system Be brief.<|im_end|><|im_start|>user Question {dropped}.")
    assert text.count("Question") == text.count("tool fine") == turns - dropped >= 3
    assert len(prompt.tokens) <= 1024 - 128


def test_the_start_of_a_full_prompt_moves_seldom_so_that_the_cache_holds():
    starts = [fitted(conversation(turns), context=4096)[1].trimmed.turns for turns in range(60, 90)]
    assert len(set(starts)) <= 6


@pytest.mark.parametrize("result", ["7" * 1_000_000, "🍋" * 5000], ids=["digits", "emoji"])
def test_a_huge_result_is_cut_with_a_mark_and_costs_no_earlier_turn(result):
    text, prompt = fitted(normalize(turn(0) + turn(1, result)[:3]))
    shown = text.count(result[0]) - text.rpartition("[Cut:")[2].count(result[0])
    assert prompt.trimmed == Trimmed(turns=0, results=1)
    assert f"[Cut: {len(result) - shown:,} more characters" in text
    assert 400 < len(prompt.tokens) <= 1024 - 128


async def test_the_history_keeps_what_the_prompt_lost():
    def look():
        return "x" * 5000

    agent = Agent(toy_model(Insister(hermes("look", "{}"))), [look], max_steps=2)
    events = [event async for event in agent.stream("Again.", history=conversation(30))]
    assert any(isinstance(event, Trimmed) and event.turns and event.results for event in events)
    assert events[-1].messages[1]["content"] == "Question 0."
    assert events[-1].messages[-1]["content"] == "x" * 5000


@pytest.mark.parametrize(("length", "size"), [(2000, "2,018"), (10**6, "over 4,096")])
async def test_a_message_that_cannot_fit_names_the_cause_and_the_cure(length, size):
    model = toy_model(Insister("Hi."))
    with pytest.raises(ContextOverflow, match=f"too long.*take {size} tokens.*1,024.*Shorten the message"):
        await write(model, "x" * length)
    assert (await write(model)).reply.content == "Hi."


async def test_a_run_that_outgrows_the_context_keeps_the_calls_that_ran():
    def save(text: str):
        return "saved"

    model = toy_model(Insister(hermes("save", f'{{"text": "{"abcdefghijklmnopqrstuvw" * 4}"}}'), context=170))
    result = await Agent(model, [save]).run("Go.")
    assert (result.finish_reason, result.messages[-1]["content"]) == ("length", "saved")
