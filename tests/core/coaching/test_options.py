"""An optional argument is given where the question has it, and not otherwise."""

from typing import Literal

import pytest

from support.coached import Ranker, briefed, coached
from support.toy import IDS, write


class Merger(Ranker):
    """Writes a comma in one token with the quote before it and never apart, as a real model does."""

    def score(self, tokens):
        row = super().score(tokens)
        if tokens[-1] == IDS[b'"'] and row[IDS[b"}"]] > row[IDS[b","]]:
            row[IDS[b","]] = 0.0
        return row

    def first_token(self, text):
        return next((IDS[piece] for piece in (b'"],', b'",') if text.startswith(piece)), text[0])


def ferry(port: str, cabin: bool = False):
    """Book a ferry."""


def dine(port: str, dishes: list[Literal["cod", "beef"]] | None = None):
    """Book a table."""


def berth(port: str, side: Literal["north", "south"] = "north"):
    """Book a berth."""


def pilot(port: str, vessel: str = ""):
    """Book a pilot."""


def chart(ports: list[str], region: str = ""):
    """Chart some ports."""


@pytest.mark.parametrize("drafts", [True, False])
@pytest.mark.parametrize("stepper", [Ranker, Merger])
@pytest.mark.parametrize(
    ("tool", "words", "option"),
    [
        (ferry, "with a cabin", {"cabin": True}),
        (dine, "with cod", {"dishes": ["cod"]}),
        (berth, "to the south", {"side": "south"}),
        (pilot, "for Albatross", {"vessel": "Albatross"}),
    ],
)
async def test_an_option_that_the_question_hints_at_is_tried(tool, words, option, stepper, drafts):
    bare, full = ([(tool.__name__, {"port": "Cork"} | more)] for more in ({}, option))
    question = f"Book a {tool.__name__} at Cork"
    hinted = await write(briefed(stepper(bare, full)), f"{question} {words}.", [tool], drafts=drafts)
    assert hinted.calls == full
    assert any(f"may also give {next(iter(option))}" in token.steered for token in hinted.tokens)
    plain = await write(briefed(stepper(bare, full)), f"{question}.", [tool], drafts=drafts)
    assert plain.calls == bare


def scrap(boat: str, force: bool = False, owner: str = ""):
    """Scrap a boat."""


@pytest.mark.parametrize("stepper", [Ranker, Merger])
@pytest.mark.parametrize(
    ("boat", "words", "option"),
    [
        ("Air Force", "", {"force": True}),
        ("Air Force", " on Monday", {"force": True}),
        ("Albatross", " on Monday", {"owner": "Ark"}),
        ("Albatross", " on Monday", {"owner": "whoever it was that had the boat before us, by and large"}),
    ],
    ids=["a word that is used", "another key", "a value that nobody said", "a long value"],
)
async def test_a_hint_adds_nothing_that_the_question_does_not_bear_out(boat, words, option, stepper):
    bare, full = ([("scrap", {"boat": boat} | more)] for more in ({}, option))
    assert (await write(briefed(stepper(bare, full)), f"Scrap the {boat}{words}.", [scrap])).calls == bare


CORK, BREST = (("pilot", {"port": port}) for port in ("Cork", "Brest"))
BOTH = [("pilot", {"port": "Cork", "vessel": "Brest"})]


async def test_a_hint_does_not_take_the_next_calls_value():
    written = await write(briefed(Merger([CORK, BREST], BOTH)), "Book a pilot at Cork and Brest.", [pilot])
    assert written.calls == [CORK, BREST]


async def test_there_are_no_hints_after_a_result():
    call = {"function": {"name": "pilot", "arguments": '{"port": "Brest"}'}}
    messages = [
        {"role": "user", "content": "Book a pilot at Brest and Cork."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "content": "Booked."},
    ]
    assert (await write(briefed(Merger([CORK], BOTH)), messages, [pilot])).calls == [CORK]


async def test_there_are_no_hints_for_a_coached_model():
    assert (await write(coached(Merger([CORK], BOTH)), "Book a pilot at Cork for Brest.", [pilot])).calls == [
        CORK
    ]


@pytest.mark.parametrize("model", [coached, briefed])
async def test_an_invented_option_stays_out_where_no_one_token_closes_the_call(model):
    *full, bare = (
        [("chart", {"ports": ["Cork"]} | more)] for more in ({"region": "US"}, {"region": "EU"}, {})
    )
    written = await write(model(Merger(*full, bare)), "Chart Cork.", [chart])
    assert written.calls == bare
