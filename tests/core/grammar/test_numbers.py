import operator
import random
import re
from itertools import product

import pytest

from tabcall.grammar import accepts, json_value, start

COMPARISONS = {
    "minimum": operator.ge,
    "exclusiveMinimum": operator.gt,
    "maximum": operator.le,
    "exclusiveMaximum": operator.lt,
}


@pytest.mark.parametrize(
    ("kind", "syntax"),
    [("integer", r"-?(0|[1-9]\d*)"), ("number", r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?")],
)
def test_numbers_follow_json_syntax(kind, syntax):
    state = start(json_value({"type": kind}))
    for text in ("".join(text) for length in range(6) for text in product("07-+.e", repeat=length)):
        after = state.advance(text.encode())
        assert bool(after and after.complete) == bool(re.fullmatch(syntax, text)), text


def test_bounds_accept_exactly_the_numbers_between_them():
    rng = random.Random(0)
    values = [0, 1, 9, 10, 15, 99, 100, 120, 121, 1000, 0.05, 0.1, 0.3, 1.5, 9.99, 119.5]
    values += [-value for value in values]
    for _ in range(150):
        bounds = {name: rng.choice(values) for name in rng.sample(list(COMPARISONS), rng.randint(1, 2))}
        kind = rng.choice(["integer", "number"])
        state = start(json_value({"type": kind, **bounds}))
        for value in values:
            valid = all(COMPARISONS[name](value, limit) for name, limit in bounds.items())
            after = state.advance(str(value).encode())
            expected = valid and (kind == "number" or isinstance(value, int))
            assert bool(after and after.complete) == expected, (kind, bounds, value)


def test_floats_of_any_size_are_taken_as_python_prints_them_and_no_start_is_a_dead_end():
    rng = random.Random(0)

    def number():
        return float(f"{rng.uniform(-10, 10):.{rng.choice([0, 1, 16])}f}e{rng.randint(-30, 30)}")

    for _ in range(40):
        low, high = sorted([number(), number()])
        bounds = {"type": "number", "minimum": low, "maximum": high}
        for value in low, high, number(), number():
            assert accepts(bounds, repr(value)) == (low <= value <= high), (bounds, value)
        state, text = start(json_value(bounds)), ""
        while not state.complete:
            text += (character := rng.choice([c for c in "0123456789-+.e" if state.step(ord(c))]))
            state = state.step(ord(character))
        assert low <= float(text) <= high, (bounds, text)


@pytest.mark.parametrize(
    ("bounds", "good", "bad"),
    [
        ({"maximum": 2**63 - 1}, "9223372036854775807", "9223372036854775808"),
        ({"maximum": 2**63 - 1}, "1.5", "9223372036854775807.0"),
        ({"exclusiveMaximum": 1}, "0.9999999999999999", "0.99999999999999999"),
        ({"exclusiveMinimum": 0}, "1e-07", "1e-400"),
        ({"exclusiveMinimum": 0, "exclusiveMaximum": 1}, "2.5e-05", "2.5"),
        ({"minimum": 1000}, "1.5e+20", "1.5e+2"),
        ({"minimum": 0}, "1e+22", "1e+400"),
        ({"maximum": 120}, "1.2e2", "1.3e2"),
        ({"minimum": 0, "exclusiveMinimum": True}, "1", "0"),
        ({"minimum": -float("inf"), "maximum": 10**400}, "-5.5", "2" + "0" * 400),
    ],
)
def test_bounds_hold_for_the_value_that_a_text_is_read_as(bounds, good, bad):
    assert accepts(bounds, good)
    assert not accepts(bounds, bad)


@pytest.mark.parametrize(
    ("bounds", "text"),
    [
        ({"maximum": 120}, b"150"),
        ({"minimum": 16}, b"15."),
        ({"minimum": 0}, b"-"),
        ({"minimum": 20, "maximum": 29}, b"3"),
        ({"exclusiveMaximum": 0}, b"0"),
    ],
)
def test_a_number_is_refused_at_the_byte_that_rules_it_out(bounds, text):
    assert start(json_value(bounds)).advance(text[:-1]).advance(text[-1:]) is None
