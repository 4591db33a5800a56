"""The `browser` back end: replies come from a real site in a headless Chromium, while tools run here."""

import asyncio
import weakref
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path
from typing import cast

from tabcall.errors import ModelError
from tabcall.events import ModelEvent
from tabcall.model import Model, Request
from tabcall.wire import dump_request, load_event
from tabcall_export import Manifest
from tabcall_native.tab import Job, Tab
from tabcall_web import build_site


class BrowserModel(Model):
    """Loads `bundle` in a browser before it returns, or raises `ModelError`."""

    def __init__(
        self, bundle: Path, context: int | None = None, format: str | None = None, device: str = "wasm"
    ) -> None:
        self.name = Manifest.read(bundle).card.name
        self._tab = Tab(device)
        self._close = weakref.finalize(self, self._tab.close)
        try:
            self._tab.open(
                partial(build_site, apps=[], bundle=bundle, page=False, format=format, link=True), context
            )
        except BaseException:
            self.close()
            raise

    @property
    def device(self) -> str:
        """What the model runs on now, which is "wasm" once WebGPU has failed."""
        return self._tab.device

    async def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        async with aclosing(self._perform("generate", request)) as events:
            async for event in events:
                yield cast(ModelEvent, load_event(event))

    async def warm(self, request: Request) -> None:
        async for _ in self._perform("prefill", request):
            pass

    def close(self) -> None:
        self._close()

    async def _perform(self, verb: str, request: Request) -> AsyncGenerator[str, None]:
        if not self._close.alive:
            raise ModelError("This model has been closed. Load it again.")
        loop, events = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def deliver(event: str | None) -> None:
            with suppress(RuntimeError):  # The reader has left, and has closed its loop.
                loop.call_soon_threadsafe(events.put_nowait, event)

        job = self._tab.perform(Job(verb, dump_request(request), deliver))
        job.add_done_callback(lambda _: deliver(None))
        try:
            while (event := await events.get()) is not None:
                yield event
            job.result()
        finally:
            job.cancel()
