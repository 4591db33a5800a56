"""How sure the model was decides what becomes of its calls, where the question's words say little."""

from typing import Literal

import pytest

from support.coached import Ranker, briefed, coached
from support.toy import IDS, write


def tide(harbour: str | list[str]):
    """Look up the tides."""


def tide_height(harbour: str):
    """Look up the tides."""


def depth(unit: Literal["metres", "feet"]):
    """Sound the water."""


class Waverer(Ranker):
    """Opens a call at about three to one. If `guesses`, it is as unsure of each small letter after that."""

    def __init__(self, *replies, guesses):
        super().__init__(*replies)
        self.guesses = guesses

    def score(self, tokens):
        row = super().score(tokens)
        is_guess = self.guesses and IDS[b"C"] in tokens[-20:] and chr(row.index(max(row))).islower()
        return [logit * 0.3 for logit in row] if is_guess else row


@pytest.mark.parametrize(
    ("value", "guesses", "stands"),
    [
        ("Cork", False, True),
        ("Cork", True, False),
        ("Cork and around", True, True),
        (["Cork and around"], True, True),
        ("Cork附近所有的港口", True, True),
    ],
    ids=["a sure fact", "a guessed fact", "a phrase", "a list of phrases", "a phrase without spaces"],
)
@pytest.mark.parametrize(("model", "question"), [(coached, "When is Cork wet?"), (briefed, "Check Cork.")])
async def test_a_guessed_fact_speaks_against_its_call(model, question, value, guesses, stands):
    call = ("tide", {"harbour": value})
    written = await write(model(Waverer([call], "Early.", guesses=guesses)), question, [tide])
    assert written.calls == [call] * stands


@pytest.mark.parametrize("wanted", ["metres", "Feet"])
@pytest.mark.parametrize("model", [coached, briefed])
async def test_a_value_that_was_put_right_is_no_guess(model, wanted):
    first, right = (("depth", {"unit": unit}) for unit in (wanted, "feet"))
    written = await write(model(Ranker([first], [right], "Deep.")), "How deep, in feet?", [depth])
    assert written.calls == [right]


@pytest.mark.parametrize(("tool", "stands"), [(tide, True), (tide_height, False)])
async def test_part_of_a_tools_name_speaks_against_an_unsure_call(tool, stands):
    call = (tool.__name__, {"harbour": "Cork"})
    written = await write(briefed(Ranker([call], "Fish.")), "What lives in the tides at Cork?", [tool])
    assert written.calls == [call] * stands


@pytest.mark.parametrize(("sought", "stands"), [("harbour", True), ("ferry", False)])
async def test_asking_for_what_no_tool_speaks_of_counts_against_an_unsure_call(sought, stands):
    call = ("tide", {"harbour": "Cork"})
    written = await write(briefed(Ranker([call], "No.")), f"What is the {sought} at Cork?", [tide])
    assert written.calls == [call] * stands


CORK, BREST = ("tide", {"harbour": "Cork"}), ("tide", {"harbour": "Brest"})


@pytest.mark.parametrize(
    ("question", "for_coached", "for_briefed"),
    [
        ("Tides at Cork? I live near Brest.", [CORK], [CORK]),
        ("Tides at Cork and at home in Brest, please.", [CORK], [CORK, BREST]),
    ],
)
async def test_only_a_briefed_model_counts_its_own_calls_where_the_words_are_unclear(
    question, for_coached, for_briefed
):
    for model, calls in (coached, for_coached), (briefed, for_briefed):
        assert (await write(model(Ranker([CORK, BREST], [CORK])), question, [tide])).calls == calls
