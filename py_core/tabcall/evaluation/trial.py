"""One reply to one case."""

from dataclasses import dataclass, field
from typing import Any

from tabcall.agent import Agent
from tabcall.errors import ModelError, TabcallError
from tabcall.evaluation.cases import Case
from tabcall.evaluation.scoring import Mistake, score
from tabcall.events import Event, Replied, ToolCall, ToolResult, Usage
from tabcall.model import Model, Request
from tabcall.settings import Settings
from tabcall.tools import Tool, as_tools


@dataclass(frozen=True, slots=True)
class Trial:
    """What a model replied. It was right if there is no `mistake`."""

    mistake: Mistake | None
    calls: list[ToolCall] = field(default_factory=list)
    """All that parsed, valid or not."""
    content: str = ""
    stopped: int = 0
    """The calls that failed to parse or to validate, and so would not have reached a tool."""
    finish_reason: str | None = None
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0

    @property
    def replied(self) -> bool:
        return self.finish_reason is not None


async def run_case(model: Model, case: Case, **settings: Any) -> Trial:
    """Score an agent's first reply. No tool runs. `settings` override the case's.

    A case that cannot be put to the model, such as one too long for it, is the mistake `error`.
    Raises `ModelError` if the model answers nothing at all, which says nothing of how well it calls.
    """
    outcome = await _first_step(model, case, settings)
    if isinstance(outcome, ModelError):
        # A server may be down, may refuse this one case, or may have been busy. A greeting tells which.
        async for _ in model.generate(
            Request([{"role": "user", "content": "Hi"}], [], Settings(max_tokens=16))
        ):
            pass
        outcome = await _first_step(model, case, settings)
    if isinstance(outcome, Exception):
        kind = "" if isinstance(outcome, TabcallError) else f"{type(outcome).__name__}: "
        return Trial(Mistake("error", f"{kind}{outcome}"))
    return _judge(case, outcome)


async def _first_step(model: Model, case: Case, settings: dict[str, Any]) -> list[Event] | Exception:
    try:
        # The agent's own guards judge each call, and then nobody is there to approve it.
        tools = [Tool(tool, requires_approval=True) for tool in as_tools(case.tools)]
        agent = Agent(model, tools, instructions=case.instructions, max_steps=1, **case.settings)
        return [event async for event in agent.stream(history=case.messages, **settings)]
    except Exception as error:  # One odd case must not cost a run of hours.
        return error


def _judge(case: Case, events: list[Event]) -> Trial:
    replied = next(event for event in events if isinstance(event, Replied))
    stopped = [event for event in events if isinstance(event, ToolResult) and event.status != "refused"]
    calls = replied.reply.tool_calls
    mistake = score(case, calls)
    if stopped and (mistake or replied.reply.malformed or not case.bfcl):
        mistake = Mistake("invalid", stopped[0].content.removeprefix("Error: "))
    return Trial(
        mistake,
        calls,
        replied.reply.content,
        len(stopped),
        replied.finish_reason,
        replied.usage,
        replied.seconds,
    )
