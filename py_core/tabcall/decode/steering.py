"""The seam through which a profile overrules a small model where it is known to err."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, slots=True)
class Doubt:
    """An objection to a token. The best rival replaces it, unless that trails by over `weight` logits."""

    weight: float
    reason: str
    is_rival: Callable[[bytes], bool]
    instead: tuple[bytes, ...] = ()
    """Texts that would do, for when no rival is among the model's best tokens."""

    @classmethod
    def unless(cls, weight: float, reason: str, sound: bytes, rests: Iterable[bytes]) -> Self:
        """Against a token that goes on from its `sound` start with none of `rests`."""
        texts = tuple(sound + rest for rest in rests)

        def is_rival(piece: bytes) -> bool:
            return len(piece) > len(sound) and any(piece.startswith(t) or t.startswith(piece) for t in texts)

        return cls(weight, reason, is_rival, texts)


class Steering:
    """Follows one reply, token by token. This one never objects."""

    @property
    def unsettled(self) -> int:
        """How many of the last tokens may yet be taken back, and so must not be shown."""
        return 0

    def doubt(self, piece: bytes) -> Doubt | None:
        """The objection to `piece` as the next token."""
        return None

    def dictated(self) -> tuple[bytes, str] | None:
        """Text that is to come whatever the model prefers, so that it need not be asked, and the reason."""
        return None

    def expected(self, draft: bytes) -> bytes:
        """A guess at what follows the reply so far and a `draft` of more."""
        return b""

    def accept(self, piece: bytes, probability: float, confidence: float) -> int:
        """Note the next token, and say how many of the last ones, this included, to take back.

        `probability` is the model's for that token, and `confidence` for its best, which may be another.
        """
        return 0
