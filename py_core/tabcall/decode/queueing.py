"""One reply at a time: a model has one cache."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import TypeVar

T = TypeVar("T")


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
            task.cancel()

    async def _drain(self, stream: AsyncGenerator[T, None], items: asyncio.Queue[T | None]) -> None:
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
