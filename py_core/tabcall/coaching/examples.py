"""Worked examples. They lead every prompt, so they are read once and then cached.

Between them they show a tool that is not the first, numbers and names copied exactly, a call that no shared
word suggests, an argument of several lines, optional arguments, several calls, and questions that need none.
"""

from typing import Any

from tabcall.events import Message, Reply, ToolCall
from tabcall.messages import assistant_message

Example = tuple[list[dict[str, Any]], list[Message]]


def _tool(name: str, description: str, optional: str = "", **types: str) -> dict[str, Any]:
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": [k for k in types if k != optional]}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def _turn(question: str, answer: str, *work: tuple[ToolCall, str]) -> list[Message]:
    """`work` is each call with its result."""
    calls = [assistant_message(Reply(tool_calls=[call for call, _ in work]))] if work else []
    results = [{"role": "tool", "content": result} for _, result in work]
    return [{"role": "user", "content": question}, *calls, *results, {"role": "assistant", "content": answer}]


_DESK = [
    _tool("find_book", "Look up a book.", title="string"),
    _tool("subtract", "Subtract two integers.", x="integer", y="integer"),
]
_TRIPS = [
    _tool("cancel_trip", "Cancel a trip.", code="string"),
    _tool("book_train", "Book train seats.", optional="day", city="string", seats="integer", day="string"),
]
_DIVIDE = [_tool("divide", "Divide two numbers.", x="number", y="number")]
_STORE = [
    _tool("get_stock", "Get how many of an item are in stock.", item="string"),
    _tool("get_price", "Get the price of an item.", optional="grams", item="string", grams="integer"),
]
_SCRIPT = "import random\nnames = ['Cy', 'Al', 'Bo']\nrandom.shuffle(names)\nprint(sorted(names))"

EXAMPLES: list[Example] = [
    (
        _DESK,
        _turn(
            "What's 90412 minus 377?",
            "90412 minus 377 is 90035.",
            (ToolCall("subtract", {"x": 90412, "y": 377}), "90035"),
        ),
    ),
    (_DIVIDE, _turn("Who painted the Mona Lisa?", "Leonardo da Vinci painted the Mona Lisa.")),
    (
        [_tool("run_script", "Run a Python script.", code="string")],
        _turn(
            "Sort some names",
            "Sorted, they are Al, Bo and Cy.",
            (ToolCall("run_script", {"code": _SCRIPT}), "['Al', 'Bo', 'Cy']"),
        ),
    ),
    (
        _TRIPS,
        _turn(
            "Book 3 seats to New Haven on Friday and 2 to Salem.",
            "Your seats are booked, with code K7 to New Haven and K8 to Salem.",
            (ToolCall("book_train", {"city": "New Haven", "seats": 3, "day": "Friday"}), "K7"),
            (ToolCall("book_train", {"city": "Salem", "seats": 2}), "K8"),
        ),
    ),
    (_TRIPS[1:], _turn("Who invented the train?", "Richard Trevithick built the first steam locomotive.")),
    (
        _STORE,
        _turn(
            "How much is tea? And do you have any rice left?",
            "Tea costs $4, and we have 12 of rice.",
            (ToolCall("get_price", {"item": "tea"}), "$4"),
            (ToolCall("get_stock", {"item": "rice"}), "12"),
        ),
    ),
    (_STORE[:1], _turn("Hi there!", "Hello! How can I help?")),
    (
        _DIVIDE,
        _turn(
            "How many times does 12 go into 96?",
            "12 goes into 96 8 times.",
            (ToolCall("divide", {"x": 96, "y": 12}), "8"),
        ),
    ),
]
