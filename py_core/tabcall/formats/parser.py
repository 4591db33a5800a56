"""Turns a model's text into a reply, as it streams."""

from collections.abc import Iterable
from typing import Any

from tabcall.errors import RequestError
from tabcall.events import ParserEvent, Reply
from tabcall.formats.output import Output
from tabcall.formats.reader import Reader, Reading
from tabcall.formats.registry import Format, format_named
from tabcall.tools import Tool


class Parser:
    """Reads one reply. However the text is cut into chunks, the reply is the same.

    `tools` tell bare JSON from a call and give XML values their types; calls are not validated here.
    `thinking` says that the prompt has already opened `<think>`.
    """

    def __init__(
        self, format: str = "hermes", tools: Iterable[Any] | None = (), *, thinking: bool = False
    ) -> None:
        definitions = map(_definition, tools or ())
        self._reader = Reader()
        self._output = Output({definition["function"]["name"]: definition for definition in definitions})
        self._reading = self._read(format_named(format), thinking)

    @property
    def reply(self) -> Reply:
        """What the events so far add up to. It is final after `close`."""
        return self._output.reply()

    def feed(self, chunk: str) -> list[ParserEvent]:
        """Read more of the reply, and return the events that it settles."""
        if self._reader.ended:
            raise RequestError("This parser is closed. Make a new Parser for each reply.")
        self._reader.add(chunk)
        return self._advance()

    def close(self) -> list[ParserEvent]:
        """End the reply, and return the last events. A call that is still open is `Malformed`."""
        self._reader.ended = True
        return self._advance()

    def _advance(self) -> list[ParserEvent]:
        next(self._reading, None)
        events, self._output.events = self._output.events, []
        return events

    def _read(self, format: Format, thinking: bool) -> Reading[None]:
        yield from self._output.read_reasoning(self._reader, opened=thinking)
        yield from format.read_answer(self._reader, self._output)


def parse(
    text: str, format: str = "hermes", tools: Iterable[Any] | None = (), *, thinking: bool = False
) -> Reply:
    """The reply that a model's whole `text` holds."""
    parser = Parser(format, tools, thinking=thinking)
    parser.feed(text)
    parser.close()
    return parser.reply


def _definition(source: Any) -> dict[str, Any]:
    """A parser is made for every reply, so a finished definition is not checked all over again."""
    if isinstance(source, dict) and isinstance(source.get("function"), dict) and "name" in source["function"]:
        return source
    return (source if isinstance(source, Tool) else Tool(source)).definition
