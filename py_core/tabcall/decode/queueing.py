"""One reply at a time: a model has one cache."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from contextvars import ContextVar
from typing import TypeVar

from tabcall.errors import RequestError

T = TypeVar("T")

blocked_loops: ContextVar[tuple[asyncio.AbstractEventLoop, ...]] = ContextVar("blocked_loops", default=())
"""The event loops that stand still until the current task ends, as under `run_sync` in a notebook."""


class Line:
    """Runs streams in the order that they were started. Unlike `asyncio.Lock`, it spans event loops."""

    def __init__(self) -> None:
        self._tickets: list[asyncio.Future[None]] = []

    async def run(self, stream: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
        """The items of `stream`. It runs as its own task, so a reader who wanders off blocks nobody."""
        items: asyncio.Queue[T | None] = asyncio.Queue()
        task = asyncio.create_task(self._drain(stream, items))
        task.add_done_callback(lambda _: items.put_nowait(None))
        try:
            while (item := await items.get()) is not None:
                yield item
            task.result()
        finally:
            if task.cancel():  # Give up the place now: `run_sync` may be about to block this loop.
                await asyncio.wait([task])

    async def _drain(self, stream: AsyncGenerator[T, None], items: asyncio.Queue[T | None]) -> None:
        if any(ahead.get_loop() in blocked_loops.get() for ahead in tuple(self._tickets)):
            raise RequestError(
                "The model is writing another reply, which cannot go on while `run_sync` waits. "
                "Use `await agent.run(...)`, or end the other run first with `await run.aclose()`."
            )
        ticket = asyncio.get_running_loop().create_future()
        self._tickets.append(ticket)
        try:
            if self._tickets[0] is not ticket:
                await ticket
            async with aclosing(stream):
                async for item in stream:
                    items.put_nowait(item)
        finally:
            self._tickets.remove(ticket)
            for first in self._tickets[:1]:
                first.get_loop().call_soon_threadsafe(_wake, first)


def _wake(ticket: asyncio.Future[None]) -> None:
    if not ticket.done():
        ticket.set_result(None)
