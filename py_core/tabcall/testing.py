"""Test tools and agents without weights."""

from collections.abc import AsyncGenerator, Iterable

from tabcall.decode.reader import Reader
from tabcall.errors import TabcallError
from tabcall.events import ModelEvent, Replied, Usage
from tabcall.formats import Parser
from tabcall.model import Model, Request


class ScriptedModel(Model):
    """Gives each of `replies` in turn, as raw text for the real parser. `requests` holds what it was sent."""

    def __init__(self, replies: Iterable[str], *, format: str = "hermes") -> None:
        self.requests: list[Request] = []
        self._replies, self._format = list(replies), format

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        if len(self.requests) == len(self._replies):
            raise TabcallError(
                f"The run wants reply {len(self._replies) + 1}, but the script has {len(self._replies)}. "
                "Add the model's next reply to ScriptedModel."
            )
        text = self._replies[len(self.requests)]
        self.requests.append(request)
        reader = Reader(Parser(self._format, request.tools), request.settings.stop)
        for event in reader.feed(text.encode()) + reader.close():
            yield event
        yield Replied(reader.reply, "tool_calls" if reader.reply.tool_calls else "stop", Usage())
