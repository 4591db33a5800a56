"""The built-in tool that runs the model's Python. The host supplies the interpreters."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol
from uuid import uuid4

from tabcall.errors import ToolDefinitionError
from tabcall.events import Image
from tabcall.host import provided
from tabcall.tools import State, Tool

STATE_KEY = "python"
LOST = "Variables and imports from earlier calls are gone."


@dataclass(frozen=True, slots=True)
class Outcome:
    output: str
    """What the code printed, then the value of its last line."""
    error: str | None
    figures: list[str]
    """SVG documents."""


class InterpreterLost(Exception):
    """The interpreter did not start, or died. The message is a sentence for the model."""


class CodeFailed(Exception):
    """The model's code did not run to its end."""


class Interpreter(Protocol):
    async def run(self, code: str, seconds: float, max_output: int) -> Outcome:
        """Raise `TimeoutError` past `seconds`, loading not counted, or `InterpreterLost`."""

    def close(self) -> None:
        """End at once whatever is running."""


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """A host's interpreters: one for each conversation, for the `capacity` most recent."""

    start: Callable[[], Interpreter]
    isolated: bool
    """Whether code is kept from the user's network and data, and so may run without approval."""
    capacity: int
    idle: dict[str, Interpreter] = field(default_factory=dict)

    def keep(self, interpreter: Interpreter) -> str:
        """Return a ticket that is good for one call, so that two branches of a conversation never share."""
        self.idle[ticket := uuid4().hex] = interpreter
        for oldest in list(self.idle)[: -self.capacity]:
            self.idle.pop(oldest).close()
        return ticket


@dataclass(frozen=True, kw_only=True)
class PythonCall:
    """The function behind the tool."""

    sandbox: Sandbox
    seconds: float
    max_output: int

    async def run(self, code: str, state: State) -> str | Image | list[str | Image]:
        """Run Python code, to calculate, work with files, or draw plots with matplotlib.

        Args:
            code: The program. Use print() to see a value.
        """
        ticket = state.get(STATE_KEY)
        interpreter = self.sandbox.idle.pop(str(ticket), None)
        notice = f"Python was restarted before this call. {LOST}\n" if ticket and not interpreter else ""
        outcome = await self._run(interpreter or self.sandbox.start(), code, state)
        text = notice + outcome.output
        if outcome.error is not None:
            raise CodeFailed(f"{text.rstrip()}\n{outcome.error}".lstrip())
        if not outcome.output.strip() and not outcome.figures:
            text += "The code ran and printed nothing."
        figures = [Image(svg.encode(), "image/svg+xml") for svg in outcome.figures]
        parts: list[str | Image] = [text.rstrip(), *figures] if text.strip() else [*figures]
        return parts[0] if len(parts) == 1 else parts

    async def _run(self, interpreter: Interpreter, code: str, state: State) -> Outcome:
        try:
            outcome = await interpreter.run(code, self.seconds, self.max_output)
        except BaseException as problem:
            interpreter.close()
            if not isinstance(problem, TimeoutError | InterpreterLost):
                raise  # A cancel. Its stale ticket makes the next call tell of the restart.
            state.pop(STATE_KEY, None)
            reason = str(problem) or f"The code was stopped at its time limit of {self.seconds:g} s."
            raise CodeFailed(f"{reason} {LOST}") from None
        state[STATE_KEY] = self.sandbox.keep(interpreter)
        return outcome


def python_tool(*, name: str = "run_python", seconds: float = 30, max_output: int = 10_000) -> Tool:
    """A tool that runs the model's code, and returns what it printed, its last value and its figures.

    Variables last for the conversation. A call may take `seconds`, and its text is cut to `max_output`
    characters. In the page the code runs in a sandbox; natively it runs in a subprocess, after approval.
    """
    if not (0 < seconds <= 86_400 and max_output > 0):
        raise ToolDefinitionError(
            "python_tool needs `seconds` above 0 and up to a day, and `max_output` above 0."
        )
    sandbox: Sandbox = provided("sandbox")
    call = PythonCall(sandbox=sandbox, seconds=seconds, max_output=max_output)
    return Tool(call.run, name=name, requires_approval=not sandbox.isolated)
