"""A coached model is overruled where the question's words are clear, and nowhere else."""

import json
import random
from typing import Literal

import pytest

from support.coached import Ranker, coached, text_of
from support.toy import (
    Babbler,
    Insister,
    request,
    write,
)
from tabcall import Tool
from tabcall.coaching.spot import Spot
from tabcall.events import Token


def tide(harbour: str):
    """Look up the tides."""


def ferry(port: str, seats: int = 1):
    """Book a ferry."""


def horn(loud: bool):
    """Sound the horn."""


def flag(colours: list[Literal["red", "white", "blue"]]):
    """Hoist a flag."""


def sail(size: Literal["jib", "main"]):
    """Set a sail."""


def weigh(grams: int):
    """Weigh the catch."""


def moor(berth: str, nights: int | None = None):
    """Moor the boat."""


def stock(goods: list[Literal["salt cod", "salt beef"]]):
    """Stock the galley."""


def reef(area: int):
    """Reef a sail."""


def plot(depths: list[int]):
    """Plot soundings."""


CORK, BREST = ("tide", {"harbour": "Cork"}), ("tide", {"harbour": "Brest"})
FERRY = ("ferry", {"port": "Cork"})
PAIR = ("ferry", {"port": "Cork", "seats": 2})
JIB = ("sail", {"size": "jib"})
CORRECTED = {
    "the first tool": ("Book a ferry to Cork.", [tide, ferry], [[CORK], [FERRY]], "best fits ferry"),
    "talk for a call": ("Tides at Cork?", [tide], ["Sorry.", [CORK]], "has a tool's words"),
    "a dropped call": ("Tides at Cork and Brest?", [tide], [[CORK], [CORK, BREST]], "leave part"),
    "a needless call": ("Tides at Cork?", [tide, ferry], [[CORK, FERRY], [CORK]], "cover what"),
    "a repeated value": ("Tides at Cork and Brest?", [tide], [[CORK, CORK], [CORK, BREST]], "on to Brest"),
    "a repeated number": (
        "Weigh 5 and 50 grams.",
        [weigh],
        [[("weigh", {"grams": 5})] * 2, [("weigh", {"grams": 5}), ("weigh", {"grams": 50})]],
        "on to 50",
    ),
    "an invented option": (
        "Book a ferry to Cork.",
        [ferry],
        [*([("ferry", {"port": "Cork", "seats": seats})] for seats in (4, 7)), [FERRY]],
        "seats as 4",
    ),
    "a denied flag": (
        "Sound the horn, but not loud.",
        [horn],
        [[("horn", {"loud": True})], [("horn", {"loud": False})]],
        "for false",
    ),
    "another member": (
        "Set the main sail.",
        [sail],
        [[("sail", {"size": "jib"})], [("sail", {"size": "main"})]],
        '"main"',
    ),
    "every member": (
        "Hoist a red flag.",
        [flag],
        [[("flag", {"colours": ["red", "white"]})], [("flag", {"colours": ["red"]})]],
        '["red"]',
    ),
    "members that share a word": (
        "Stock up on salt cod.",
        [stock],
        [[("stock", {"goods": ["salt cod", "salt beef"]})], [("stock", {"goods": ["salt cod"]})]],
        '["salt cod"]',
    ),
    "the next member": (
        "Set the jib and the main sail.",
        [sail],
        [[JIB], [JIB, ("sail", {"size": "main"})]],
        "leave part",
    ),
    "a forgotten figure": (
        "Moor at Cork for 3 nights.",
        [moor],
        [[("moor", {"berth": "Cork"} | nights)] for nights in ({}, {"nights": 1}, {"nights": 3})],
        "gives nights as 3",
    ),
    "a percentage as a share": (
        "Reef the area by 40%.",
        [reef],
        [[("reef", {"area": 0.4})], [("reef", {"area": 40})]],
        "gives area as 40",
    ),
    "a figure that belongs to nothing": (
        "Book a ferry to Cork for the 9 of us. Then look up the tides at Brest.",
        [ferry, tide],
        [[FERRY, FERRY], [FERRY, BREST]],
        "best fits tide",
    ),
    "an argument given twice": (
        "Book a ferry to Cork with 2 seats.",
        [ferry],
        [text_of(PAIR).replace("2", '2, "seats": 3'), [PAIR]],
        "no other argument",
    ),
}


@pytest.mark.parametrize("drafts", [True, False])
@pytest.mark.parametrize(("question", "tools", "replies", "reason"), CORRECTED.values(), ids=CORRECTED)
async def test_a_known_mistake_is_corrected_and_the_token_says_why(question, tools, replies, reason, drafts):
    written = await write(coached(Ranker(*replies)), question, tools, drafts=drafts)
    assert written.text == text_of(*replies[-1])
    assert any(reason in token.steered for token in written.tokens)


