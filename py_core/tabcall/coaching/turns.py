"""A conversation with tools, rewritten as plain turns."""

import json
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
_BRIEF = (
    "You are a helpful AI assistant. You have these tools:\n<tools>{tools}</tools>\n\n"
    "When a tool does exactly what the user asks, make every call that is needed, as one list with no other "
    'text:\n<tool_call>[{{"name": "function", "arguments": {{"key": "value"}}}}, ...]</tool_call>\n\n'
    "For greetings, general knowledge and anything else, chat normally and give your own answer."
)
_AFTER_RESULTS = (
    "\n\nThat call is done. Unless my request takes a different call, answer it in a sentence. "
    "Write 12345 as 12345, not as 12,345."
)
"""Without this, a briefed model repeats its call, or gains a digit as it groups a long number."""


def coach(
    messages: list[Message], tools: list[dict[str, Any]], syntax: Syntax
) -> tuple[list[Message], list[dict[str, Any]]]:
    """The messages for a template that knows only system, user and assistant text, and no tools for it."""
    if not tools:
        return list(_plain_turns(messages, [], syntax)), []
    instructions = [message["content"] for message in messages[:1] if message["role"] == "system"]
    system = {"role": "system", "content": " ".join([_TASK, *instructions])}
    return [system, *_examples(syntax), *_plain_turns(messages[len(instructions) :], tools, syntax)], []


def brief(
    messages: list[Message], tools: list[dict[str, Any]], syntax: Syntax
) -> tuple[list[Message], list[dict[str, Any]]]:
    """As `coach`, for a model that has learnt to read JSON schemas in its system message."""
    if not tools:
        return list(_plain_turns(messages, [], syntax)), []
    instructions = [message["content"] for message in messages[:1] if message["role"] == "system"]
    task = _BRIEF.format(tools=json.dumps(tools, ensure_ascii=False))
    system = {"role": "system", "content": "\n\n".join([*instructions, task])}
    return [system, *_plain_turns(messages[len(instructions) :], [], syntax, _AFTER_RESULTS)], []


@cache
def _examples(syntax: Syntax) -> list[Message]:
    return [turn for tools, messages in EXAMPLES for turn in _plain_turns(messages, tools, syntax)]


def _plain_turns(
    messages: list[Message], tools: list[dict[str, Any]], syntax: Syntax, after_results: str = ""
) -> Iterator[Message]:
    listing = "\n".join(["Functions:", *map(describe, tools), "\n"]) if tools else ""
    for role, group in groupby(template_messages(messages), itemgetter("role")):
        if role == "tool":
            results = "\n".join(f"Result: {result['content']}" for result in group)
            yield {"role": "user", "content": results + after_results}
            continue
        for message in group:
            text = message["content"]
            if role == "user":
                text, listing = listing + text, ""
            elif functions := [call["function"] for call in message.get("tool_calls", ())]:
                text += write_calls(syntax, [ToolCall(f["name"], f["arguments"]) for f in functions])
            yield {"role": role, "content": text}
