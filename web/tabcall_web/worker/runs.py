"""A run that the page has ordered: its agent, and its events on the way back."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tabcall import Agent, App, Tool
from tabcall.dispatch import Verdict
from tabcall.errors import TabcallError
from tabcall.events import Message, Result, ToolCall
from tabcall.model import Model
from tabcall.testing import ScriptedModel
from tabcall.wire import dump_event, jsonable

from .bridge import Question

Ask = Callable[[Question, str], Awaitable[str]]
"""`Page.ask`, for one job."""


class JavaScriptError(TabcallError):
    """The page's own tool or approver threw."""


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
    script: list[str] | None = None
    """Replies in place of the model's. Only the pytest fixture sends it: `tabcall.js` has no such option."""

    def agent(self, app: App, model: Model, ask: Ask) -> Agent:
        async def approve(call: ToolCall) -> Verdict:
            verdict: Verdict = await _answer(ask, "approve", call)
            return verdict

        tools = [*app.tools, *(_javascript_tool(ask, **tool) for tool in self.tools)]
        approver = approve if self.can_approve else None
        model = model if self.script is None else ScriptedModel(self.script)
        return app.agent(model, tools=tools, approve=approver, **self.overrides, **self.settings)


async def _answer(ask: Ask, question: Question, call: ToolCall) -> Any:
    try:
        return json.loads(await ask(question, dump_event(call)))
    except Exception as error:
        raise JavaScriptError(str(error).removeprefix("Error: ")) from None


def _javascript_tool(ask: Ask, requires_approval: bool = False, final: bool = False, **function: Any) -> Tool:
    async def run(**arguments: Any) -> Any:
        return await _answer(ask, "tool", ToolCall(function["name"], arguments))

    definition = {"type": "function", "function": function}
    return Tool(definition, run=run, requires_approval=requires_approval, final=final)


def dump_result(kind: str, result: Result) -> str:
    """A `Result` or a `Checkpoint` of `api.ts`."""
    exact = {f"{name}_json": json.dumps(jsonable(getattr(result, name))) for name in ("output", "state")}
    return json.dumps(json.loads(dump_event(result)) | exact | {"kind": kind})
