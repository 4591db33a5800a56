"""From a call to its result: look up, validate, approve, run. Whatever goes wrong is the result."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from inspect import isawaitable
from typing import Any, Literal

from tabcall.errors import InvalidArguments, ModelRetry, RequestError
from tabcall.events import CallRunning, ToolCall, ToolResult
from tabcall.state import copy_state
from tabcall.tools import Tool, present
from tabcall.wire import jsonable

Verdict = bool | dict[str, Any]
Approver = Callable[[ToolCall], Verdict | Awaitable[Verdict]]
"""Allows a call, refuses it, or gives the arguments to run it with."""

_log = logging.getLogger("tabcall")


@dataclass(frozen=True, slots=True)
class Outcome:
    result: ToolResult
    value: Any = None


def fault(call: ToolCall, status: Literal["invalid", "refused", "failed"], message: str) -> Outcome:
    return Outcome(ToolResult(call, status, f"Error: {message}"))


class Dispatcher:
    """Answers the calls of one run, and remembers enough that no retry repeats a side effect."""

    def __init__(self, tools: Sequence[Tool], approve: Approver | None, state: dict[str, Any]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self._approve, self._state = approve, state
        self._succeeded: list[tuple[set[str], Outcome]] = []
        self._repeatable: list[tuple[set[str], Outcome]] = []
        self._crashed: dict[str, Outcome] = {}
        self._refused: dict[str, Outcome] = {}

    def begin_step(self, *, retry: bool) -> None:
        """A model that corrects one call often writes the others again. They keep their first results."""
        self._repeatable = self._succeeded[::-1] if retry else []

    async def answer(self, call: ToolCall) -> AsyncIterator[CallRunning | Outcome]:
        """Yield the call's outcome, after `CallRunning` if its tool starts. Nothing if it is the caller's."""
        key = _key(call)
        if outcome := self._invalid(call) or self._known(key, call):
            yield outcome
            return
        tool = self.tools[call.name]
        if not (tool.runnable or tool.final):
            return
        verdict = await self._verdict(call) if tool.requires_approval else True
        if isinstance(verdict, dict):
            call = replace(call, arguments=jsonable(verdict))  # They enter the history.
            if outcome := self._invalid(call):
                yield outcome
                return
        elif verdict is not True:
            who = (
                "The user refused this call"
                if self._approve
                else "This call needs approval, and nobody can give it"
            )
            self._refused[key] = fault(call, "refused", f"{who}, so it did not run. Do not try it again.")
            yield self._refused[key]
            return
        await asyncio.sleep(0)  # A cancel that came while a sync tool or approver ran lands before this call.
        yield CallRunning(call)
        before = copy_state(self._state)
        # After an edit, a model may repeat its own words or the history's.
        outcome = await self._run(tool, call, {key, _key(call)})
        yield self._settle_state(call, before) or outcome

    def _invalid(self, call: ToolCall) -> Outcome | None:
        if call.name not in self.tools:
            cure = f"Use one of: {', '.join(self.tools)}." if self.tools else "Answer without tools."
            return fault(call, "invalid", f"There is no tool named {call.name!r}. {cure}")
        try:
            self.tools[call.name].validate(call.arguments)
        except InvalidArguments as error:
            return fault(call, "invalid", str(error))
        except Exception as error:  # A validator is the tool author's code too.
            return _crash(call, error)
        return None

    def _known(self, key: str, call: ToolCall) -> Outcome | None:
        known = self._refused.get(key) or self._crashed.get(key)
        for index, (earlier, _) in enumerate(self._repeatable):
            if key in earlier:
                known = self._repeatable.pop(index)[1]
                break
        return known and replace(
            known, result=replace(known.result, call=replace(known.result.call, id=call.id))
        )

    async def _verdict(self, call: ToolCall) -> Verdict:
        verdict = self._approve(deepcopy(call)) if self._approve else False
        return await verdict if isawaitable(verdict) else verdict

    async def _run(self, tool: Tool, call: ToolCall, keys: set[str]) -> Outcome:
        try:
            value = await tool.call(call.arguments, state=self._state)
            outcome = Outcome(ToolResult(call, "ok", *present(value)), value)
        except ModelRetry as error:
            return fault(call, "failed", str(error))
        except (Exception, SystemExit) as error:
            # It may have done half its work, so the same call waits until another has changed something.
            crash = _crash(call, error)
            self._crashed |= dict.fromkeys(keys, crash)
            return crash
        self._crashed.clear()
        again = replace(
            outcome.result, content=f"Already done, so not run again. It gave: {outcome.result.content}"
        )
        self._succeeded.append((keys, replace(outcome, result=again)))
        return outcome

    def _settle_state(self, call: ToolCall, before: dict[str, Any]) -> Outcome | None:
        """Keep the state as JSON. If the tool left anything else in it, go back to `before` and say so."""
        try:
            kept, outcome = copy_state(self._state), None
        except RequestError as error:
            kept, outcome = (
                before,
                fault(call, "failed", f"The tool ran, but its state was not kept: {error}"),
            )
        self._state.clear()
        self._state.update(kept)
        return outcome


def _key(call: ToolCall) -> str:
    return json.dumps([call.name, call.arguments], sort_keys=True)


def _crash(call: ToolCall, error: BaseException) -> Outcome:
    _log.info("The tool %s raised an exception.", call.name, exc_info=error)
    return fault(call, "failed", f"{type(error).__name__}: {error}")
