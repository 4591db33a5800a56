"""Test tools and agents without weights."""

from collections.abc import AsyncGenerator, Iterable, Sequence
from typing import Any, cast

from tabcall.decode.reader import Reader
from tabcall.errors import RequestError, TabcallError
from tabcall.events import ModelEvent, Replied, ToolCall, Usage
from tabcall.formats import Parser, syntax_of, write_calls
from tabcall.model import Model, Request
from tabcall.wire import jsonable

ScriptedReply = str | ToolCall | Sequence[ToolCall]
"""Raw text, one call, or several calls in one reply."""


def call(name: str, /, **arguments: Any) -> ToolCall:
    """A call for a script. It equals any call with that name and those arguments, whatever its id."""
    return ToolCall(name, jsonable(arguments))


def write_script(replies: Iterable[ScriptedReply], format: str = "hermes") -> list[str]:
    """Each reply as the text that a model would write. Raises `RequestError`."""
    if isinstance(replies, str | ToolCall):
        raise RequestError("A script is a list of replies. Put this one in brackets.")
    return [_write(reply, format) for reply in replies]


def _write(reply: ScriptedReply, format: str) -> str:
    if isinstance(reply, str):
        return reply
    calls: list[ToolCall] = list(reply) if isinstance(reply, list | tuple) else [cast(ToolCall, reply)]
    if not all(isinstance(each, ToolCall) for each in calls):
        raise RequestError(
            f"A script cannot hold {reply!r}. Use text, `call(name, ...)`, or a list of calls."
        )
    return write_calls(syntax_of(format), calls)


class ScriptedModel(Model):
    """Gives each of `replies` in turn, as raw text for the real parser. `requests` holds what it was sent."""

    name = "scripted"

    def __init__(self, replies: Iterable[ScriptedReply], *, format: str = "hermes") -> None:
        self.requests: list[Request] = []
        self._replies, self._format = write_script(replies, format), format

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        if len(self.requests) == len(self._replies):
            raise TabcallError(
                f"The run wants reply {len(self._replies) + 1}, but the script has {len(self._replies)}. "
                "Add the model's next reply to the script."
            )
        text = self._replies[len(self.requests)]
        self.requests.append(request)
        reader = Reader(Parser(self._format, request.tools), request.settings.stop)
        for event in reader.feed(text.encode()) + reader.close():
            yield event
        yield Replied(reader.reply, "tool_calls" if reader.reply.tool_calls else "stop", Usage())
