"""The runs of one test on one back end."""

import json
import shutil
from collections.abc import Callable, Iterable
from contextlib import chdir
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

from tabcall import App, Result, ToolCall
from tabcall.dispatch import Verdict
from tabcall.messages import normalize
from tabcall.testing import ScriptedModel, ScriptedReply, write_script
from tabcall.wire import dump_event, jsonable, load_event
from tabcall_native.app_testing.stage import Stage
from tabcall_native.cli.options import read_app
from tabcall_web.companions import Companions
from tabcall_web.worker.runs import Order

Approve = Callable[[ToolCall], Verdict]


class AppRunner:
    """Each app's globals and working folder start afresh, and then last from one run to the next."""

    def __init__(self, backend: str, stage: Stage, scratch: Path) -> None:
        self._backend, self._stage, self._scratch = backend, stage, scratch
        self._native: dict[Path, App] = {}
        self._opened: set[Path] = set()

    def __call__(
        self,
        app: str | Path,
        prompt: str | None = None,
        *,
        script: Iterable[ScriptedReply] | None = None,
        history: Iterable[Any] | Result | None = None,
        state: dict[str, Any] | None = None,
        approve: Approve | None = None,
        instructions: str | None = None,
        max_steps: int | None = None,
        **settings: Any,
    ) -> Result:
        """Run an app file, with `script` in place of a model if there is one. The rest is as for `Agent`.

        On every back end the result's `output` and `state` are JSON data.
        """
        if isinstance(history, Result):
            state = history.state if state is None else state
            history = history.messages
        order = Order(
            prompt=prompt,
            history=normalize(list(history)) if history else None,
            state=None if state is None else json.dumps(jsonable(state)),
            overrides={"instructions": instructions, "max_steps": max_steps},
            settings=settings,
            can_approve=approve is not None,
            script=None if script is None else write_script(script),
        )
        run = self._in_page if self._backend == "browser" else self._natively
        return cast(Result, load_event(run(Path(app).absolute(), order, approve)))

    def _natively(self, path: Path, order: Order, approve: Approve | None) -> str:
        if path not in self._native:  # Tools work on copies, as they do in a page.
            for name, file in Companions(path).files.items():
                (self._scratch / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, self._scratch / name)
        model = self._stage.model(self._backend) if order.script is None else ScriptedModel(order.script)
        with chdir(self._scratch):
            if path not in self._native:
                self._native[path] = read_app(path)
            agent = self._native[path].agent(model, approve=approve, **order.overrides, **order.settings)
            state = None if order.state is None else json.loads(order.state)
            return dump_event(agent.run_sync(order.prompt, history=order.history, state=state))

    def _in_page(self, path: Path, order: Order, approve: Approve | None) -> str:
        from tabcall_native.tab import Job

        tab, source = self._stage.tab(path, scripted=order.script is not None)
        # The page runs a file again only when its source differs.
        app = {"file_name": path.name, "source": f"{source}\n# {self._scratch.name}\n"}
        events: list[str] = []
        raised: list[BaseException] = []

        def verdict(call: str) -> str:
            try:
                return json.dumps(approve(cast(ToolCall, load_event(call))) if approve else False)
            except BaseException as error:  # Such as a failed assertion, which belongs to the test.
                raised.append(error)
                return "false"

        request = json.dumps(asdict(order) | {"app": app})
        done = tab.perform(Job("run", request, events.append, verdict, clean=not self._opened))
        self._opened.add(path)
        try:
            done.result()
        finally:
            done.cancel()
            if raised:
                raise raised[0]
        return events[-1]
