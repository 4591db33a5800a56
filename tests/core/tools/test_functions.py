import functools
import json
from datetime import date
from enum import Enum, IntEnum
from typing import Annotated, ClassVar, Final, Literal, NotRequired, TypedDict, Unpack

import pytest
from pydantic import BaseModel, Field

from tabcall.errors import InvalidArguments, ToolDefinitionError
from tabcall.tools import State, Tool, as_tools


def multiply(a: int, b: int = 2) -> int:
    """Multiply two integers."""
    return a * b


def properties(source):
    return Tool(source).definition["function"]["parameters"]["properties"]


def test_the_definition_is_compact_and_in_declaration_order():
    assert json.dumps(Tool(multiply).definition) == (
        '{"type": "function", "function": {"name": "multiply", "description": "Multiply two integers.", '
        '"parameters": {"type": "object", "properties": {"a": {"type": "integer"}, '
        '"b": {"type": "integer", "default": 2}}, "required": ["a"]}}}'
    )


async def test_enum_members_arrive_in_literals_and_as_keys():
    size, floor = Enum("Size", {"S": "s", "L": "l"}), IntEnum("Floor", {"FIRST": 1})

    def order(sizes: list[Literal[size.S]], counts: dict[floor, int]):
        return sizes, counts

    assert await Tool(order).call({"sizes": ["s"], "counts": {"1": 2}}) == ([size.S], {floor.FIRST: 2})
    with pytest.raises(InvalidArguments, match=r'sizes\[0\] is "l"'):
        Tool(order).validate({"sizes": ["l"], "counts": {}})
    with pytest.raises(InvalidArguments, match='counts cannot have the key "2"'):
        Tool(order).validate({"sizes": [], "counts": {"2": 2}})


class Paper(Enum):
    A4 = (210, 297)
    DATED = date(2020, 1, 1)


class Margin(tuple, Enum):
    NARROW = (1.0, 2.5)


class Job(BaseModel):
    papers: list[Paper]
    cover: Literal[Paper.A4] | None = None


async def test_members_arrive_whose_values_are_not_json():
    def print_on(paper: Paper, margin: Margin, job: Job):
        return paper, margin, job

    job = {"papers": [[210, 297], "2020-01-01"], "cover": [210, 297]}
    assert await Tool(print_on).call({"paper": [210, 297], "margin": [1, 2.5], "job": job}) == (
        Paper.A4,
        Margin.NARROW,
        Job(papers=[Paper.A4, Paper.DATED], cover=Paper.A4),
    )
    with pytest.raises(InvalidArguments, match=r"papers\[0\]"):
        Tool(Job).validate({"papers": [[297, 210]]})


@pytest.mark.parametrize("annotation", [Final[int], ClassVar[int], Final, (int, str)])
def test_an_annotation_that_is_no_type_is_refused_by_name(annotation):
    def wait(seconds=None):
        return seconds

    wait.__annotations__ = {"seconds": annotation}
    with pytest.raises(ToolDefinitionError, match="The type of 'seconds' is unusable"):
        Tool(wait)


async def test_wrappers_that_take_no_keywords_get_positions():
    @functools.singledispatch
    def double(value: int | str, times: int = 2):
        return " ".join([value] * times)

    double.register(int, lambda number, times: number * times)
    assert [await Tool(double).call({"value": value}) for value in ("no", 4)] == ["no no", 8]
    starred = functools.wraps(multiply)(lambda *arguments: multiply(*arguments))
    assert await Tool(starred).call({"a": 4}) == 8


def test_a_singledispatchmethod_is_refused():
    class Printer:
        @functools.singledispatchmethod
        def show(self, value: int):
            return value

    with pytest.raises(ToolDefinitionError, match="Wrap it in a function"):
        Tool(Printer().show)


async def test_async_functions_and_generators_are_run_to_the_end():
    async def later(n: int):
        return n

    def count(n: int):
        yield from range(n)

    async def count_later(n: int):
        for number in range(n):
            yield number

    assert [await Tool(f).call({"n": 2}) for f in (later, count, count_later)] == [2, [0, 1], [0, 1]]


async def test_what_a_partial_fixes_is_neither_shown_nor_replaceable():
    def search(engine: str, query: str, api_key: str, **options: str):
        """Search."""
        return engine, query, api_key

    tool = Tool(functools.partial(search, "web", api_key="hunter2"))
    assert (tool.name, list(tool.parameters["properties"])) == ("search", ["query"])
    assert "hunter2" not in json.dumps(tool.definition)
    assert await tool.call({"query": "tea", "api_key": "mine"}) == ("web", "tea", "hunter2")


async def test_decorated_functions_and_callable_objects():
    def logged(function):
        @functools.wraps(function)
        def wrapper(**arguments):
            return "logged", function(**arguments)

        return wrapper

    class Doubler:
        def __call__(self, n: int):
            """Double it."""
            return 2 * n

    assert await Tool(logged(multiply)).call({"a": 4}) == ("logged", 8)
    assert await Tool(functools.cache(multiply)).call({"a": 4}) == 8
    assert await Tool(Doubler()).call({"n": 4}) == 8
    assert Tool(Doubler()).definition["function"]["description"] == "Double it."


