"""The `browser` back end: replies come from a real site in a headless Chromium, while tools run here."""

import asyncio
import weakref
from collections.abc import AsyncGenerator, Callable, Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack, aclosing, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar, cast

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, async_playwright
from tabcall import errors
from tabcall.errors import ModelError
from tabcall.events import ModelEvent
from tabcall.model import Model, Request
from tabcall.wire import dump_request, load_event
from tabcall_web import SiteServer, build_site

from tabcall_native.chromium import FLAGS, find_chromium

T = TypeVar("T")

_HOST = """<!doctype html><title>tabcall</title><script>
const stoppers = new Map();
const faultOf = (work) => work.then(() => null, ({ name, message }) => ({ name, message }));

function begin(context) {
  window.tabcall = import("./tabcall.js").then(({ load }) => load({ context: context ?? undefined }));
  return faultOf(tabcall);
}

async function perform([id, verb, request]) {
  const { signal } = stoppers.set(id, new AbortController()).get(id);
  let delivered;
  const emit = (event) => (delivered = deliver(id, event));
  const fault = await faultOf((await tabcall).perform({ verb, request, emit, signal }));
  stoppers.delete(id);
  await delivered;
  return fault;
}
</script>"""


class BrowserModel(Model):
    """Loads `bundle` in a browser before it returns, or raises `ModelError`."""

    def __init__(self, bundle: Path, context: int | None = None, format: str | None = None) -> None:
        self._tab = _Tab()
        self._close = weakref.finalize(self, self._tab.close)
        try:
            self._tab.open(bundle, context, format)
        except BaseException:
            self.close()
            raise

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

        job = self._tab.perform(verb, dump_request(request), deliver)
        job.add_done_callback(lambda _: deliver(None))
        try:
            while (event := await events.get()) is not None:
                yield event
            job.result()
        finally:
            job.cancel()


class _Tab:
    """Playwright is tied to one event loop, and callers come from many. So it gets a thread of its own."""

    _page: Page

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._held = AsyncExitStack()
        self._readers: dict[int, Callable[[str], None]] = {}
        self._ids = count()

    def open(self, bundle: Path, context: int | None, format: str | None) -> None:
        site = Path(self._held.enter_context(TemporaryDirectory(prefix="tabcall-")))
        build_site(site, [], bundle, page=False, format=format, link=True)
        (site / "index.html").write_text(_HOST, "utf-8")
        self._submit(self._visit(self._held.enter_context(SiteServer(site)).url, context)).result()

    def perform(self, verb: str, request: str, reader: Callable[[str], None]) -> Future[None]:
        return self._submit(self._perform(verb, request, reader))

    def close(self) -> None:
        with suppress(Exception):  # Ctrl-C reaches Playwright's driver too, which is then gone already.
            self._submit(self._held.aclose()).result(timeout=30)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        async def explained() -> T:
            try:
                return await work
            except PlaywrightError as error:
                raise ModelError(
                    f"The browser failed: {error.message.splitlines()[0]}. "
                    "Check that Chromium starts and has memory enough, then load the model again."
                ) from error

        return asyncio.run_coroutine_threadsafe(explained(), self._loop)

    async def _visit(self, url: str, context: int | None) -> None:
        chromium = (await self._held.enter_async_context(async_playwright())).chromium
        browser = await chromium.launch(executable_path=find_chromium(chromium.executable_path), args=FLAGS)
        self._page = await (await self._held.enter_async_context(browser)).new_page()
        await self._page.expose_function("deliver", self._deliver)
        await self._page.goto(url)
        _raise(await self._page.evaluate("context => begin(context)", context))

    async def _perform(self, verb: str, request: str, reader: Callable[[str], None]) -> None:
        job = next(self._ids)
        self._readers[job] = reader
        try:
            _raise(await self._page.evaluate("job => perform(job)", [job, verb, request]))
        except asyncio.CancelledError:
            await self._page.evaluate("id => stoppers.get(id)?.abort()", job)
            raise
        finally:
            del self._readers[job]

    def _deliver(self, job: int, event: str) -> None:
        if job in self._readers:
            self._readers[job](event)


def _raise(fault: dict[str, str] | None) -> None:
    """Raise what the page reported as the class that the core raised there."""
    if fault:
        raise getattr(errors, fault["name"], ModelError)(fault["message"])
