"""What the model may write next. Arguments are mostly copied from the question, and answers from results.

The odds are roughly how often each kind of guess held for SmolLM2-360M, on tuning questions.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain

from tabcall.decode.cursor import Call, Cursor, Prose
from tabcall.decode.lexicon import Lexicon
from tabcall.decode.quotes import Quotes
from tabcall.decode.steering import Steering
from tabcall.grammar import State

Guess = tuple[list[int], float]
"""Tokens, and how likely the model is to write them."""

_LOOK_BACK = 8192
_MOST_NUMBERS = 48
_ODDS_BY_MATCH = {4: 0.85, 2: 0.7, 1: 0.4}
"""How likely a copy is to go on, by the number of tokens that already match."""
_MID_PHRASE = re.compile(rb" ?[^\s.?!'\"\xff]")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")


def _packed(tokens: Iterable[int]) -> str:
    """Tokens as one character each, which `str.rfind` searches faster than an index could be built."""
    return "".join(map(chr, tokens))


class Guesser:
    def __init__(self, lexicon: Lexicon, prompt: list[int], question: str | None, steering: Steering) -> None:
        self._lexicon, self._steering = lexicon, steering
        self._start = self._seen = len(prompt)
        self._context = _packed(prompt[-_LOOK_BACK:])
        self._prompt_end = self._context[-4:]
        self._asked = question is not None
        self._numbers = _NUMBER.findall(question or "")[:_MOST_NUMBERS]
        self._quotes = Quotes(question or "")
        self._written: list[int] = []  # The last tokens of the reply.
        self._reply: list[int] = []  # Those, and then the draft so far.

    def catch_up(self, tokens: list[int]) -> list[int]:
        """Read what was really written, and return the part that is new."""
        new = tokens[self._seen :]
        self._context = self._context[-_LOOK_BACK:] + _packed(new)
        self._seen, self._written = len(tokens), tokens[max(self._start, len(tokens) - 256) :]
        return new

    def rewind(self, length: int) -> None:
        if (excess := self._seen - length) > 0:
            self._context, self._seen = self._context[:-excess], length

    def guesses(self, cursor: Cursor, draft: list[int]) -> Iterator[Guess]:
        """For what follows `draft`, the best first. Some may be illegal."""
        self._reply = self._written + draft
        if isinstance(cursor, Call) and cursor.strict:
            return chain(self._expected(cursor.strict, draft), self._in_call(cursor, cursor.strict))
        if not (self._asked or self._reply):  # After a result comes an answer, which copies no earlier start.
            return iter(())
        return chain(self._opening(cursor), self._copies())

    def _expected(self, state: State, draft: list[int]) -> Iterator[Guess]:
        known, drafted = state.forced(), b"".join(map(self._lexicon.piece, draft))
        if (text := self._steering.expected(drafted + known)) and (after := state.advance(known + text)):
            starts_free_text = after.advance(b"~")
            yield self._closed(known + text, after), 0.55 if starts_free_text else 0.85

    def _opening(self, cursor: Cursor) -> Iterator[Guess]:
        if isinstance(cursor, Prose) and cursor.may_call and (head := cursor.head) is not None:
            opening, lexicon = cursor.calls.opening, self._lexicon
            if opening.startswith(head) and (head or (self._asked and not self._reply)):
                yield lexicon.spell(lexicon.mark(opening[len(head) :].decode())), 0.95 if head else 0.85

    def _in_call(self, cursor: Call, state: State) -> Iterator[Guess]:
        if state.advance(b"a") and (closed := state.advance(b'"')):
            yield from self._in_string(closed)
            return
        known = state.forced()
        if cursor.after_value or cursor.last in b"}]":
            yield from self._after_value(state)
        elif not state.advance(known + b"a"):
            yield from self._next_number(state, known)
        if known.endswith((b"[", b"{")):
            yield self._lexicon.spell(known + b'"'), 0.9
        if known:  # Its last token may be part of a longer one, though seldom if it opens a string.
            tokens = self._lexicon.spell(known)
            yield tokens if known.endswith(b' "') else tokens[:-1], 0.99
        yield from self._copies()
        yield self._lexicon.spell(known), 0.6

    def _in_string(self, closed: State) -> Iterator[Guess]:
        """`closed` is the state after a closing quote."""
        if not (begun := self._since('"')):
            return
        if (word := self._quotes.next_word(begun)) is not None:
            yield self._spell(word), 0.6 if word.startswith(" ") else 0.9
            if closed.advance(b"]") and (item := self._quotes.next_item(begun)):
                yield self._spell(f'", "{item}'), 0.8
            yield self._closed(b'"', closed), 0.7
        if not _MID_PHRASE.match(self._best_copy()):
            yield self._closed(b'"', closed), 0.35
        yield from self._copies()

    def _after_value(self, state: State) -> Iterator[Guess]:
        if state.advance(b"]") and (item := self._quotes.next_item(self._since("["))):
            yield self._spell(f", {item}"), 0.8
        if self._best_copy().isdigit():
            yield next(self._copies())
        yield self._closed(b"", state), 0.75

    def _copies(self) -> Iterator[Guess]:
        """What followed the last few tokens before: the longest match first, then the latest."""
        context, recent = self._context, self._prompt_end + _packed(self._reply[-4:])
        for size, odds in _ODDS_BY_MATCH.items():
            at = max(len(context) - size, 0)
            for _ in range(8):
                if (at := context.rfind(recent[-size:], 0, at + size - 1)) < 0:
                    break
                yield [ord(context[at + size])], odds

    def _best_copy(self) -> bytes:
        return next((self._lexicon.piece(token) for [token], _ in self._copies()), b"")

    def _next_number(self, state: State, known: bytes) -> Iterator[Guess]:
        """The question's first number that the reply has not used."""
        used = set(_NUMBER.findall(self._lexicon.decode(self._reply))) if self._numbers else set()
        for number in [number for number in self._numbers if number not in used][:1]:
            if after := state.advance(text := known + number.encode()):
                yield self._closed(text, after), 0.85

    def _closed(self, text: bytes, state: State) -> list[int]:
        """The tokens of `text`, which ends a value, and of the likeliest way on.

        A list is closed, but an object gets a comma if it can: a model seldom leaves an argument out.
        """
        while not state.complete and not state.advance(b"a"):  # In a string, a brace closes nothing.
            ways = ((end, after) for end in (b"]", b",", b"}") if (after := state.advance(end)))
            end, state = next(ways, (b"", state))
            text += end
            if end in (b"", b","):
                break
        tokens = self._lexicon.spell(text + state.forced())  # What follows can share a token with a closer.
        starts = accumulate((len(self._lexicon.piece(token)) for token in tokens), initial=0)
        return [token for token, start in zip(tokens, starts, strict=False) if start < len(text)]

    def _since(self, mark: str) -> str:
        return self._lexicon.decode(self._reply).rpartition(mark)[2]

    def _spell(self, text: str) -> list[int]:
        return self._lexicon.spell(text.encode(errors="replace"))
