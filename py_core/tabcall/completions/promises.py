"""The schemas that a client need not check for itself: a strict tool's, and `response_format`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tabcall.errors import InvalidArguments, ModelError
from tabcall.events import Reply
from tabcall.formats.values import Unreadable, decode
from tabcall.tools import Tool


class BrokenPromise(ModelError):
    """A finished reply does not fit its schema, and asking the same again would not help."""


@dataclass(frozen=True, slots=True)
class Promises:
    """The grammar lets a model insist on 150 under `maximum: 120`, rather than pass it off as 15."""

    strict_tools: Mapping[str, Tool]
    answer: Tool | None

    def check(self, reply: Reply) -> None:
        """Raises `BrokenPromise`."""
        for call in reply.tool_calls:
            if tool := self.strict_tools.get(call.name):
                _check(tool, call.arguments, f"call to the strict tool {call.name}")
        if self.answer and not reply.tool_calls:
            try:
                _check(self.answer, decode(reply.content), "answer")
            except Unreadable:
                raise BrokenPromise(
                    "The model's answer is not JSON. Reword the request, and leave out any `stop` text."
                ) from None


def _check(tool: Tool, value: Any, what: str) -> None:
    try:
        tool.validate(value)
    except InvalidArguments as error:
        raise BrokenPromise(
            f"The model's {what} does not fit its schema: {error} Reword the request, or loosen the schema."
        ) from None
