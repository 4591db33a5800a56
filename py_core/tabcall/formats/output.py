"""What a format has read so far, kept both as events and as a reply."""

from collections.abc import Callable, Mapping
from typing import Any

from tabcall.events import (
    ArgumentsDelta,
    CallStarted,
    Malformed,
    ParserEvent,
    ReasoningDelta,
    Reply,
    TextDelta,
    ToolCall,
    new_call_id,
)
from tabcall.formats.reader import Reader, Reading
from tabcall.formats.values import Unreadable, decode
from tabcall.tools import parameters_of

_THINK, _END_THINK = "<think>", "</think>"
_ENDS_OF_TURN = ("<|im_end|>", "<|endoftext|>", "<|eom_id|>", "<|eot_id|>", "<|end_of_text|>")


class Prose:
    """Text without the whitespace at its edges, which is held back until more text shows it to be inside."""

    def __init__(self, emit: Callable[[str], None]) -> None:
        self._emit = emit
        self._sent: list[str] = []
        self._held: list[str] = []
        self.mid_line = False

    def __bool__(self) -> bool:
        return bool(self._sent)

    def __str__(self) -> str:
        return "".join(self._sent)

    def read(self, reader: Reader, *markers: str, trailing: tuple[str, ...] = ()) -> Reading[str]:
        """Read up to one of `markers`, and return it unread; "" at the end.

        End-of-turn markers, and those in `trailing`, are text only if more text follows them.
        """
        trailing += _ENDS_OF_TURN
        while (marker := (yield from reader.until(markers + trailing, self.write))) in trailing:
            reader.skip(marker)
            self._held.append(marker)
        return marker

    def write(self, text: str) -> None:
        if not self._sent and not self._held:
            text = text.lstrip()
        body = text.rstrip()
        if body:
            self._sent.append("".join(self._held) + body)
            self._held.clear()
            self._emit(self._sent[-1])
        if edge := text[len(body) :]:
            self._held.append(edge)
        self.mid_line = "\n" not in edge and (self.mid_line or bool(body))


class Output:
    def __init__(self, definitions: Mapping[str, dict[str, Any]]) -> None:
        self.definitions = definitions
        self.events: list[ParserEvent] = []
        self.content = Prose(lambda text: self.events.append(TextDelta(text)))
        self.reasoning = Prose(lambda text: self.events.append(ReasoningDelta(text)))
        self.tool_calls: list[ToolCall] = []
        self.malformed: list[Malformed] = []
        self.calls_started = 0

    def read_reasoning(self, reader: Reader, opened: bool = False) -> Reading[None]:
        """Read the `<think>` blocks that come next. Once the answer has text, such a tag is text too."""
        while not self.content:
            yield from reader.space()
            if not ((yield from reader.take(_THINK)) or opened):
                return
            opened = False
            reader.skip((yield from self.reasoning.read(reader, _END_THINK)))
            self.reasoning.write("\n")

    def reply(self) -> Reply:
        return Reply(str(self.content), str(self.reasoning), list(self.tool_calls), list(self.malformed))


class Call:
    """One call while it is read. Every format writes its arguments here as JSON."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._started: CallStarted | None = None
        self._pieces: list[str] = []
        self._fault: str | None = None

    @property
    def schema(self) -> dict[str, Any]:
        """The parameters of the tool that is named; empty if there is no such tool."""
        definition = self._started and self._output.definitions.get(self._started.name)
        return parameters_of(definition) if definition else {}

    def start(self, name: object) -> None:
        if self._started:
            self.refuse("The call names its tool more than once.")
        elif isinstance(name, str) and name:
            self._started = CallStarted(self._output.calls_started, new_call_id(), name)
            self._output.calls_started += 1
            self._output.events.append(self._started)
            early, self._pieces = "".join(self._pieces), []
            self.write(early)

    def write(self, text: str) -> None:
        if text:
            self._pieces.append(text)
            if self._started and not self._fault:
                self._output.events.append(ArgumentsDelta(self._started.index, text))

    def refuse(self, reason: str) -> None:
        """Note a fault and read on, since the call's end can still be found. The first fault is reported."""
        self._fault = self._fault or reason

    def finish(self, text: str) -> None:
        """End the call, whose raw `text` this is, as a `ToolCall` or as `Malformed`."""
        try:
            call = self._parsed()
        except Unreadable as error:
            self._output.malformed.append(Malformed(text, str(error)))
            self._output.events.append(self._output.malformed[-1])
        else:
            self._output.tool_calls.append(call)
            self._output.events.append(call)

    def _parsed(self) -> ToolCall:
        if self._fault:
            raise Unreadable(self._fault)
        if not self._started:
            raise Unreadable("The call does not name a tool.")
        if not self._pieces:
            self.write("{}")
        arguments = decode("".join(self._pieces))
        if not isinstance(arguments, dict):
            raise Unreadable('The arguments must be a JSON object, such as {"parameter": "value"}.')
        return ToolCall(self._started.name, arguments, self._started.id)
