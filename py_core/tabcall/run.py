"""A run that can be watched and stopped."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any, Self

from tabcall.events import Event, Result
from tabcall.transcript import Transcript


class Run:
    """The events of one run, of which the last is its `Result`. It works only while it is iterated."""

    def __init__(self, events: AsyncGenerator[Event, None], transcript: Transcript) -> None:
        self._events, self._transcript = events, transcript
        self._waiter: asyncio.Task[Any] | None = None
        self._stopping = self._interrupted = self._over = False

    @property
    def result(self) -> Result:
        """The run so far. Its messages are a valid history, also after a cancel or an error."""
        return self._transcript.result()

    def stop(self) -> None:
        """End the run now, even in the middle of a reply, an approval or an async tool."""
        waiter = self._waiter
        if waiter and not self._stopping and waiter is not asyncio.current_task(waiter.get_loop()):
            self._interrupted = waiter.cancel()
        self._stopping = True

    async def aclose(self) -> None:
        self._over = True
        await self._events.aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if self._over:
            raise StopAsyncIteration
        if not self._stopping and (event := await self._next()):
            return event
        await self.aclose()
        return self.result

    async def _next(self) -> Event | None:
        waiter = self._waiter = asyncio.current_task()
        assert waiter is not None
        try:
            return await anext(self._events, None)
        except asyncio.CancelledError:
            if not self._interrupted or waiter.cancelling() > 1:
                raise  # The caller's own cancel, not `stop`.
            return None
        finally:
            self._waiter = None
            if self._interrupted:
                waiter.uncancel()
