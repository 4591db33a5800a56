"""Worked examples. They lead every prompt, so they are read once and then cached.

Between them they show a tool that is not the first, numbers and names copied exactly, a call that no shared
word suggests, an argument of several lines, and questions that need no call.
"""

from typing import Any

from tabcall.events import Message, Reply, ToolCall
from tabcall.messages import assistant_message

Example = tuple[list[dict[str, Any]], list[Message]]


def _tool(name: str, description: str, **types: str) -> dict[str, Any]:
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties, "required": list(types)}
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def _talk(question: str, answer: str) -> list[Message]:
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]


def _work(question: str, call: ToolCall, result: str, answer: str) -> list[Message]:
    asked, answered = _talk(question, answer)
    return [asked, assistant_message(Reply(tool_calls=[call])), {"role": "tool", "content": result}, answered]


_DESK = [
    _tool("find_book", "Look up a book.", title="string"),
    _tool("count_words", "Count the words in a text.", text="string"),
    _tool("subtract", "Subtract two integers.", x="integer", y="integer"),
]
_TRIPS = [
    _tool("cancel_trip", "Cancel a trip.", code="string"),
    _tool("list_trips", "List the booked trips."),
    _tool("book_train", "Book train seats.", city="string", seats="integer"),
]
_DIVIDE = [_tool("divide", "Divide two numbers.", x="number", y="number")]
_STORE = [
    _tool("get_price", "Get the price of an item.", item="string"),
    _tool("get_stock", "Get how many of an item are in stock.", item="string"),
]
_SCRIPT = "import random\nnames = ['Cy', 'Al', 'Bo']\nrandom.shuffle(names)\nprint(sorted(names))"

EXAMPLES: list[Example] = [
    (
        _DESK,
        _work(
            "What's 90412 minus 377?",
            ToolCall("subtract", {"x": 90412, "y": 377}),
            "90035",
            "90412 minus 377 is 90035.",
        ),
    ),
    (_DIVIDE, _talk("Who painted the Mona Lisa?", "Leonardo da Vinci painted the Mona Lisa.")),
    (
        [_tool("run_script", "Run a Python script.", code="string")],
        _work(
            "Sort some names",
            ToolCall("run_script", {"code": _SCRIPT}),
            "['Al', 'Bo', 'Cy']",
            "Sorted, they are Al, Bo and Cy.",
        ),
    ),
    (
        _TRIPS,
        _work(
            "Book 3 seats to New Haven.",
            ToolCall("book_train", {"city": "New Haven", "seats": 3}),
            "K7",
            "Your 3 seats to New Haven are booked, with code K7.",
        ),
    ),
    (_STORE, _talk("Hi there!", "Hello! How can I help?")),
    (
        _STORE,
        _work("What's the price of tea?", ToolCall("get_price", {"item": "tea"}), "$4", "Tea costs $4."),
    ),
    (
        _DIVIDE,
        _work(
            "How many times does 12 go into 96?",
            ToolCall("divide", {"x": 96, "y": 12}),
            "8",
            "12 goes into 96 8 times.",
        ),
    ),
]
