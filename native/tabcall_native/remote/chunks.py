"""From a server's chunks to a reply's events."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from tabcall.events import (
    ArgumentsDelta,
    CallStarted,
    FinishReason,
    Malformed,
    ParserEvent,
    ReasoningDelta,
    Reply,
    TextDelta,
    ToolCall,
    Usage,
    new_call_id,
)
from tabcall.formats.values import Unreadable, decode, encode

_ABANDONED = ("content_filter", "abort", "error")


@dataclass
class _Call:
    id: str | None
    name: str = ""
    pieces: list[str] = field(default_factory=list)


class ChunkReader:
    """Text passes as it comes. Calls wait for the end, since their pieces may be interleaved or cut off."""

    def __init__(self) -> None:
        self.usage = Usage()
        self._events: list[ParserEvent] = []
        self._calls: list[_Call] = []
        self._by_index: dict[int, _Call] = {}
        self._ending: str | None = None

    @property
    def reply(self) -> Reply:
        return Reply(
            "".join(event.text for event in self._events if isinstance(event, TextDelta)),
            "".join(event.text for event in self._events if isinstance(event, ReasoningDelta)),
            [event for event in self._events if isinstance(event, ToolCall)],
            [event for event in self._events if isinstance(event, Malformed)],
        )

    @property
    def finish_reason(self) -> FinishReason:
        return "length" if self._ending == "length" else "tool_calls" if self._calls else "stop"

    def feed(self, chunk: ChatCompletionChunk) -> list[ParserEvent]:
        if usage := chunk.usage:
            cached = usage.prompt_tokens_details.cached_tokens if usage.prompt_tokens_details else 0
            self.usage = Usage(usage.prompt_tokens or 0, usage.completion_tokens or 0, cached or 0)
        events: list[ParserEvent] = []
        for choice in chunk.choices or ():
            self._ending = choice.finish_reason or self._ending
            if not (delta := choice.delta):
                continue
            if thought := getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None):
                events.append(ReasoningDelta(thought))
            if text := delta.content or delta.refusal:
                events.append(TextDelta(text))
            for piece in delta.tool_calls or ():
                self._add(piece)
        self._events += events
        return events

    def close(self) -> list[ParserEvent]:
        """The events of the calls. Raises `ValueError` if the reply never finished."""
        if self._ending is None:
            raise ValueError("The stream was cut off before the reply's end.")
        if self._ending in _ABANDONED:
            raise ValueError(f"It gave the reply up, with the reason {self._ending!r}.")
        events = list(self._read_calls())
        self._events += events
        return events

    def _add(self, piece: ChoiceDeltaToolCall) -> None:
        call = self._by_index.get(piece.index)
        name, arguments = (piece.function.name, piece.function.arguments) if piece.function else (None, None)
        if call is None or (name and piece.id not in (None, "", call.id)):  # Ollama has sent all at index 0.
            call = self._by_index[piece.index] = _Call(piece.id)
            self._calls.append(call)
        call.name = call.name or name or ""
        if arguments:
            call.pieces.append(arguments if isinstance(arguments, str) else encode(arguments))

    def _read_calls(self) -> Iterator[ParserEvent]:
        taken: set[str] = set()
        for index, call in enumerate(self._calls):
            taken.add(call_id := call.id if call.id and call.id not in taken else new_call_id())
            text = "".join(call.pieces).strip() or ("" if self._ending == "length" else "{}")
            yield CallStarted(index, call_id, call.name or "unknown")
            yield ArgumentsDelta(index, text)
            try:
                if not isinstance(arguments := decode(text), dict):
                    raise Unreadable("The arguments must be a JSON object.")
            except Unreadable as error:
                yield Malformed(text, str(error))
            else:
                yield ToolCall(call.name or "unknown", arguments, call_id)
