"""How far to guess, for one pass to verify. A wrong guess costs time and changes nothing."""

from collections.abc import Iterator

from tabcall.decode.cursor import Cursor, Done
from tabcall.decode.guesses import Guess, Guesser
from tabcall.decode.guide import Guide
from tabcall.decode.steering import Steering

_PASS = 7
"""What a pass costs before its first token, in tokens: see "Decoding" in docs/benchmarks.md."""
_LONGEST = 48
_HOPELESS = 0.1
_LEAST_TRUST = 0.3


class Drafter:
    """Chains guesses with forced text, and cuts the chain where it is expected to save the most time."""

    def __init__(self, guide: Guide, prompt: list[int], question: str | None, steering: Steering) -> None:
        """`question` is the last message, if it is the user's."""
        self._guide, self._guesser = guide, Guesser(guide.lexicon, prompt, question, steering)
        self._trust = 1.0
        """How often a first guess has lately been right. Where the model invents, drafts get shorter."""
        self._first: list[int] = []

    def draft(self, tokens: list[int], cursor: Cursor, room: int) -> list[int]:
        """At most `room` tokens that may follow `tokens`, forced ones among them."""
        if (written := self._guesser.catch_up(tokens)) and self._first:
            self._trust = max(0.6 * self._trust + 0.4 * (written[:1] == self._first), _LEAST_TRUST)
        draft: list[int] = []
        odds, gain, best = self._trust, 0.0, (0.0, 0)
        for guess, likely in self._chain(cursor, draft):
            if likely < 1 and draft:  # Scores for this choice would save a pass.
                gain += odds * _PASS
                best = max(best, (gain, len(draft)))
            draft += guess
            odds *= likely
            gain -= (1 - odds) * len(guess)
            if likely < 1 and len(guess) > 1:  # So would those for the rest of its tokens.
                gain += odds * _PASS
                best = max(best, (gain, len(draft) - 1))
            if odds < _HOPELESS or len(draft) >= _LONGEST:
                break
        self._first = draft[:1]  # Judged even if it is not sent, so that trust can return.
        return draft[: min(best[1], room)]

    def rewind(self, length: int) -> None:
        """Forget all but the first `length` tokens."""
        self._guesser.rewind(length)

    def _chain(self, cursor: Cursor, draft: list[int]) -> Iterator[Guess]:
        """Forced text or the first legal guess, again and again, as the caller adds each to `draft`."""
        while not isinstance(cursor, Done):
            forced = self._guide.forced(cursor)
            for guess, likely in [(forced, 1.0)] if forced else self._guesser.guesses(cursor, draft):
                if after := self._guide.follow(cursor, guess):
                    yield guess, likely
                    cursor = after
                    break
            else:
                yield [], 0.0
                return
