"""`POST /v1/chat/completions`: one request, from its body to its last byte or a hang-up."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from tabcall import completions
from tabcall.errors import RequestError
from tabcall.model import Model
from tabcall_native.api.errors import respond
from tabcall_native.api.streaming import send_events

MAX_BODY_BYTES = 16 * 2**20


class Chat:
    """Holds at most `queue` requests. The model has them take turns."""

    def __init__(self, model: Model, queue: int) -> None:
        self._model = model
        self._places = asyncio.Semaphore(queue)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            body = await _read_body(Request(scope, receive))
            if self._places.locked():
                cure = "Try again shortly, or start the server with a larger --queue."
                raise HTTPException(429, f"Too many requests are waiting. {cure}", {"Retry-After": "1"})
            async with self._places:
                await _until_hang_up(receive, self._answer(body, scope, receive, send))

    async def _answer(self, body: dict[str, Any], scope: Scope, receive: Receive, send: Send) -> None:
        if not body.get("stream"):
            await respond(await completions.complete(self._model, body))(scope, receive, send)
            return
        async with aclosing(completions.stream(self._model, body)) as chunks:
            first = await anext(chunks)  # Before the headers, so that a refusal still has its status.
            await send_events(first, chunks, send)


async def _read_body(request: Request) -> dict[str, Any]:
    """Starlette has a limit of its own, but it answers in plain text."""
    data, promised = bytearray(), int(request.headers.get("content-length", 0))
    async for part in request.stream():
        data += part
        if max(len(data), promised) > MAX_BODY_BYTES:
            raise HTTPException(413, f"The body is over {MAX_BODY_BYTES // 2**20} MiB. Send fewer messages.")
    try:
        body = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise RequestError(f"The body is not JSON: {error}. Send one JSON object, in UTF-8.") from None
    if not isinstance(body, dict):
        raise RequestError('The body must be a JSON object. Write it as {"messages": [...]}.')
    return body


async def _until_hang_up(receive: Receive, work: Coroutine[Any, Any, None]) -> None:
    """Run `work`, and cancel it if the client leaves. After the body, that is all that `receive` reports."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(receive())
    leaving.add_done_callback(lambda _: working.cancel())
    try:
        await asyncio.wait([working])
    finally:
        leaving.cancel()
    if not working.cancelled():
        working.result()
