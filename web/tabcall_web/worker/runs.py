"""A run that the page has ordered: its agent, and its events on the way back."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tabcall import Agent, App, Tool
from tabcall.dispatch import Verdict
from tabcall.events import Message, Result, ToolCall
from tabcall.model import Model
from tabcall.wire import dump_event, jsonable

Ask = Callable[[Any, str], Awaitable[str]]
"""`Page.ask`, for one job."""


@dataclass(frozen=True, kw_only=True)
class Order:
    """What `orderFor` in `run.ts` sends."""

    prompt: str | None = None
    app: dict[str, str] | None = None
    tools: list[dict[str, Any]] = field(default_factory=list)
    history: list[Message] | None = None
    state: str | None = None
    overrides: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    can_approve: bool = False

    def agent(self, app: App, model: Model, ask: Ask) -> Agent:
        async def approve(call: ToolCall) -> Verdict:
            verdict: Verdict = json.loads(await ask("approve", dump_event(call)))
            return verdict

        tools = [*app.tools, *(_javascript_tool(ask, **tool) for tool in self.tools)]
        approver = approve if self.can_approve else None
        return app.agent(model, tools=tools, approve=approver, **self.overrides, **self.settings)


def _javascript_tool(ask: Ask, requires_approval: bool = False, final: bool = False, **function: Any) -> Tool:
    async def run(**arguments: Any) -> Any:
        return json.loads(await ask("tool", dump_event(ToolCall(function["name"], arguments))))

    definition = {"type": "function", "function": function}
    return Tool(definition, run=run, requires_approval=requires_approval, final=final)


def dump_result(kind: str, result: Result) -> str:
    """A `Result` or a `Checkpoint` of `api.ts`."""
    exact = {f"{name}_json": json.dumps(jsonable(getattr(result, name))) for name in ("output", "state")}
    return json.dumps(json.loads(dump_event(result)) | exact | {"kind": kind})
