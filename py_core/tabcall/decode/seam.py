"""The token-level seam: all that a host gives the core."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import exp
from typing import Protocol

TOP = 64
"""How many candidates a host reports for a position."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Card:
    """What the core needs to know of a checkpoint. A bundle's manifest stores it as JSON."""

    name: str
    architecture: str
    """`model_type` in the checkpoint's config."""
    template: str
    special_tokens: dict[str, str]
    """`bos_token`, `eos_token` and the like, which the template may use."""
    added_tokens: dict[str, int]
    """Every added token, marked special or not."""
    stop_ids: list[int]


class Tokenizer(Protocol):
    """A byte-level BPE tokenizer with every added token switched off."""

    def encode(self, text: str) -> list[int]:
        """The ids of plain text: never an added token, and nothing put before or after."""

    def vocabulary(self) -> Mapping[str, int]:
        """`model.vocab` of `tokenizer.json`: each ordinary token, spelt in the byte-level alphabet."""


@dataclass(frozen=True, slots=True)
class Scores:
    """The model's `TOP` best next tokens at one position, best first."""

    ids: Sequence[int]
    logits: Sequence[float]
    log_total: float
    """The log-sum-exp of all logits."""

    def probability(self, token: int) -> float:
        """Zero for a token that is not among the best."""
        return exp(self.logits[self.ids.index(token)] - self.log_total) if token in self.ids else 0.0


class Stepper(Protocol):
    """A transformer and its cache. Calls take effect in order, even if their caller was cancelled."""

    @property
    def context(self) -> int:
        """The most tokens that the cache holds."""

    async def step(self, start: int, tokens: Sequence[int], keep: int) -> list[Scores]:
        """Cut the cache to `start` tokens, append `tokens`, and score what follows each of the last `keep`.

        `keep` is at least 1. If this raises, the first `start` tokens are still cached.
        """

    async def logits(self, row: int, ids: Sequence[int]) -> list[float]:
        """The logits of `ids` behind the latest step's `row`-th scores."""
