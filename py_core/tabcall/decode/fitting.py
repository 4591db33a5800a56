"""Fitting a conversation into the context. Only the prompt is shortened, never the history."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, chain, takewhile

from tabcall.decode.lexicon import Lexicon
from tabcall.errors import ContextOverflow
from tabcall.events import Message, Trimmed
from tabcall.prompt import Segment

_CHARACTERS_PER_TOKEN = 16
"""More than real text reaches, so anything longer is known not to fit without tokenising it."""
_LEAST_REPLY = 16
_USUAL_REPLY = 512


@dataclass(frozen=True, slots=True)
class Prompt:
    messages: list[Message]
    """As much of the conversation as fits."""
    segments: list[Segment]
    tokens: list[int]
    trimmed: Trimmed | None = None


@dataclass(frozen=True, slots=True)
class Fitter:
    lexicon: Lexicon
    render: Callable[[list[Message]], list[Segment]]
    context: int

    def fit(self, messages: list[Message], max_tokens: int | None) -> Prompt:
        """The fullest prompt that leaves room to reply. Raises `ContextOverflow` if the last turn cannot."""
        budget = self.context - min(max_tokens or _USUAL_REPLY, self.context // (2 if max_tokens else 8))
        if whole := self._within(budget, messages):
            return whole
        system = list(takewhile(lambda message: message["role"] == "system", messages))
        *earlier, last = _turns(messages[len(system) :])
        least = self._least(system + self._shorten(last, 0))
        results = sum(message["role"] == "tool" for message in last)
        share = (budget - len(least.tokens)) // max(results, 1)
        # Results give way first, down to half of the room; then the oldest turns do.
        halved = self._shorten(last, share // 2)
        for first in self._first_turns(earlier):
            kept = system + self._shorten(list(chain(*earlier[first:])), self.context // 8) + halved
            if prompt := self._within(budget, kept):
                return _marked(prompt, first, kept, messages)
        kept = system + self._shorten(last, share - 8)  # A cut can change how its neighbours tokenise.
        return _marked(self._within(budget, kept) or least, len(earlier), kept, messages)

    def _within(self, budget: int, messages: list[Message]) -> Prompt | None:
        if sum(map(_size, messages)) > budget * _CHARACTERS_PER_TOKEN:
            return None
        segments = self.render(messages)
        tokens = self.lexicon.encode_prompt(segments)
        return Prompt(messages, segments, tokens) if len(tokens) <= budget else None

    def _least(self, messages: list[Message]) -> Prompt:
        if prompt := self._within(self.context - _LEAST_REPLY, messages):
            return prompt
        measured = self._within(self.context * 4, messages)
        size = f"{len(measured.tokens):,}" if measured else f"over {self.context * 4:,}"
        raise ContextOverflow(
            f"The prompt is too long: the instructions, tools and last message take {size} tokens, and the "
            f"context of {self.context:,} must also hold the reply. Shorten the message, offer fewer tools, "
            "or load the model with a larger context."
        )

    def _first_turns(self, turns: list[list[Message]]) -> Iterator[int]:
        """Where the prompt may start, oldest first.

        The places are about a quarter of the context apart, and stay put as the conversation grows.
        Dropping one turn at a time would change the prompt's start, and so empty the cache, at every turn.
        """
        sizes = (
            sum(min(_size(m), self.context // 2) if m["role"] == "tool" else _size(m) for m in t)
            for t in turns
        )
        starts = [0, *accumulate(sizes)]
        for index in range(len(turns)):
            on_grid = index == 0 or starts[index] // self.context > starts[index - 1] // self.context
            near_end = len(turns) - index <= 2
            if (on_grid or near_end) and starts[-1] - starts[index] <= self.context * _CHARACTERS_PER_TOKEN:
                yield index

    def _shorten(self, messages: list[Message], most: int) -> list[Message]:
        """`messages`, with each result cut to `most` tokens and a mark."""
        return [
            self._cut(message, max(most, 0)) if message["role"] == "tool" else message for message in messages
        ]

    def _cut(self, message: Message, most: int) -> Message:
        text: str = message["content"]
        start = text[: most * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        kept = self.lexicon.decode(self.lexicon.encode(start)[:most]).rstrip("\ufffd")
        mark = f"\n[Cut: {len(text) - len(kept):,} more characters are not shown.]"
        return message | {"content": kept + mark} if len(kept + mark) < len(text) else message


def _turns(messages: list[Message]) -> list[list[Message]]:
    """Each user message with all that answers it."""
    turns: list[list[Message]] = [[]]
    for message in messages:
        if message["role"] == "user" and turns[-1]:
            turns.append([])
        turns[-1].append(message)
    return turns


def _size(message: Message) -> int:
    arguments = sum(len(call["function"]["arguments"]) for call in message.get("tool_calls", ()))
    return 24 + len(message.get("content") or "") + arguments  # The template's own text counts too.


def _marked(prompt: Prompt, turns: int, kept: list[Message], messages: list[Message]) -> Prompt:
    originals = set(map(id, messages))
    results = sum(id(message) not in originals for message in kept)
    return replace(prompt, trimmed=Trimmed(turns, results) if turns or results else None)
