from dataclasses import dataclass, field
from datetime import date
from typing import Generic, Literal, TypedDict, TypeVar

import pytest
from pydantic import BaseModel, ConfigDict, Field, RootModel, model_validator

from tabcall.errors import InvalidArguments, ToolDefinitionError
from tabcall.tools import Tool


class Model(BaseModel):
    """Multiply."""

    a: int
    b: int


@dataclass
class Data:
    """Multiply."""

    a: int
    b: int


class Typed(TypedDict):
    """Multiply."""

    a: int
    b: int


KINDS = pytest.mark.parametrize("kind", [Model, Data, Typed])


@KINDS
async def test_a_class_alone_gives_its_instance(kind):
    tool = Tool(kind)
    assert tool.definition["function"] == {
        "name": kind.__name__,
        "description": "Multiply.",
        "parameters": {
            "type": "object",
            "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}},
            "required": ["a", "b"],
        },
    }
    assert not tool.runnable
    assert await tool.call({"a": 6, "b": 7}) == kind(a=6, b=7)
    with pytest.raises(InvalidArguments, match="c does not exist"):
        await tool.call({"a": 6, "b": 7, "c": 8})


@KINDS
async def test_run_gets_the_fields_or_the_instance(kind):
    def whole(a: kind):
        return a

    arguments = {"a": 6, "b": 7}
    assert Tool(kind, run=whole).runnable
    assert await Tool(kind, run=lambda b, a: a - b).call(arguments) == -1
    assert await Tool(kind, run=lambda **fields: fields).call(arguments) == arguments
    assert await Tool(kind, run=whole).call(arguments) == kind(a=6, b=7)
    assert await Tool(kind, run=lambda numbers: numbers).call(arguments) == kind(a=6, b=7)


def test_a_run_that_does_not_fit_is_refused():
    with pytest.raises(ToolDefinitionError, match=r"has 'b', but <lambda>\(\) has no such parameter"):
        Tool(Model, run=lambda a: a)
    with pytest.raises(ToolDefinitionError, match="needs 'c'"):
        Tool(Model, run=lambda a, b, c: a)


async def test_aliases_strict_models_and_validators():
    class Trip(BaseModel):
        model_config = ConfigDict(strict=True)
        start: date = Field(alias="from")
        end: date

        @model_validator(mode="after")
        def in_order(self):
            if self.end < self.start:
                raise ValueError("A trip cannot end before it starts")
            return self

    tool = Tool(Trip, run=lambda start, end: (end - start).days)
    assert await tool.call({"from": "2030-01-01", "end": "2030-01-04"}) == 3
    with pytest.raises(InvalidArguments, match=r"^A trip cannot end before it starts\.$"):
        tool.validate({"from": "2030-01-05", "end": "2030-01-04"})


async def test_a_model_that_allows_extra_keys_gets_them():
    class Loose(BaseModel, extra="allow"):
        a: int

    assert (await Tool(Loose).call({"a": 1, "b": 2})).model_extra == {"b": 2}


def test_a_dataclass_is_described_by_its_own_docstring_only():
    @dataclass
    class Bare:
        tags: list[str] = field(default_factory=list)

    @dataclass
    class Tin:
        """Fill a tin.

        Attributes:
            grams: How much.
        """

        grams: int

    assert Tool(Bare).definition["function"]["description"] == ""
    assert Tool(Tin).definition["function"]["description"] == "Fill a tin."
    assert Tool(Tin).parameters["properties"]["grams"]["description"] == "How much."


class Number(BaseModel):
    op: Literal["number"]
    value: int


class Sum(BaseModel):
    op: Literal["sum"]
    of: "Sum | Negation | Number" = Field(discriminator="op")


class Negation(BaseModel):
    op: Literal["negation"]
    of: "Sum | Negation | Number" = Field(discriminator="op")


async def test_a_recursive_union_has_properties_at_the_top_and_is_checked_at_depth():
    def nested(value):
        expression = {"op": "number", "value": value}
        for _ in range(40):  # Trying both recursive branches in full would take 2**40 steps.
            expression = {"op": "sum", "of": expression}
        return expression

    tool = Tool(Sum)
    assert list(tool.definition["function"]["parameters"]["properties"]) == ["op", "of"]
    assert isinstance(await tool.call(nested(1)), Sum)
    with pytest.raises(InvalidArguments, match=r'of\.value is "one", but must be an integer'):
        tool.validate(nested("one"))


def test_a_field_that_the_constructor_does_not_take_is_not_offered():
    @dataclass
    class Order:
        items: list
        total: int = field(init=False, default=0)

    assert Tool(Order).parameters["properties"] == {"items": {"type": "array"}}


def test_a_class_without_named_fields_is_refused():
    with pytest.raises(ToolDefinitionError, match="no named fields"):
        Tool(RootModel[list[int]])


def test_a_generic_model_has_a_usable_name():
    item = TypeVar("item")

    class Page(BaseModel, Generic[item]):
        first: item

    assert Tool(Page[int]).name == "Page_int"
