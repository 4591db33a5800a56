"""The prefix cache: feeds a stepper only the tokens that it does not hold yet."""

from bisect import bisect_left
from collections.abc import AsyncIterator
from math import isfinite

from tabcall.decode.seam import Scores, Stepper
from tabcall.errors import ModelError

CHUNK = 128
"""Tokens to a pass over a prompt: about a second on WASM, which bounds the wait for progress or a stop."""


class Cache:
    def __init__(self, stepper: Stepper) -> None:
        self.stepper = stepper
        self.passes = 0
        self._held: list[int] = []

    def reusable(self, tokens: list[int]) -> int:
        """How many of `tokens` need no work. Never the last, whose scores are wanted."""
        most = min(len(self._held), len(tokens) - 1)
        if self._held[:most] == tokens[:most]:
            return most
        return bisect_left(range(most), True, key=lambda at: self._held[: at + 1] != tokens[: at + 1])

    async def prefill(self, tokens: list[int]) -> AsyncIterator[int]:
        """Feed all but the last chunk of `tokens`, and report how many are held before each pass."""
        while True:
            yield (held := self.reusable(tokens))
            if len(tokens) - held <= CHUNK:
                return
            await self.score(tokens[: held + CHUNK], [])

    async def score(self, tokens: list[int], draft: list[int]) -> list[Scores]:
        """In one pass, the scores of what follows `tokens`, and then each token of `draft`."""
        start = self.reusable(tokens)
        fed = tokens[start:] + draft
        del self._held[start:]  # First, so that a cancelled or failed step leaves no false claim.
        rows = await self.stepper.step(start, fed, len(draft) + 1)
        self.passes += 1
        if not all(isfinite(row.log_total) for row in rows):
            raise ModelError(
                "The model's scores are not numbers (NaN or infinity), so nothing it writes can be trusted. "
                "Use a higher precision, such as fp32, or another device."
            )
        self._held += fed
        return rows
