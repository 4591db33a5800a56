"""Guesses at the next tokens, for one pass to verify. A wrong guess costs time and changes nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator

from tabcall.decode.cursor import Call, Cursor, Done, Prose
from tabcall.decode.guide import Guide

Guess = tuple[list[int], float]
"""Tokens, and roughly how likely the model is to write them."""

_WORTH_A_ROW = 0.15
"""A further token adds about a tenth to a pass, so a guess must be likelier than that to pay."""
_FREE_ROWS = 3
"""Up to four tokens, a pass is bound by reading the weights."""
_MOST = 48
_ODDS_BY_MATCH = {4: 0.85, 2: 0.6, 1: 0.25}
"""How likely a copy is to go on, by the number of tokens that already match."""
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
            forced = self._guide.forced(cursor)
            if not forced:
                useful = len(drafted)  # The model decides here, so the tokens up to here save a pass.
            for guess, likely in [(forced, 1.0)] if forced else self._guesses(drafted, cursor):
                if guess and (after := self._follow(cursor, guess)):
                    cursor, odds = after, odds * likely
                    drafted += guess
                    break
            else:
                break
            if odds < _WORTH_A_ROW and len(drafted) - len(tokens) > _FREE_ROWS:
                break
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
        return cursor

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
        known = cursor.strict.forced()
        if not cursor.last.isdigit() and not cursor.strict.advance(known + b"a"):
            yield from self._numbers_next(tokens, cursor, known)
        yield self._lexicon.spell(known)[:-1], 0.95  # The last token may be part of a longer one.
        if cursor.after_value or cursor.last in b"}]":
            yield from (copy for copy in self._copies(tokens) if self._lexicon.piece(copy[0][0]).isdigit())
            yield self._lexicon.spell(self._closing(cursor)), 0.8
        yield from self._copies(tokens)
        yield self._lexicon.spell(known), 0.6

    def _markup(self, text: bytes) -> list[int]:
        return self._lexicon.spell(self._lexicon.mark(text.decode()))

    def _copies(self, tokens: list[int]) -> Iterator[Guess]:
        """What followed the last few tokens before: the longest match first, then the latest."""
        for size, odds in _ODDS_BY_MATCH.items():
            for token in self._follows.get(tuple(tokens[-size:]), [])[:-9:-1]:
                yield [token], odds

    def _numbers_next(self, tokens: list[int], cursor: Call, known: bytes) -> Iterator[Guess]:
        """The question's first number that the reply has not used, and what must follow it."""
        used = set(_NUMBER.findall(self._lexicon.decode(tokens[max(self._start, len(tokens) - 256) :])))
        for number in [number for number in self._numbers if number not in used][:1]:
            if isinstance(after := cursor.push(data := known + number.encode(), data), Call):
                yield self._lexicon.spell(data + self._closing(after)), 0.7

    @staticmethod
    def _closing(cursor: Call) -> bytes:
        """The shortest way on from a value: close what can be closed, else go to the next key."""
        text, state = b"", cursor.strict
        while state and (end := next((end for end in (b"}", b"]", b",") if state.advance(end)), None)):
            text, state = text + end, state.advance(end)
            if state and (end == b"," or state.complete or state.forced()[:1] not in b"}]"):
                # Without the last space, which may be part of the next value's token.
                return text + state.forced().rstrip(b' "')
        return text
