"""Guesses at the next tokens, for one pass to verify. A wrong guess costs time and changes nothing."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain

from tabcall.decode.cursor import Call, Cursor, Done, Prose
from tabcall.decode.guide import Guide
from tabcall.decode.steering import Steering
from tabcall.grammar import State

Guess = tuple[list[int], float]
"""Tokens, and roughly how likely the model is to write them."""

_WORTH_A_ROW = 0.08
"""A further token adds about that much to a pass, so a guess must be likelier than that to pay."""
_FREE_ROWS = 1
"""With up to two tokens, a pass is bound by reading the weights."""
_LONGEST = 48
_LOOK_BACK = 8192
_ODDS_BY_MATCH = {4: 0.85, 2: 0.6, 1: 0.25}
"""How likely a copy is to go on, by the number of tokens that already match."""
_MID_PHRASE = re.compile(rb" ?[^\s.?!'\"\xff]")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")


def _packed(tokens: Iterable[int]) -> str:
    """Tokens as one character each, which `str.rfind` searches faster than an index could be built."""
    return "".join(map(chr, tokens))


class Drafter:
    """Arguments are mostly copied from the question, and answers from results: so it drafts copies."""

    def __init__(self, guide: Guide, prompt: list[int], question: str | None, steering: Steering) -> None:
        """`question` is the last message, if it is the user's."""
        self._guide, self._lexicon, self._steering = guide, guide.lexicon, steering
        self._start = self._seen = len(prompt)
        self._context = _packed(prompt[-_LOOK_BACK:])
        self._prompt_end = self._context[-4:]
        self._asked = question is not None
        self._numbers = _NUMBER.findall(question or "")[:_LONGEST]
        self._reply: list[int] = []  # Its last tokens, and then the draft so far.
        self._trust = 1.0

    def draft(self, tokens: list[int], cursor: Cursor, room: int) -> list[int]:
        """At most `room` tokens that may follow `tokens`, forced ones among them."""
        self._catch_up(tokens)
        start = useful = len(self._reply)
        odds = self._trust
        while len(self._reply) - start < _LONGEST and not isinstance(cursor, Done):
            if forced := self._guide.forced(cursor):
                guesses: Iterable[Guess] = [(forced, 1.0)]
            else:
                guesses, useful = self._guesses(cursor, start), len(self._reply)
            legal = ((*guess, after) for guess in guesses if (after := self._guide.follow(cursor, guess[0])))
            if not (best := next(legal, None)):
                break
            guess, likely, cursor = best
            odds *= likely
            if odds < _WORTH_A_ROW and len(self._reply) + len(guess) - start > _FREE_ROWS:
                break
            self._reply += guess
            if not forced:  # Forced tokens at the very end need no scores, so they wait for the next pass.
                useful = len(self._reply)
        return self._reply[start:useful][:room]

    def rewind(self, length: int) -> None:
        """Forget all but the first `length` tokens."""
        if (excess := self._seen - length) > 0:
            self._context, self._seen = self._context[:-excess], length

    def _catch_up(self, tokens: list[int]) -> None:
        """Read what was really written. Where the model invents, drafts fail, so they get shorter."""
        if written := tokens[self._seen :]:
            self._trust = max(0.7 * self._trust + 0.3 * (len(written) > 2), _WORTH_A_ROW)
        self._context = self._context[-_LOOK_BACK:] + _packed(written)
        self._seen, self._reply = len(tokens), tokens[max(self._start, len(tokens) - 256) :]

    def _guesses(self, cursor: Cursor, start: int) -> Iterator[Guess]:
        if isinstance(cursor, Call) and cursor.strict:
            return chain(self._expected(cursor.strict, start), self._in_call(cursor, cursor.strict))
        if not (self._asked or self._reply):  # After a result comes an answer, which copies no earlier start.
            return iter(())
        return chain(self._opening(cursor), self._copies())

    def _expected(self, state: State, start: int) -> Iterator[Guess]:
        known = state.forced()
        drafted = b"".join(map(self._lexicon.piece, self._reply[start:]))
        if (text := self._steering.expected(drafted + known)) and (after := state.advance(known + text)):
            yield self._closed(known + text, after), 0.75

    def _opening(self, cursor: Cursor) -> Iterator[Guess]:
        if isinstance(cursor, Prose) and cursor.may_call and (head := cursor.head) is not None:
            opening, lexicon = cursor.calls.opening, self._lexicon
            if opening.startswith(head) and (head or (self._asked and not self._reply)):
                yield lexicon.spell(lexicon.mark(opening[len(head) :].decode())), 0.95 if head else 0.6

    def _in_call(self, cursor: Call, state: State) -> Iterator[Guess]:
        known = state.forced()
        if state.advance(b"a") and (closed := state.advance(b'"')):  # Within a string.
            if cursor.last != b'"' and not _MID_PHRASE.match(self._best_copy()):
                yield self._closed(b'"', closed), 0.5
        elif cursor.after_value or cursor.last in b"}]":
            if self._best_copy().isdigit():
                yield next(self._copies())
            yield self._closed(b"", state), 0.8
        elif not state.advance(known + b"a"):
            yield from self._next_number(state, known)
        if known:
            yield self._lexicon.spell(known)[:-1], 0.95  # The last token may be part of a longer one.
        yield from self._copies()
        yield self._lexicon.spell(known), 0.6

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
                yield self._closed(text, after), 0.7

    def _closed(self, text: bytes, state: State) -> list[int]:
        """The tokens of `text`, which ends a value, and of the shortest way on: closers, or else a comma."""
        while not state.complete and not state.advance(b"a"):  # In a string, a brace closes nothing.
            ways = ((end, after) for end in (b"}", b"]", b",") if (after := state.advance(end)))
            end, state = next(ways, (b"", state))
            text += end
            if end in (b"", b","):
                break
        tokens = self._lexicon.spell(text + state.forced())  # What follows can share a token with a closer.
        starts = accumulate((len(self._lexicon.piece(token)) for token in tokens), initial=0)
        return [token for token, start in zip(tokens, starts, strict=False) if start < len(text)]
