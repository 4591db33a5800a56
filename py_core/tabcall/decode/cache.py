"""The prefix cache: feeds a stepper only the tokens that it does not hold yet."""

from collections.abc import AsyncIterator
from math import isfinite

from tabcall.decode.seam import Scores, Stepper
from tabcall.errors import ModelError

CHUNK = 144
"""Tokens to a pass over a prompt: about a second on WASM, which bounds the wait for progress or a stop."""


class Cache:
    def __init__(self, stepper: Stepper) -> None:
        self.stepper = stepper
        self.passes = 0
        self._held: list[int] = []

    def reusable(self, tokens: list[int], known: int = 0) -> int:
        """How many of `tokens` need no work: at least those `known` to be held, and never the last."""
        most = min(len(self._held), len(tokens) - 1)
        return next((at for at in range(known, most) if self._held[at] != tokens[at]), most)

    async def prefill(self, tokens: list[int]) -> AsyncIterator[int]:
        """Feed all but the last chunk of `tokens`, and report how many are held before each pass."""
        for held in range(self.reusable(tokens), len(tokens), CHUNK):
            yield held
            if len(tokens) - held > CHUNK:
                await self._feed(held, tokens[held : held + CHUNK], keep=1)

    async def score(self, tokens: list[int], draft: list[int], known: int = 0) -> list[Scores]:
        """In one pass, the scores of what follows `tokens`, and then each token of `draft`."""
        start = self.reusable(tokens, known)
        return await self._feed(start, tokens[start:] + draft, keep=len(draft) + 1)

    async def _feed(self, start: int, fed: list[int], keep: int) -> list[Scores]:
        del self._held[start:]  # First, so that a cancelled or failed step leaves no false claim.
        rows = await self.stepper.step(start, fed, keep)
        self.passes += 1
        if not all(isfinite(row.log_total) for row in rows):
            raise ModelError(
                "The model's scores are not numbers (NaN or infinity), so nothing it writes can be trusted. "
                "Use a higher precision, such as fp32, or another device."
            )
        self._held += fed
        return rows
