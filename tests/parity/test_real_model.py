"""A real model writes the same in the browser as on torch, which runs on a GPU where there is one."""

from typing import Literal

import pytest

from support.models import REAL_MODEL
from support.parity import difference, lesson, replies, request_for
from tabcall import App, load_model


def set_alarm(hour: int, minute: int):
    """Set an alarm clock."""


def convert_money(amount: float, source: str, target: str):
    """Convert money between currencies, by their ISO codes."""


def save_note(text: str):
    """Save a note."""


def set_fan(speed: Literal["off", "low", "high"]):
    """Set the speed of the fan."""


def add_up(numbers: list[int]):
    """Add up a list of numbers."""


PRODUCT = "What's 1234567 times 8765432?"
ANSWERED = [
    {"role": "user", "content": PRODUCT},
    {"role": "assistant", "tool_calls": [{"name": "multiply", "arguments": {"a": 1234567, "b": 8765432}}]},
    {"role": "tool", "content": 10821513087944},
]
MULTIPLY, HOME = lesson("multiply"), App([set_alarm, convert_money, save_note, set_fan, add_up])
REQUESTS = [
    request_for(MULTIPLY, PRODUCT),
    request_for(MULTIPLY, ANSWERED),
    request_for(MULTIPLY, "Multiply 7203948576102938471 by -3."),
    request_for(MULTIPLY, "What is the capital of Spain?"),
    request_for(HOME, "Set an alarm for 6:45."),
    request_for(HOME, "Convert 19.5 EUR to USD."),
    request_for(HOME, "Save a note that says 'crème brûlée 🍋 抹茶'.", tool_choice="save_note"),
    request_for(HOME, "Put the fan on high.", tool_choice="required"),
    request_for(HOME, "Add up 12, 7 and 300."),
    request_for(HOME, "Good morning!", tool_choice="none"),
    request_for(lesson("weather"), "What's the wind speed in New York?"),
    request_for(lesson("files"), "Create a folder called 'tax 2031'."),
]


def written_by(**options):
    with load_model(REAL_MODEL, **options) as model:
        return replies(model, REQUESTS)


@pytest.fixture(scope="module")
def reference():
    return written_by(backend="torch")


@pytest.fixture(scope="module")
def shipped():
    return written_by(backend="browser")


def test_the_reference_makes_calls_and_answers(reference):
    assert reference[0].calls == [("multiply", {"a": 1234567, "b": 8765432})]
    assert "10821513087944" in reference[1].reply.content.replace(",", "")
    assert sum(bool(written.calls) for written in reference) >= 8


def test_fp32_in_the_browser_gives_the_same_tokens(reference):
    differences = map(difference, REQUESTS, written_by(backend="browser", precision="fp32"), reference)
    assert not (found := [text for text in differences if text]), "\n".join(found)


def test_int8_in_the_browser_makes_the_same_calls(shipped, reference):
    trios = zip(REQUESTS, shipped, reference, strict=True)
    found = [difference(request, ours, torch) for request, ours, torch in trios if ours.calls != torch.calls]
    print(
        f"int8: the same calls on {len(REQUESTS) - len(found)} of {len(REQUESTS)} prompts", *found, sep="\n"
    )
    assert len(found) <= 1, "\n".join(found)


def test_a_warm_call_takes_a_pass_for_every_four_tokens_at_most(shipped):
    usage = shipped[2].usage  # The two requests before it left the tools in the cache.
    print(f"{usage.completion_tokens} tokens in {usage.passes} passes")
    assert shipped[2].calls[0][0] == "multiply"
    assert usage.passes * 4 <= usage.completion_tokens
