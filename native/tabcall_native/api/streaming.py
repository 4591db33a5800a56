"""A reply's chunks as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from starlette.responses import StreamingResponse
from starlette.types import Send

from tabcall.errors import TabcallError
from tabcall_native.api.errors import describe

_END = ""


async def send_events(first: Any, rest: AsyncIterator[Any], send: Send) -> None:
    """Send each chunk, and then `[DONE]`, or the error that ended them."""
    ready: asyncio.Queue[str] = asyncio.Queue()
    response = StreamingResponse(_bursts(ready), 200, {"Cache-Control": "no-cache"}, "text/event-stream")
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(response.stream_response(send))
        ready.put_nowait(_event(first))
        try:
            async for chunk in rest:
                ready.put_nowait(_event(chunk))
        except TabcallError as error:
            ready.put_nowait(_event(describe(error)[1]))
        else:
            ready.put_nowait("data: [DONE]\n\n")
        ready.put_nowait(_END)


async def _bursts(ready: asyncio.Queue[str]) -> AsyncIterator[str]:
    """One pass can give many chunks. A write for each is slow, and fills the log once a client has left."""
    while True:
        burst = [await ready.get(), *(ready.get_nowait() for _ in range(ready.qsize()))]
        yield "".join(burst)
        if burst[-1] == _END:
            return


def _event(data: Any) -> str:
    return f"data: {json.dumps(data)}\n\n"