async def test_every_kind_of_parameter():
    def mixed(a: int, b: int = 2, /, c: int = 3, *rest: int, d: int = 4, **more: str):
        return a, b, c, rest, d, more

    tool = Tool(mixed)
    assert await tool.call({"a": 1}) == (1, 2, 3, (), 4, {})
    assert await tool.call({"a": 1, "rest": [7, 8], "d": 0, "x": "y"}) == (1, 2, 3, (7, 8), 0, {"x": "y"})
    with pytest.raises(InvalidArguments, match="x is 5, but must be a string"):
        await tool.call({"a": 1, "x": 5})


class Options(TypedDict):
    size: int
    colour: NotRequired[str]


async def test_unpacked_keywords_are_parameters():
    def order(**options: Unpack[Options]):
        return options

    assert properties(order) == {"size": {"type": "integer"}, "colour": {"type": "string"}}
    assert Tool(order).parameters["required"] == ["size"]
    assert await Tool(order).call({"size": 3}) == {"size": 3}


async def test_postponed_annotations_see_local_types_and_ignore_the_return_type():
    class Size(Enum):
        SMALL = "S"

    def order(size: "Size", days: "list[date]") -> "OnlyForTypeCheckers":  # noqa: F821
        return size, days

    assert await Tool(order).call({"size": "S", "days": ["2030-01-02"]}) == (Size.SMALL, [date(2030, 1, 2)])


def test_annotated_gives_descriptions_and_bounds():
    def water(plant: Annotated[str, "Which one"], ml: Annotated[int, Field(le=9, description="Dose")] = None):  # noqa: RUF013
        pass

    assert properties(water) == {
        "plant": {"type": "string", "description": "Which one"},
        "ml": {
            "anyOf": [{"type": "integer", "maximum": 9}, {"type": "null"}],
            "default": None,
            "description": "Dose",
        },
    }


async def test_an_untyped_function_goes_by_its_docstring_and_defaults():
    def order(name, quantity, note, tags=None, gift=False):
        """Order a shirt.

        Args:
            name (str): Its name.
            quantity (int): How many.
            tags (list of str, optional): Labels.
        """
        return name, quantity, note, tags, gift

    types = {name: schema.get("type") for name, schema in properties(order).items()}
    assert types == {
        "name": "string",
        "quantity": "integer",
        "note": None,
        "tags": ["array", "null"],
        "gift": "boolean",
    }
    assert await Tool(order).call({"name": "a", "quantity": 2, "note": [1]}) == ("a", 2, [1], None, False)
    with pytest.raises(InvalidArguments, match='quantity is "two"'):
        await Tool(order).call({"name": "a", "quantity": "two", "note": ""})


async def test_defaults_are_the_functions_own():
    missing = object()

    def remember(item: str, seen: list[str] = [], marker=missing, fresh: list = Field(default_factory=list)):  # noqa: B006, B008
        seen.append(item)
        fresh.append(item)
        return list(seen), marker is missing, fresh

    tool = Tool(remember)
    await tool.call({"item": "a"})
    assert await tool.call({"item": "b"}) == (["a", "b"], True, ["b"])
    assert tool.parameters["properties"]["seen"]["default"] == []


async def test_state_is_the_callers_own_dict_and_in_no_schema():
    def add(state: State, item: str):
        state.setdefault("cart", []).append(item)

    written = {"name": "add", "parameters": {"properties": {"item": {"type": "string"}}}}
    for tool in Tool(add), Tool(written, run=add):
        state = {}
        await tool.call({"item": "tea"}, state=state)
        await tool.call({"item": "unseen"})
        assert state == {"cart": ["tea"]}
        assert "state" not in json.dumps(tool.definition)
        with pytest.raises(InvalidArguments, match="state does not exist"):
            await tool.call({"item": "tea", "state": {}}, state=state)


async def test_a_copy_keeps_what_is_not_overridden():
    original = Tool(multiply, requires_approval=True, final=True)
    copy = Tool(original, name="math.times-2", description="Times.", final=False, run=lambda a, b: a + b)
    assert (copy.name, copy.requires_approval, copy.final) == ("math.times-2", True, False)
    assert (await original.call({"a": 5}), await copy.call({"a": 5})) == (10, 7)
    assert original.definition == Tool(multiply).definition


def unknown_type(when: "Moment"):  # noqa: F821
    pass


def opaque_type(kind: Literal["a"], out: range):
    pass


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: Tool(lambda x: x), "no name.*name="),
        (lambda: Tool(multiply, name="two words"), "letters, digits"),
        (lambda: Tool(multiply, run=8), "without calling it"),
        (lambda: Tool(8), "8 cannot be a tool"),
        (lambda: Tool(object), "cannot be a tool"),
        (lambda: Tool(unknown_type), "'unknown_type'.*'when'.*'Moment' is not defined"),
        (lambda: Tool(opaque_type), "'opaque_type'.*'out'.*writes JSON"),
        (lambda: as_tools([multiply, Tool(multiply)]), "'multiply' belongs to 2 tools"),
        (lambda: as_tools([multiply] * 1001), "1,001 tools"),
        (lambda: as_tools(multiply), r"tools=\[\.\.\.\]"),
        (lambda: as_tools({"name": "one"}), r"tools=\[\.\.\.\]"),
    ],
)
def test_mistakes_are_refused_when_the_tool_is_defined(define, message):
    with pytest.raises(ToolDefinitionError, match=message):
        define()
