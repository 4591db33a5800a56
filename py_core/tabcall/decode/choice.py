"""Choosing a token under the grammar, without changing what the model meant."""

import re
from collections.abc import Awaitable, Callable, Sequence
from itertools import chain, tee
from math import exp, inf
from operator import itemgetter

from tabcall.decode.cursor import Call, Cursor
from tabcall.decode.guide import Guide
from tabcall.decode.sampling import Sampler
from tabcall.decode.seam import TOP, Scores
from tabcall.decode.steering import Doubt

_MEANT = 0.05
"""The probability from which a model's best token shows what it means. Below, it is guessing."""

_VALUE_GOES_ON = re.compile(rb"[^\s,\]}\"'\xff]| +[\w*/+^-]")
_NUMBER_GOES_ON = (b",", b" ")
_NOT_ESCAPED = re.compile(rb'[^"\xff]*[\\\t\n\r]')


class Chooser:
    def __init__(self, guide: Guide, sampler: Sampler) -> None:
        self._guide, self._sampler = guide, sampler

    async def choose(
        self, cursor: Cursor, scores: Scores, logits_of: Callable[[Sequence[int]], Awaitable[list[float]]]
    ) -> tuple[int, Cursor]:
        """The next token, and the place after it."""
        ranked = list(zip(scores.ids, scores.logits, strict=True))
        if isinstance(cursor, Call):
            meant = [token for token, logit in ranked[:4] if exp(logit - scores.log_total) >= _MEANT]
            if meant and (insisted := self._insisted(cursor, meant)):
                return insisted
        # In a call, a penalty would turn the repeated digit of a copied number into another.
        candidates = ranked if isinstance(cursor, Call) else self._sampler.penalise(ranked)
        token = self._sampler.pick(c for c in candidates if self.allows(cursor, c[0]))
        if token is None:
            ids = self._guide.all_allowed(cursor)
            ranked = sorted(zip(ids, await logits_of(ids), strict=True), key=itemgetter(1), reverse=True)
            token = self._sampler.pick(ranked[:TOP])
        assert token is not None, "the grammar has no dead ends"
        after = self._guide.after(cursor, token)
        assert after is not None
        return token, after

    def overrule(self, cursor: Cursor, scores: Scores, token: int, doubt: Doubt) -> tuple[int, Cursor] | None:
        """The rival that replaces a doubted token, and the place after it. None if the model is too sure."""
        lexicon, logits = self._guide.lexicon, dict(zip(scores.ids, scores.logits, strict=True))
        floor = scores.logits[-1]  # No token outside the best scores higher.
        least = logits.get(token, floor) - doubt.weight
        ranked = (each for each, logit in logits.items() if logit > least)
        unranked, starts = tee(
            first for text in doubt.instead if floor > least for first in lexicon.spell(text)[:1]
        )
        rivals = (each for each in chain(ranked, unranked) if doubt.is_rival(lexicon.piece(each)))
        # What must not be is at least put off: with no token for `"]}`, `"]` replaces `"],`.
        for rival in chain(rivals, starts if doubt.weight == inf else ()):
            if self.allows(cursor, rival):
                after = self._guide.after(cursor, rival)
                assert after is not None
                return rival, after
        return None

    def allows(self, cursor: Cursor, token: int) -> bool:
        after = self._guide.after(cursor, token)
        return after is not None and not _strays(cursor, after)

    def _insisted(self, cursor: Call, meant: list[int]) -> tuple[int, Cursor] | None:
        """The model's own way on, where holding it to the grammar would change a value into another.

        It writes what it meant. That runs if it parses and validates, and otherwise the model is told why.
        """
        for token in meant:
            if (after := self._guide.after(cursor, token)) is not None:
                return (self._recased(cursor, token) or (token, after)) if _strays(cursor, after) else None
            if token == meant[0] and _is_part_of_value(cursor, self._guide.lexicon.piece(token)):
                return token, Cursor()
        return None

    def _recased(self, cursor: Call, token: int) -> tuple[int, Cursor] | None:
        """A token that starts the same text in the letter case of an enum's member."""
        piece = self._guide.lexicon.piece(token)
        for variant in piece.lower(), piece.capitalize(), piece.upper():
            if cursor.strict and (state := cursor.strict.advance(variant)) and state.in_enum:
                tokens = self._guide.lexicon.spell(variant)
                if len(tokens) == 1 and (after := self._guide.after(cursor, tokens[0])):
                    return tokens[0], after
        return None


def _is_part_of_value(cursor: Call, piece: bytes) -> bool:
    """Whether a token that JSON's syntax forbids here belongs to a value, which would differ without it."""
    if cursor.after_value:  # As in 1/2, 007, "print("hi")", 1,000 and 1 000.
        return bool(_VALUE_GOES_ON.match(piece)) or (cursor.last.isdigit() and piece in _NUMBER_GOES_ON)
    if cursor.in_string:  # As in "\d", and a real line break.
        return bool(_NOT_ESCAPED.match(piece) or (cursor.last == b"\\" and _VALUE_GOES_ON.match(piece)))
    if cursor.after_digit_and_comma:  # As in 1,000 where another value is due.
        return piece[:1].isdigit()
    return piece.endswith(b".") and cursor.shape.advance(piece[:-1] + b"0.") is not None  # As in .5.


def _strays(before: Cursor, after: Cursor) -> bool:
    """Whether the step breaks a constraint on a value."""
    return isinstance(before, Call) and isinstance(after, Call) and bool(before.strict) and not after.strict
