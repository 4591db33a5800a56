import random
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Literal

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field, ValidationError

from tabcall.errors import InvalidArguments
from tabcall.tools import Tool


def written(schema):
    return Tool({"name": "f", "parameters": {"properties": {"x": schema}}}, run=lambda x: x)


def typed(annotation):
    def f(x: annotation):
        return x

    return Tool(f)


def complaint(tool, value):
    with pytest.raises(InvalidArguments) as refusal:
        tool.validate({"x": value})
    return str(refusal.value)


@pytest.mark.parametrize(
    ("annotation", "value", "message"),
    [
        (Annotated[int, Field(le=120)], 150, "x is 150, but must be at most 120."),
        (Annotated[int, Field(le=120)] | None, 150, "x is 150, but must be at most 120."),
        (Literal["S", "M", "L"], "XL", 'x is "XL", but must be one of "S", "M", "L".'),
        (Literal["S", "M"] | None, "XL", 'x is "XL", but must be one of "S", "M".'),
        (Literal[1, 2], True, "x is true, but must be one of 1, 2."),
        (int, 2.5, "x is 2.5, but must be an integer."),
        (int, True, "x is true, but must be an integer."),
        (int, "2", 'x is "2", but must be an integer.'),
        (int, 1e30, "x is 1e+30, but must be an integer."),
        (float, True, "x is true, but must be a number."),
        (float, float("inf"), "Infinity is not a usable number. Give a finite one."),
        (bool, 1, "x is 1, but must be true or false."),
        (str, None, "x is null, but must be a string."),
        (date, "tomorrow", 'x is "tomorrow", but must be a real date written as YYYY-MM-DD.'),
        (date, "1704067200", 'x is "1704067200", but must be a real date written as YYYY-MM-DD.'),
        (list[int], [1, "b"], 'x[1] is "b", but must be an integer.'),
        (list[int] | str, 5, "x is 5, but must be an array or be a string."),
        (dict[Literal["a"], int], {"c": 1}, 'x has the key "c", but a key must be "a".'),
        (set[int], [1, 1], "x is [1, 1], but must not repeat an item."),
    ],
)
def test_a_refusal_names_the_argument_the_value_and_the_constraint(annotation, value, message):
    tool = typed(annotation)
    assert complaint(tool, value) == message
    assert complaint(Tool(tool.definition), value) == message


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"format": "date"}, ["2028-02-29"], ["2027-02-29", "20270101", "2027-W01-1", "2027-01-01\n"]),
        ({"format": "time"}, ["09:30:00Z", "09:30:00.5+02:00"], ["24:00:00Z", "09:30:00", "noon"]),
        ({"format": "date-time"}, ["2027-01-01T09:30:00Z"], ["2027-01-01", "2027-13-01T09:30:00Z"]),
        ({"format": "uuid"}, ["123E4567-e89b-12d3-a456-426614174000"], ["123e4567e89b12d3a456426614174000"]),
        ({"format": "colour"}, ["anything"], []),
        ({"multipleOf": 0.01}, [0.07, 19.99, 10**30], [0.071]),
        ({"pattern": r"^\p{Lu}+$"}, ["ÉA"], ["éa", "A\n"]),
        ({"pattern": "^(?!x)[a-z]+$"}, ["ab"], ["xa", "ab\n"]),
        ({"pattern": "^(a+)+$"}, ["aaa"], ["a" * 100 + "!"]),
        ({"uniqueItems": True}, [[1, True], [{"a": 1}, {"a": 2}]], [[1, 1.0], [{"a": [1]}, {"a": [1]}]]),
        ({"oneOf": [{"minimum": 0}, {"maximum": 9}]}, [-1, 10], [5]),
        (
            {"patternProperties": {"^n": {"type": "null"}}, "additionalProperties": False},
            [{"n": None}],
            [{"n": 1}, {"a": None}],
        ),
        ({"properties": {"a": False}, "not": {"const": 3}}, [{}], [{"a": 1}, 3]),
    ],
)
def test_keywords(schema, good, bad):
    tool = written(schema)
    for value in good:
        tool.validate({"x": value})
    for value in bad:
        assert complaint(tool, value).startswith("x")


