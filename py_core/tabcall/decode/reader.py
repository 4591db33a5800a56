"""From a reply's bytes to its events, up to a stop text."""

from codecs import getincrementaldecoder
from collections.abc import Iterable, Sequence
from dataclasses import replace

from tabcall.events import Malformed, ParserEvent, Reply, TextDelta, ToolCall
from tabcall.formats import Parser


class Reader:
    """Stop texts apply to the answer alone: one that is part of a call's JSON must not cut the call."""

    def __init__(self, parser: Parser, stops: Sequence[str]) -> None:
        self.stopped = False
        self._parser, self._stops = parser, stops
        self._decode = getincrementaldecoder("utf-8")("replace").decode
        self._held = ""
        self._sent: list[ParserEvent] = []

    def feed(self, data: bytes) -> list[ParserEvent]:
        return self._pass(self._parser.feed(self._decode(data)))

    def close(self) -> list[ParserEvent]:
        """The last events. Half a character, where the reply was cut short, is dropped."""
        events = self._pass(self._parser.close())
        if self._held:
            events.append(TextDelta(self._held))
            self._sent.append(events[-1])
        return events

    @property
    def reply(self) -> Reply:
        return replace(
            self._parser.reply,
            content="".join(event.text for event in self._sent if isinstance(event, TextDelta)),
            tool_calls=[event for event in self._sent if isinstance(event, ToolCall)],
            malformed=[event for event in self._sent if isinstance(event, Malformed)],
        )

    def _pass(self, events: Iterable[ParserEvent]) -> list[ParserEvent]:
        passed: list[ParserEvent] = []
        for event in events:
            if self.stopped:
                break
            if not isinstance(event, TextDelta):
                passed.append(event)
            elif text := self._release(event.text):
                passed.append(TextDelta(text))
        self._sent += passed
        return passed

    def _release(self, more: str) -> str:
        """The text that is now known to come before any stop text."""
        text = self._held + more
        if found := [at for stop in self._stops if (at := text.find(stop)) >= 0]:
            self.stopped, self._held = True, ""
            return text[: min(found)]
        starts = (stop[:n] for stop in self._stops for n in range(1, min(len(stop), len(text) + 1)))
        doubtful = (len(start) for start in starts if text.endswith(start))
        cut = len(text) - max(doubtful, default=0)
        self._held = text[cut:]
        return text[:cut]
