"""A real site in a headless Chromium, to which native code gives jobs."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from typing import Any, TypeVar

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page, async_playwright

from tabcall import errors
from tabcall.errors import ModelError
from tabcall_export.progress import announce
from tabcall_native.chromium import FLAGS, WEBGPU_FLAGS, find_chromium
from tabcall_web import SiteServer

T = TypeVar("T")

_HOST = """<!doctype html><title>tabcall</title><script>
const stoppers = new Map();
const faultOf = (work) => work.then(() => null, ({ name, message }) => ({ name, message }));

function begin([context, device]) {
  const onDevice = ({ device, reason }) => settle(device, reason);
  const options = { context: context ?? undefined, device, onDevice };
  window.tabcall = import("./tabcall.js").then(({ load }) => load(options));
  return faultOf(tabcall);
}

async function perform([id, verb, request, clean]) {
  const { signal } = stoppers.set(id, new AbortController()).get(id);
  let delivered;
  const emit = (event) => (delivered = deliver(id, event));
  const ask = (_, call) => answer(id, call);
  const files = clean ? {} : undefined;
  const fault = await faultOf((await tabcall).perform({ verb, request, emit, ask, files, signal }));
  stoppers.delete(id);
  await delivered;
  return fault;
}
</script>"""


@dataclass(frozen=True, slots=True)
class Job:
    """Its callbacks take and give JSON text, on the tab's thread."""

    verb: str
    request: str
    read: Callable[[str], None]
    approve: Callable[[str], str] = lambda call: "false"
    clean: bool = False
    """Empty the tools' working folder first."""


class Tab:
    """Playwright is tied to one event loop, and callers come from many. So it gets a thread of its own."""

    _page: Page

    def __init__(self, device: str = "wasm") -> None:
        self.device = device
        """What the model runs on. It becomes "wasm", with a note, if WebGPU cannot be had or fails."""
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._held = AsyncExitStack()
        self._jobs: dict[int, Job] = {}
        self._ids = count()

    def open(self, build: Callable[[Path], None], context: int | None = None) -> None:
        """Load the site that `build` writes into a folder."""
        site = Path(self._held.enter_context(TemporaryDirectory(prefix="tabcall-")))
        build(site)
        (site / "index.html").write_text(_HOST, "utf-8")
        self._submit(self._visit(self._held.enter_context(SiteServer(site)).url, context)).result()

    def perform(self, job: Job) -> Future[None]:
        return self._submit(self._perform(job))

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
        flags = [*FLAGS, *(WEBGPU_FLAGS if self.device == "webgpu" else [])]
        browser = await chromium.launch(executable_path=find_chromium(chromium.executable_path), args=flags)
        self._page = await (await self._held.enter_async_context(browser)).new_page()
        await self._page.expose_function("deliver", self._deliver)
        await self._page.expose_function("answer", lambda id, call: self._jobs[id].approve(call))
        await self._page.expose_function("settle", self._settle)
        await self._page.goto(url)
        _raise(await self._page.evaluate("options => begin(options)", [context, self.device]))

    async def _perform(self, job: Job) -> None:
        self._jobs[id := next(self._ids)] = job
        try:
            _raise(await self._page.evaluate("job => perform(job)", [id, job.verb, job.request, job.clean]))
        except asyncio.CancelledError:
            await self._page.evaluate("id => stoppers.get(id)?.abort()", id)
            raise
        finally:
            del self._jobs[id]

    def _settle(self, device: str, reason: str) -> None:
        if device != self.device:
            announce(reason)
        self.device = device

    def _deliver(self, id: int, event: str) -> None:
        if id in self._jobs:
            self._jobs[id].read(event)


def _raise(fault: dict[str, str] | None) -> None:
    """Raise what the page reported as the class that the core raised there."""
    if fault:
        raise getattr(errors, fault["name"], ModelError)(fault["message"])
