"""Two lists in a query ask for every pair, and nothing else does."""

import random
from itertools import product

import pytest

from support.coached import Ranker, briefed, coached
from support.toy import write
from tabcall import Tool
from tabcall.coaching import crossing
from tabcall.coaching.evidence import Evidence
from tabcall.coaching.spot import Written, spelt

QUESTION = "What are the tides at Cork and Brest on Monday and Friday?"
IN_STEP = [("Cork", "Monday"), ("Brest", "Friday")]
CROSSED = [*IN_STEP, ("Cork", "Friday"), ("Brest", "Monday")]


def tide(harbour: str, day: str):
    """Look up the tides."""


def missing_pair(question, made, purpose="Look up the tides."):
    definition = {"function": Tool(tide).definition["function"] | {"description": purpose}}
    return crossing.missing_pair(Evidence([{"role": "user", "content": question}], [definition]), made)


def calls(pairs):
    return [("tide", {"harbour": harbour, "day": day}) for harbour, day in pairs]


def written(pairs):
    return [
        Written(name, {key: spelt(value).decode() for key, value in given.items()})
        for name, given in calls(pairs)
    ]


@pytest.mark.parametrize("drafts", [True, False])
async def test_a_model_that_goes_through_two_lists_in_step_makes_the_other_calls_too(drafts):
    stepper = Ranker(calls(IN_STEP), calls(CROSSED))
    reply = await write(briefed(stepper), QUESTION, [tide], drafts=drafts, max_tokens=400)
    assert reply.calls == calls(CROSSED)
    assert any("every pair" in token.steered for token in reply.tokens)


async def test_the_rule_is_off_for_a_coached_model():
    reply = await write(coached(Ranker(calls(IN_STEP), calls(CROSSED))), QUESTION, [tide], max_tokens=400)
    assert reply.calls == calls(IN_STEP)


@pytest.mark.parametrize(
    ("question", "pairs"),
    [
        ("What are the tides at Cork and Brest on Monday and Friday, respectively?", IN_STEP),
        ("What are the tides at Cork on Monday and Brest on Friday?", IN_STEP),
        ("What are the tides at Cork or Brest on Monday or Friday?", IN_STEP),
        ("What are the tides at Cork, Brest and Vigo on Monday and Friday?", IN_STEP),
        ("What are the tides at Cork and Brest on Monday and Friday, in the same order?", IN_STEP),
        (f"{QUESTION} Only Cork on Monday and Brest on Friday.", IN_STEP),
        ("Find two tides, with harbours Cork and Brest and days Monday and Friday.", IN_STEP),
        ("How far is it between Cork and Brest, and back?", [("Cork", "Brest"), ("Brest", "Cork")]),
        (QUESTION, [("Cork", "Monday"), ("Brest", "Monday")]),
        (QUESTION, [("Cork", ""), ("Brest", "Friday")]),
    ],
)
def test_no_pair_is_added_where_it_was_not_plainly_asked_for(question, pairs):
    assert missing_pair(question, written(pairs)) is None


@pytest.mark.parametrize("purpose", ["Book a berth.", "Find and book a berth.", "Getaway booking.", None])
def test_no_pair_is_added_for_a_tool_that_may_change_something(purpose):
    assert missing_pair(QUESTION, written(IN_STEP), purpose) is None


def test_a_value_too_long_to_have_been_kept_whole_is_not_repeated():
    made = [Written(call.tool, call.arguments | {"note": '"' + "x" * 4095}) for call in written(IN_STEP)]
    assert missing_pair(QUESTION, made) is None


def test_no_pair_is_added_after_a_call_to_another_tool():
    assert missing_pair(QUESTION, [Written("clock", {}), *written(IN_STEP)]) is None


def test_a_name_may_be_written_out_in_full():
    pairs = [("Port of Cork", "Monday"), ("Port of Brest", "Friday")]
    assert [missing_pair(QUESTION, written(pairs))] == written([("Port of Cork", "Friday")])


@pytest.mark.parametrize("seed", range(20))
def test_each_pair_comes_once_up_to_sixteen(seed):
    chance = random.Random(seed)
    harbours = chance.sample(["Cork", "Brest", "Le Havre", "Vigo", "Å (Lofoten) Kai"], chance.randint(2, 5))
    days = chance.sample(range(1, 29), chance.randint(2, 5))
    at, on = (f"{', '.join(map(str, each[:-1]))} and {each[-1]}" for each in (harbours, days))
    count = max(len(harbours), len(days))
    made = written((harbours[i % len(harbours)], days[i % len(days)]) for i in range(count))
    while due := missing_pair(f"Find the tides at {at} on days {on}.", made):
        made.append(due)
    every = written(product(harbours, days))
    wanted = every if len(every) <= 16 else made[:count]
    assert sorted(call.text for call in made) == sorted(call.text for call in wanted)
