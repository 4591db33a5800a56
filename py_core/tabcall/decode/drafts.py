"""Guesses at the next tokens, for one pass to verify. A wrong guess costs time and changes nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from tabcall.decode.cursor import Call, Cursor, Done, Prose
from tabcall.decode.guide import Guide
from tabcall.grammar import State

Guess = tuple[list[int], float]
"""Tokens, and roughly how likely the model is to write them."""

_WORTH_A_ROW = 0.15
"""A further token adds about a tenth to a pass, so a guess must be likelier than that to pay."""
_FREE_ROWS = 3
"""Up to four tokens, a pass is bound by reading the weights."""
_MOST = 48
_ODDS_BY_MATCH = {4: 0.85, 2: 0.6, 1: 0.25}
"""How likely a copy is to go on, by the number of tokens that already match."""
_MID_PHRASE = re.compile(rb" ?[^\s.?!'\"\xff]")
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?")


class Drafter:
    """Arguments are mostly copied from the question, and answers from results: so it drafts copies."""

    def __init__(self, guide: Guide, prompt: list[int], question: str | None) -> None:
        """`question` is the last message, if it is the user's."""
        self._guide, self._lexicon = guide, guide.lexicon
        self._start, self._asked = len(prompt), question is not None
        self._numbers = _NUMBER.findall(question or "")[:_MOST]
        self._follows: defaultdict[tuple[int, ...], list[int]] = defaultdict(list)
        self._indexed = 1

    def draft(self, tokens: list[int], cursor: Cursor, room: int) -> list[int]:
        """At most `room` tokens that may follow `tokens`, forced ones among them."""
        self._index(tokens)
        drafted, odds, useful = list(tokens), 1.0, len(tokens)
        while len(drafted) - len(tokens) < _MOST and not isinstance(cursor, Done):
            if forced := self._guide.forced(cursor):
                guesses: Iterable[Guess] = [(forced, 1.0)]
            else:
                guesses, useful = self._guesses(drafted, cursor), len(drafted)
            legal = ((*guess, after) for guess in guesses if (after := self._follow(cursor, guess[0])))
            if not (best := next(legal, None)):
                break
            guess, likely, cursor = best
            odds *= likely
            if odds < _WORTH_A_ROW and len(drafted) + len(guess) - len(tokens) > _FREE_ROWS:
                break
            drafted += guess
            if not forced:  # Forced tokens at the very end need no scores, so they wait for the next pass.
                useful = len(drafted)
        return drafted[len(tokens) : useful][:room]

    def _index(self, tokens: list[int]) -> None:
        for at in range(self._indexed, len(tokens)):
            for size in _ODDS_BY_MATCH:
                self._follows[tuple(tokens[max(at - size, 0) : at])].append(tokens[at])
        self._indexed = len(tokens)

    def _follow(self, cursor: Cursor, guess: list[int]) -> Cursor | None:
        for token in guess:
            after = self._guide.after(cursor, token)
            if after is None or (isinstance(after, Call) and not after.strict):
                return None
            cursor = after
        return cursor if guess else None

    def _guesses(self, tokens: list[int], cursor: Cursor) -> Iterator[Guess]:
        if isinstance(cursor, Prose) and cursor.may_call and cursor.head is not None:
            opening = cursor.calls.opening
            if cursor.head and opening.startswith(cursor.head):
                yield self._markup(opening[len(cursor.head) :]), 0.95
            elif len(tokens) == self._start and self._asked:
                yield self._markup(opening), 0.6
        if not isinstance(cursor, Call) or cursor.strict is None:
            yield from self._copies(tokens)
            return
        state, known = cursor.strict, cursor.strict.forced()
        copies = list(self._copies(tokens))
        if state.advance(b"a") and (closed := state.advance(b'"')):  # Within a string.
            goes_on = copies and _MID_PHRASE.match(self._lexicon.piece(copies[0][0][0]))
            if cursor.last != b'"' and not goes_on:
                yield self._closed(b'"', closed), 0.5
        elif cursor.after_value or cursor.last in b"}]":
            yield from (copy for copy in copies if self._lexicon.piece(copy[0][0]).isdigit())
            yield self._closed(b"", state), 0.8
        elif not state.advance(known + b"a"):
            yield from self._next_number(tokens, state, known)
        yield self._lexicon.spell(known)[:-1], 0.95  # The last token may be part of a longer one.
        yield from copies
        yield self._lexicon.spell(known), 0.6

    def _markup(self, text: bytes) -> list[int]:
        return self._lexicon.spell(self._lexicon.mark(text.decode()))

    def _copies(self, tokens: list[int]) -> Iterator[Guess]:
        """What followed the last few tokens before: the longest match first, then the latest."""
        for size, odds in _ODDS_BY_MATCH.items():
            for token in self._follows.get(tuple(tokens[-size:]), [])[:-9:-1]:
                yield [token], odds

    def _next_number(self, tokens: list[int], state: State, known: bytes) -> Iterator[Guess]:
        """The question's first number that the reply has not used."""
        used = set(_NUMBER.findall(self._lexicon.decode(tokens[max(self._start, len(tokens) - 256) :])))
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
