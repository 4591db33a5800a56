"""A conversation with tools, rewritten as plain turns."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from tabcall.coaching.examples import EXAMPLES
from tabcall.coaching.signatures import describe
from tabcall.events import Message, ToolCall
from tabcall.formats import write_calls
from tabcall.formats.syntax import Syntax
from tabcall.prompt.template import template_messages

_TASK = (
    "You are a helpful assistant. When one of the listed functions can do what the user asks, call it. "
    "Otherwise answer in plain words."
)


def coach(
    messages: list[Message], tools: list[dict[str, Any]], syntax: Syntax
) -> tuple[list[Message], list[dict[str, Any]]]:
    """The messages for a template that knows only system, user and assistant text, and no tools for it."""
    if not tools:
        return list(_plain_turns(messages, [], syntax)), []
    instructions = [message["content"] for message in messages[:1] if message["role"] == "system"]
    system = {"role": "system", "content": " ".join([_TASK, *instructions])}
    return [system, *_examples(syntax), *_plain_turns(messages[len(instructions) :], tools, syntax)], []


@cache
def _examples(syntax: Syntax) -> list[Message]:
    return [turn for tools, messages in EXAMPLES for turn in _plain_turns(messages, tools, syntax)]


def _plain_turns(messages: list[Message], tools: list[dict[str, Any]], syntax: Syntax) -> Iterator[Message]:
    listing = "\n".join(["Functions:", *map(describe, tools), "\n"]) if tools else ""
    for role, group in groupby(template_messages(messages), itemgetter("role")):
        if role == "tool":
            yield {"role": "user", "content": "\n".join(f"Result: {result['content']}" for result in group)}
            continue
        for message in group:
            text = message["content"]
            if role == "user":
                text, listing = listing + text, ""
            elif functions := [call["function"] for call in message.get("tool_calls", ())]:
                text += write_calls(syntax, [ToolCall(f["name"], f["arguments"]) for f in functions])
            yield {"role": role, "content": text}
