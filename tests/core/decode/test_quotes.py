"""Guessing the rest of an argument from the question that it quotes."""

import random

import pytest

from tabcall.decode.quotes import Quotes


def completed(question, begun):
    quotes = Quotes(question)
    while word := quotes.next_word(begun):
        begun += word
    return begun


@pytest.mark.parametrize(
    ("question", "begun", "whole"),
    [
        ("What does halyard mean?", "haly", "halyard mean"),
        ("Copy log_v2.txt to the deck.", "l", "log_v2.txt"),
        ("Book it on 2031-06-09, please.", "2", "2031-06-09"),
        ("Sail to Great Yarmouth tonight.", "Gr", "Great Yarmouth"),
        ("Look up spring tides for Cork.", "Spr", "Spring tides"),
        ('Note "back at five, or six" for me.', "ba", "back at five, or six"),
        (
            "Say the boat is late and will be in at six. Thanks!",
            "the boat is late",
            "the boat is late and will be in at six",
        ),
        ("Is the harbour open?", "arb", "arb"),
        ("Find c++ (new) books", "c+", "c++ (new"),
    ],
)
def test_a_quote_runs_to_the_end_of_its_phrase(question, begun, whole):
    assert completed(question, begun) == whole


def test_the_end_of_a_quote_differs_from_no_quote():
    quotes = Quotes("Sail to Cork.")
    assert [quotes.next_word(begun) for begun in ("Cork", "Brest", "")] == ["", None, None]


@pytest.mark.parametrize(
    ("question", "items", "following"),
    [
        ("Buy rope and tar.", "rope", "tar"),
        ("Sort ['Cy', 'Al']", "Cy", "Al"),
        ("Add up 3, 4, 3, 9.5.", "3, 4, 3", "9.5"),
        ("Buy rope for the boat.", "rope", None),
    ],
)
def test_a_list_goes_on_as_in_the_question(question, items, following):
    assert Quotes(question).next_item(items) == following


@pytest.mark.parametrize("seed", range(50))
def test_whatever_is_guessed_is_in_the_question(seed):
    chance = random.Random(seed)
    question = "".join(
        chance.choices(["a", "B", "to", " ", " ", ".", ",", "'", '"', "\\", "(", "7", "\n"], k=40)
    )
    for start in range(len(question)):
        begun = question[start : start + chance.randint(1, 4)]
        assert completed(question, begun).lower() in question.lower()
