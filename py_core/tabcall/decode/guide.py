"""A cursor's rules, in tokens."""

from collections.abc import Iterator
from itertools import islice
from operator import eq

from tabcall.decode.cursor import Call, Cursor, Done
from tabcall.decode.lexicon import Lexicon
from tabcall.grammar import State

_HEALED = 3
"""How many of the last forced tokens a longer token might replace."""
_RIVALS = 32
"""How many other splits are tried. Only a choice among hundreds of names has more."""


class Guide:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon

    def after(self, cursor: Cursor, token: int) -> Cursor | None:
        """The place after `token`, or None if it is not allowed."""
        if token in self.lexicon.stop_ids:
            return Done() if cursor.may_stop else None
        piece = self.lexicon.piece(token)
        return cursor.push(piece, self.lexicon.plain(token)) if piece else None

    def follow(self, cursor: Cursor, tokens: list[int]) -> Cursor | None:
        """The place after `tokens`, or None if there are none or they break any constraint."""
        for token in tokens:
            after = self.after(cursor, token)
            if after is None or (isinstance(after, Call) and not after.strict):
                return None
            cursor = after
        return cursor if tokens else None

    def forced(self, cursor: Cursor) -> list[int]:
        """The tokens that must come next, which need no forward pass.

        Those that the text after them could split another way are left to the model, since its choice of
        a split is its choice of that text. So is the token after a value, which shows if it was meant to end.
        """
        if isinstance(cursor, Done):
            return self.lexicon.stop_ids[:1]
        if not isinstance(cursor, Call) or not (data := cursor.shape.forced()):
            return []
        if cursor.after_value or cursor.after_digit_and_comma:
            return []
        tokens = self.lexicon.spell(data)
        pieces = [self.lexicon.piece(token) for token in tokens]
        state = cursor.shape.advance(b"".join(pieces))
        assert state is not None
        for at in range(max(len(tokens) - _HEALED, 0), len(tokens)):
            if next(self.lexicon.vocabulary.allowed(state, b"".join(pieces[at:])), None) is not None:
                return tokens[:at]
        for rival in islice(self._other_splits(pieces, state), _RIVALS):
            tokens = tokens[: [*map(eq, tokens, rival), False].index(False)]
        return tokens

    def _other_splits(self, pieces: list[bytes], state: State) -> Iterator[list[int]]:
        """How `pieces` are spelt with a token that starts inside the last: `}}` may become `}` and `},`."""
        data = b"".join(pieces)
        for cut in range(1, len(pieces[-1]) if pieces else 0):
            for token in self.lexicon.vocabulary.allowed(state, data[-cut:]):
                yield self.lexicon.spell(data[:-cut] + self.lexicon.piece(token))

    def all_allowed(self, cursor: Cursor) -> list[int]:
        """Walk the vocabulary: the slow way, for when none of the model's best tokens is allowed."""
        if not isinstance(cursor, Call):
            return self.lexicon.encode(" ")
        tokens = list(self.lexicon.vocabulary.allowed(cursor.strict or cursor.shape))
        return tokens + self.lexicon.stop_ids if cursor.may_stop else tokens
