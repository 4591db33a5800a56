"""Words that only look like an argument leave a right call as it is."""

from typing import Literal

import pytest

from support.coached import Ranker, coached
from support.toy import write


def moor(berth: str, nights: int | None = None):
    """Moor the boat."""


def lamp(state: Literal["on", "off"]):
    """Switch the lamp."""


def roster(days: list[Literal["monday", "tuesday", "wednesday"]]):
    """Set the roster."""


def stock(shop: str, goods: list[Literal["olives", "onions", "extra rope"]]):
    """Stock the galley."""


def agenda():
    """List what is on the calendar today."""


def moorings(*nights):
    return [[{"berth": "Cork"} | ({"nights": each} if each else {})] for each in nights]


def orders(shop, *lists):
    return [[{"shop": shop, "goods": goods}] for goods in lists]


OFF, ON = {"state": "off"}, {"state": "on"}
LOOKALIKES = {
    "another sentence": ("Moor at Cork. We sailed for 3 nights.", moor, moorings(None, 3)),
    "another noun": ("Moor at Cork, it has 4 star nights.", moor, moorings(None, 4)),
    "a year": ("Moor at Cork as on those 2024 nights.", moor, moorings(None, 2024)),
    "another unit": ("Moor at Cork for 2 weeks.", moor, moorings(14, 2)),
    "two units": ("Moor at Cork for 1 week and 3 nights.", moor, moorings(10, 3)),
    "a member that is not listed": ("The lamp is on and I want it off.", lamp, [[OFF], [OFF, ON]]),
    "a range": (
        "Roster Monday to Wednesday.",
        roster,
        [[{"days": ["monday", "tuesday", "wednesday"]}], [{"days": ["monday", "wednesday"]}]],
    ),
    "an exception": (
        "Roster every day but Monday.",
        roster,
        [[{"days": ["tuesday", "wednesday"]}], [{"days": ["monday"]}]],
    ),
    "a member's word": (
        "Stock olives at Cork, extra quickly.",
        stock,
        orders("Cork", ["olives"], ["olives", "extra rope"]),
    ),
    "a member in a name": (
        "Stock olives and onions at Olive Quay.",
        stock,
        orders("Olive Quay", ["olives", "onions"], ["onions"]),
    ),
}


class Firm(Ranker):
    """Prefers each reply to the next by five logits."""

    def score(self, tokens):
        return [5 * logit for logit in super().score(tokens)]


@pytest.mark.parametrize(("question", "tool", "replies"), LOOKALIKES.values(), ids=LOOKALIKES)
async def test_a_firm_model_keeps_its_call(question, tool, replies):
    calls = [[(tool.__name__, arguments) for arguments in reply] for reply in replies]
    assert (await write(coached(Firm(*calls)), question, [tool])).calls == calls[0]


async def test_a_question_in_the_words_of_a_description_keeps_its_call():
    stepper = Ranker([("agenda", {})], "Nothing.")
    assert (await write(coached(stepper), "What's on my calendar today?", [agenda])).calls == [("agenda", {})]
