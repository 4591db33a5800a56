from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import pytest
from pydantic import BaseModel, Field, SecretStr, field_serializer

from tabcall.events import Image
from tabcall.tools import present
from tabcall.tools.results import IMAGE_NOTE

PNG = Image(b"\x89PNG")


class Size(Enum):
    SMALL = "S"


class Receipt(BaseModel):
    day: date
    card: SecretStr
    internal: int = Field(0, exclude=True)
    extra: Any = None

    @field_serializer("day", when_used="json")
    def _year_only(self, day):
        return day.year


@dataclass
class Row:
    size: Size
    picture: Any = None


class Scalar:
    """Like a NumPy integer, which is not an int."""

    def tolist(self):
        return 7


class Series(Scalar):
    def to_dict(self):
        return {"tea": Scalar()}


class Opaque:
    def __str__(self):
        return "an opaque thing"


class Drawing:
    def _repr_png_(self):
        return None

    def _repr_svg_(self):
        return "<svg>é</svg>"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('say "hi"', 'say "hi"'),
        (None, "null"),
        ({"crème": [True, 1.5]}, '{"crème": [true, 1.5]}'),
        (7203948576102938471, "7203948576102938471"),
        ([float("nan"), float("-inf")], '["NaN", "-Infinity"]'),
        ({10, 9, "a"}, '[9, 10, "a"]'),
        ({1: "a", (2, 3): "b", date(2030, 1, 2): "c"}, '{"1": "a", "[2, 3]": "b", "2030-01-02": "c"}'),
        ({"a": 1}.keys(), '["a"]'),
        ([Decimal("0.10"), timedelta(hours=1)], '["0.10", "PT1H"]'),
        ([b"caf\xc3\xa9", b"\xff\xfe"], '["café", "[2 bytes of binary data]"]'),
        (Row(Size.SMALL), '{"size": "S", "picture": null}'),
        (Receipt(day=date(2030, 1, 2), card="4242"), '{"day": 2030, "card": "**********", "extra": null}'),
        (Series(), '{"tea": 7}'),
        ([Scalar(), Opaque()], '[7, "an opaque thing"]'),
        pytest.param("bad \udc80 name", r"bad \udc80 name", id="surrogate"),
        pytest.param({"n": [10**5000]}, '{"n": [1' + "0" * 5000 + "]}", id="huge"),
    ],
)
def test_values_read_as_text_or_json(value, text):
    assert present(value) == (text, ())


def test_a_cycle_is_cut_but_a_repeat_is_not():
    row = [1]
    table = [row, row]
    table.append(table)
    assert present(table)[0] == '[[1], [1], "..."]'


def test_images_are_taken_out_wherever_they_are():
    assert present(PNG) == (IMAGE_NOTE, (PNG,))
    text, images = present({"plots": [Row(Size.SMALL, PNG), Drawing()]})
    assert text == f'{{"plots": [{{"size": "S", "picture": "{IMAGE_NOTE}"}}, "{IMAGE_NOTE}"]}}'
    assert images == (PNG, Image("<svg>é</svg>".encode(), "image/svg+xml"))


def test_a_model_with_images_and_unknown_objects_still_hides_its_secrets():
    text, images = present(Receipt(day=date(2030, 1, 2), card="4242", extra=[PNG, Opaque()]))
    assert images == (PNG,)
    assert (
        text == f'{{"day": "2030-01-02", "card": "**********", "extra": ["{IMAGE_NOTE}", "an opaque thing"]}}'
    )
