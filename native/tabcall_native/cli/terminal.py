"""A run, as the terminal shows it."""

import json
import re
import signal
from typing import Any

from rich.console import Console

from tabcall.events import (
    CallRunning,
    Event,
    ReasoningDelta,
    Replied,
    Result,
    TextDelta,
    ToolCall,
    ToolResult,
    Trimmed,
)
from tabcall.tools import present

_PLAIN: dict[str, Any] = {"markup": False, "emoji": False, "highlight": False, "soft_wrap": True}
answers = Console(**_PLAIN)
notes = Console(stderr=True, **_PLAIN)
"""All but the answer goes to stderr, so that the answer can be piped."""

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SHOWN_OF_A_RESULT = 2_000
_ENDINGS = {
    "length": "The reply reached the token limit. Raise max_tokens, or use a larger context.",
    "repetition": "The model began to repeat itself, and was stopped. Try other words.",
    "max_steps": "The run reached max_steps before the model answered. Raise it in the app.",
    "max_retries": "The model's calls kept going wrong, so the run ended. Try other words.",
    "cancelled": "Stopped.",
}


def printable(text: str) -> str:
    """Text with no power over the terminal: it cannot move the cursor, or disguise a call."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def spell(call: ToolCall) -> str:
    arguments = (f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in call.arguments.items())
    return printable(f"{call.name}({', '.join(arguments)})")


def ask_approval(call: ToolCall) -> bool:
    # asyncio's handler only notes a Ctrl-C, which would leave the question waiting.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        answer = notes.input(f"Run {spell(call)}? [y/N] ", markup=False, emoji=False)
    except EOFError:
        return False
    finally:
        signal.signal(signal.SIGINT, handler)
    return answer.strip().lower() in ("y", "yes")


class Printer:
    """Shows the events of one run."""

    def __init__(self) -> None:
        self._called = False

    def show(self, event: Event) -> None:
        match event:
            case TextDelta(text):
                answers.print(printable(text), end="")
            case ReasoningDelta(text):
                notes.print(printable(text), end="", style="dim italic")
            case Replied(reply):
                self._called = bool(reply.tool_calls)
                if reply.reasoning:
                    notes.print()
                if reply.content:
                    answers.print()
            case CallRunning(call):
                notes.print(f"-> {spell(call)}", style="cyan")
            case ToolResult(call, status, content):
                if status == "invalid":
                    notes.print(f"-> {spell(call)}", style="yellow")
                more = " [...]" if len(content) > _SHOWN_OF_A_RESULT else ""
                notes.print(f"<- {printable(content[:_SHOWN_OF_A_RESULT])}{more}", style="dim")
            case Trimmed(turns, results):
                notes.print(
                    f"To fit the context: {turns} old turns left out, {results} results cut.", style="dim"
                )
            case Result():
                self._finish(event)

    def _finish(self, result: Result) -> None:
        if result.finish_reason == "stop" and self._called:  # A final tool's result.
            answers.print(printable(present(result.output)[0]))
        if result.finish_reason == "tool_calls":
            notes.print(f"No function is paired with {spell(result.tool_calls[-1])}.", style="yellow")
        if ending := _ENDINGS.get(result.finish_reason):
            notes.print(ending, style="yellow")
