"""An optional argument is given where the question has it, and not otherwise."""

from typing import Literal

import pytest

from support.coached import Ranker, briefed, coached
from support.toy import IDS, write


class Merger(Ranker):
    """Writes a comma in one token with the quote before it, as a real model does."""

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


async def test_a_hint_that_leads_to_an_invented_value_is_dropped():
    bare, *full = (
        [("pilot", {"port": "Cork"} | more)] for more in ({}, {"vessel": "Ark"}, {"vessel": "Eve"})
    )
    written = await write(briefed(Merger(bare, *full)), "Book a pilot at Cork for Monday.", [pilot])
    assert written.calls == bare


@pytest.mark.parametrize("model", [coached, briefed])
async def test_an_invented_option_stays_out_where_no_one_token_closes_the_call(model):
    *full, bare = (
        [("chart", {"ports": ["Cork"]} | more)] for more in ({"region": "US"}, {"region": "EU"}, {})
    )
    written = await write(model(Merger(*full, bare)), "Chart Cork.", [chart])
    assert written.calls == bare
