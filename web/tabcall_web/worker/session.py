"""The jobs that the page can give Python. Each takes JSON text, and emits JSON text."""

import asyncio
import json
import random
import signal
import sys
import time
import traceback
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from pathlib import Path
from typing import Any, Self
from urllib.request import build_opener, install_opener

from tabcall import Agent, App, completions
from tabcall.errors import TabcallError
from tabcall.events import CallRunning, Replied, Result, ToolResult
from tabcall.model import Model
from tabcall.wire import dump_event, load_request

from .apps import Apps, describe
from .bridge import Page
from .runs import Order, dump_result
from .sleeping import stoppable
from .urls import BrowserHandler
from .workspace import Workspace


class Session:
    def __init__(self, page: Page, model: Model, apps: Apps, workspace: Workspace) -> None:
        self._page, self.model, self._apps, self._workspace = page, model, apps, workspace
        self._tasks: dict[int, asyncio.Task[Any]] = {}
        self._in_app_code: set[int] = set()

    @classmethod
    def in_pyodide(cls, page: Page, model: Model) -> Self:
        random.seed()  # The snapshot would have each visit draw the same numbers.
        # Each boot adds "", by which a file that the user drops into the working folder could be imported.
        sys.path[:] = filter(None, sys.path)
        session = cls(page, model, Apps(Path("/apps")), Workspace(Path("/workspace")))
        signal.signal(signal.SIGINT, lambda *_: session.interrupt(page.interrupted_job()))
        time.sleep = stoppable(time.sleep)
        install_opener(build_opener(BrowserHandler(page)))
        return session

    def replace_files(self, entries: Any) -> str | None:
        """Takes a JavaScript array of `Entries`, and gives a fault as `perform` does."""
        try:
            self._workspace.replace((name, data and bytes(data)) for name, data in entries.to_py())
        except (TabcallError, OSError) as error:
            return _fault(error)
        return None

    def perform(self, job: int, verb: str, request: str) -> Awaitable[str | None]:
        """Start a job. Its outcome is the JSON of a `Fault`, or nothing if it finished or was stopped."""
        outcome: asyncio.Future[str | None] = asyncio.Future()

        def end(task: asyncio.Task[None]) -> None:
            del self._tasks[job]
            error = None if task.cancelled() else task.exception()
            outcome.set_result(_fault(error) if error else None)

        work: Callable[[int, str], Any] = getattr(self, f"_{verb}")
        self._tasks[job] = asyncio.ensure_future(work(job, request))
        self._tasks[job].add_done_callback(end)
        return outcome

    def cancel(self, job: int) -> None:
        if job in self._tasks:
            self._tasks[job].cancel()

    def interrupt(self, job: int) -> None:
        """Handles a signal. It breaks only into the app's code, since ours awaits soon enough."""
        if job in self._in_app_code and asyncio.current_task() is self._tasks[job]:
            raise asyncio.CancelledError

    async def _define(self, job: int, request: str) -> None:
        file = json.loads(request)
        self._page.emit(job, json.dumps(describe(self._open(job, file), **file)))

    async def _warm(self, job: int, request: str) -> None:
        await self._agent(job, Order(**json.loads(request))).warm()

    async def _run(self, job: int, request: str) -> None:
        order = Order(**json.loads(request))
        state = None if order.state is None else json.loads(order.state)
        run = self._agent(job, order).stream(order.prompt, history=order.history, state=state)
        self._page.emit(job, dump_result("Checkpoint", run.result))
        try:
            async for event in run:
                self._in_app_code.discard(job)
                if isinstance(event, ToolResult):
                    self._share_files(job)
                if not isinstance(event, Result):
                    self._page.emit(job, dump_event(event))
                if isinstance(event, Replied | CallRunning | ToolResult):
                    self._page.emit(job, dump_result("Checkpoint", run.result))
                if isinstance(event, CallRunning):
                    self._in_app_code.add(job)
        except asyncio.CancelledError:
            self._share_files(job)
        finally:
            self._in_app_code.discard(job)
            await run.aclose()
        self._page.emit(job, dump_result("Result", run.result))

    async def _complete(self, job: int, request: str) -> None:
        body = json.loads(request)
        if not body.get("stream"):
            self._page.emit(job, json.dumps(await completions.complete(self.model, body)))
            return
        async with aclosing(completions.stream(self.model, body)) as chunks:
            async for chunk in chunks:
                self._page.emit(job, json.dumps(chunk))

    async def _generate(self, job: int, request: str) -> None:
        async with aclosing(self.model.generate(load_request(request))) as events:
            async for event in events:
                self._page.emit(job, dump_event(event))

    async def _prefill(self, job: int, request: str) -> None:
        await self.model.warm(load_request(request))

    def _open(self, job: int, file: dict[str, str]) -> App:
        self._workspace.lend(self._apps.folder(file["file_name"]))
        self._in_app_code.add(job)
        try:
            return self._apps.open(**file)
        finally:
            self._in_app_code.discard(job)

    def _agent(self, job: int, order: Order) -> Agent:
        app = self._open(job, order.app) if order.app else App()
        return order.agent(app, self.model, partial(self._page.ask, job))

    def _share_files(self, job: int) -> None:
        if (entries := self._workspace.changed()) is not None:
            self._page.files_changed(job, entries)


def _fault(error: BaseException) -> str:
    if not isinstance(error, TabcallError):
        traceback.print_exception(error)
    line = getattr(error, "line", None)
    return json.dumps({"name": type(error).__name__, "message": str(error), "line": line})