async def test_a_call_of_values_that_nobody_said_is_taken_back_unseen():
    written = await write(coached(Ranker([CORK], "You're welcome.")), "Thanks a lot!", [tide])
    assert (written.text, written.calls) == ("You're welcome.", [])
    assert "began a call to tide" in written.tokens[0].steered


@pytest.mark.parametrize(
    ("messages", "settings"),
    [
        (["Is the sea high at Cork?"], {}),
        (["Thanks a lot!"], {"tool_choice": "required"}),
        (["Thanks a lot!"], {"grammar": False}),
        (["I am in Cork.", "Nice.", "Is the sea high here?"], {}),
        (["请问Cork的潮汐"], {}),
    ],
)
async def test_a_call_stands_where_its_value_was_said_or_nothing_may_steer(messages, settings):
    turns = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(messages)]
    written = await write(coached(Ranker([CORK], "No.")), turns, [tide], **settings)
    assert written.calls == [CORK]
    assert not any(token.steered for token in written.tokens if "]" not in token.text)


async def test_a_model_that_is_sure_keeps_its_value():
    written = await write(coached(Ranker([JIB])), "Set the jib sail, never mind the main.", [sail])
    assert written.calls == [JIB]


async def test_endless_figures_that_nobody_said_are_taken_back():
    written = await write(coached(Ranker([("plot", {"depths": [7] * 60})], "Hello.")), "Ahoy!", [plot])
    assert (written.text, written.calls) == ("Hello.", [])


async def test_a_grouped_number_is_not_cut_at_its_comma():
    reply = text_of(("weigh", {"grams": 1})).replace("1", "1,000")
    written = await write(coached(Ranker(reply, [("weigh", {"grams": 1})])), "Weigh 1,000 grams.", [weigh])
    assert ("weigh", {"grams": 1}) not in written.calls


async def test_a_long_value_streams_before_its_call_is_judged():
    stepper = Ranker([("tide", {"harbour": "Cork " * 40})])
    events = coached(stepper).generate(request("Tides at Cork?", [tide], drafts=False))
    passes = [len(stepper.fed) async for event in events if isinstance(event, Token)]
    assert passes[-1] - passes[0] > 50


async def test_another_format_is_not_steered():
    reply = '<tool_call>\n{"name": "tide", "arguments": {"harbour": "Cork"}}\n</tool_call>'
    written = await write(coached(Ranker(reply), format="hermes"), "Thanks a lot!", [tide])
    assert written.calls == [CORK]


@pytest.mark.parametrize("seed", range(20))
async def test_under_steering_drafts_change_nothing_and_calls_are_valid(seed):
    chance, tools = random.Random(seed), [tide, ferry, horn, flag, sail, weigh]
    words = ["tides", "ferry", "and", "Cork", "Brest", "5", "50", "not", "loud", "red", "main", "weigh", ","]
    question = " ".join(chance.choices(words, k=chance.randint(1, 12)))
    settings = {"tool_choice": ["auto", "required"][seed % 2], "max_tokens": 120}
    replies = []
    for drafts in True, False:
        stepper = Babbler(seed, confidence=1.0)
        stepper.context = 8192
        replies.append(await write(coached(stepper), question, tools, drafts=drafts, **settings))
    assert replies[0].ids == replies[1].ids
    for name, arguments in replies[0].calls:
        next(Tool(tool) for tool in tools if tool.__name__ == name).validate(arguments)


@pytest.mark.parametrize("seed", range(20))
def test_the_place_in_a_list_of_calls_agrees_with_json(seed):
    chance = random.Random(seed)
    values = [1.5, -3, True, None, "", 'a "}], \\', "é", [1, [2, "]"]], {"k": {"name": "}"}}, [], {}]
    calls = [
        (chance.choice(["f", "name"]), {k: chance.choice(values) for k in chance.sample(["a", "name"], n)})
        for n in chance.choices(range(3), k=3)
    ]
    spot = Spot().after(f"Well: {text_of(*calls)}".encode())
    assert [(c.tool, {k: json.loads(v) for k, v in c.arguments.items()}) for c in spot.calls] == calls


@pytest.mark.parametrize("question", ["Book a ferry to Cork.", "Book a ferry to cork."])
async def test_a_call_that_the_question_spells_out_takes_one_pass(question):
    reply = text_of(("ferry", {"port": question.split()[-1][:-1]}))
    stepper = Insister(reply, 8192)
    del stepper.ids[b"<tool_call>"], stepper.ids[b"</tool_call>"]  # Plain text to a coached model.
    written = await write(coached(stepper), question, [tide, ferry])
    assert written.text == reply
    assert written.tokens[-1].forward_pass == written.tokens[0].forward_pass
