"""The native side of the stepper seam, for any engine that blocks."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Protocol, TypeVar

import numpy as np

from tabcall.decode.seam import Scores
from tabcall.errors import ModelError
from tabcall_export.session import Outputs

T = TypeVar("T")


class Engine(Protocol):
    def step(self, start: int, tokens: Sequence[int], keep: int) -> Outputs:
        """Cut the cache to `start` tokens, append `tokens`, and score the last `keep`."""


class ThreadedStepper:
    """Runs an engine on one thread of its own, which keeps calls in order and the event loop free."""

    def __init__(self, engine: Engine, context: int) -> None:
        self.context = context
        self._engine = engine
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="tabcall-model")
        self._cached = 0
        self._logits = np.empty((0, 0), np.float32)

    async def step(self, start: int, tokens: Sequence[int], keep: int) -> list[Scores]:
        return await self._run(self._step, start, list(tokens), keep)

    async def logits(self, row: int, ids: Sequence[int]) -> list[float]:
        return await self._run(self._look_up, row, list(ids))

    def _run(self, work: Callable[..., T], *arguments: Any) -> asyncio.Future[T]:
        # Without the shield, cancelling would drop a call that still waits for the thread.
        return asyncio.shield(asyncio.wrap_future(self._thread.submit(work, *arguments)))

    def _step(self, start: int, tokens: list[int], keep: int) -> list[Scores]:
        if not (0 <= start <= self._cached and 1 <= keep <= len(tokens) <= self.context - start):
            raise ValueError(
                f"Cannot add {len(tokens)} tokens at {start} and score {keep}: "
                f"the cache holds {self._cached} of at most {self.context}."
            )
        self._cached = start
        outputs = self._engine.step(start, tokens, keep)
        if not np.isfinite(outputs.log_total).all():
            raise ModelError("The model's scores are not numbers. Check its weights, or run it in float32.")
        self._cached, self._logits = start + len(tokens), outputs.logits
        rows = zip(
            outputs.top_ids.tolist(), outputs.top_logits.tolist(), outputs.log_total.tolist(), strict=True
        )
        return [Scores(*row) for row in rows]

    def _look_up(self, row: int, ids: list[int]) -> list[float]:
        return list(self._logits[row, ids].tolist())