async def test_python_times_need_no_offset():
    assert await typed(time).call({"x": "09:30"}) == time(9, 30)
    assert await typed(datetime).call({"x": "2030-01-02T09:30:00"}) == datetime(2030, 1, 2, 9, 30)


def test_missing_and_unknown_arguments_are_reported_together():
    def move(source: str, target: str):
        pass

    with pytest.raises(InvalidArguments) as refusal:
        Tool(move).validate({"path": "a"})
    assert str(refusal.value) == "source, target are missing. path does not exist. Use only: source, target."


@dataclass(frozen=True, slots=True)
class Point:
    size: float


class Shape(BaseModel, frozen=True):
    points: list[Point]
    area: float = Field(0, alias="Area")


def test_an_unknown_key_is_not_dropped_at_any_depth():
    assert complaint(typed(Shape), {"points": [{"size": 1, "sise": 2}]}).startswith(
        "x.points[0].sise does not"
    )


def test_a_refusal_is_short_however_much_is_wrong():
    assert len(complaint(typed(list[int]), ["a" * 10_000] * 1000)) < 400
    assert complaint(written({"enum": list(range(1000))}), -1).endswith("18, 19 and 980 more.")


async def test_integers_stay_exact_where_a_float_is_declared():
    big = 7203948576102938471
    assert await typed(float).call({"x": big}) == big
    assert await typed(set[float]).call({"x": [big, big + 1]}) == {big, big + 1}
    assert await typed(dict[int, tuple[float, ...]]).call({"x": {"1": [big, 0.5]}}) == {1: (big, 0.5)}
    shape = await typed(Shape).call({"x": {"points": [{"size": big}], "Area": big}})
    assert (shape.points[0].size, shape.area) == (big, big)


async def test_a_whole_float_becomes_an_int_only_where_an_integer_is_asked_for():
    tools = written({"type": "integer"}), typed(int), written({"type": "number"}), typed(float), written({})
    assert [type(await tool.call({"x": 2.0})) for tool in tools] == [int, int, float, float, float]


async def test_a_validation_error_inside_the_tool_is_the_tools_own():
    def load():
        return Shape(points="none")

    with pytest.raises(ValidationError):
        await Tool(load).call({})


async def test_a_tool_cannot_change_the_callers_arguments():
    def spoil(x):
        x["items"].append(2)

    arguments = {"x": {"items": [1]}}
    await Tool(spoil).call(arguments)
    await Tool(written({}), run=spoil).call(arguments)
    assert arguments == {"x": {"items": [1]}}


def test_arguments_nested_past_the_limit_are_refused():
    value = []
    for _ in range(200):
        value = [value]
    assert "nested too deeply" in complaint(written({}), value)


def random_value(rng, depth=2):
    match rng.randrange(4 if depth else 2):
        case 2:
            return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
        case 3:
            return {key: random_value(rng, depth - 1) for key in rng.sample("abc", rng.randrange(3))}
    return rng.choice([None, True, 0, 1, 1.0, 2.5, 6, "", "ab", "ba"])


def random_schema(rng, depth=2):
    leaves = [{"type": name} for name in ("integer", "number", "string", "array", "object")]
    leaves += [
        {"multipleOf": 2},
        {"pattern": "^a"},
        {"uniqueItems": True},
        {"enum": [1, "ab"]},
        {"required": ["a"]},
    ]
    if not depth:
        return rng.choice(leaves)
    a, b = random_schema(rng, depth - 1), random_schema(rng, depth - 1)
    return rng.choice(
        [
            {rng.choice(["anyOf", "oneOf"]): [a, b]},
            {"prefixItems": [a], "items": rng.choice([b, False])},
            {"properties": {"a": a}, "additionalProperties": rng.choice([b, False])},
            {"patternProperties": {"[bc]": a}, "additionalProperties": b},
        ]
    )


def test_verdicts_agree_with_jsonschema_on_random_schemas():
    rng = random.Random(0)
    verdicts = set()
    for _ in range(100):
        schema = random_schema(rng)
        tool, reference = written(schema), Draft202012Validator(schema)
        for value in (random_value(rng) for _ in range(20)):
            verdicts.add(valid := reference.is_valid(value))
            if valid:
                tool.validate({"x": value})
            else:
                assert complaint(tool, value).startswith("x")
    assert verdicts == {True, False}
