"""The loop: ask the model, answer its calls, and ask again until it is done."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field, replace
from textwrap import shorten

from tabcall.dispatch import Dispatcher, Outcome, fault
from tabcall.errors import ContextOverflow
from tabcall.events import (
    CallRunning,
    CallStarted,
    Event,
    FinishReason,
    Malformed,
    Replied,
    TextDelta,
    ToolCall,
)
from tabcall.messages import instructed
from tabcall.model import Model, Request
from tabcall.transcript import Transcript


@dataclass
class _Step:
    """One reply, and what came of its calls."""

    tool_choice: str
    finish_reason: FinishReason = "stop"
    calls: list[ToolCall] = field(default_factory=list)
    unreadable: dict[str, Malformed] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)
    handed_back: list[ToolCall] = field(default_factory=list)

    @property
    def went_wrong(self) -> bool:
        return any(outcome.result.status != "ok" for outcome in self.outcomes)


@dataclass(frozen=True, slots=True)
class Steps:
    model: Model
    request: Request
    """The tools and settings of every step, with the agent's instructions as its messages."""
    transcript: Transcript
    dispatcher: Dispatcher

    async def events(self, max_steps: int, max_retries: int) -> AsyncGenerator[Event, None]:
        step, retries = _Step(self.request.settings.tool_choice), 0
        for number in range(max_steps):
            try:
                async with aclosing(self._ask(step)) as reply:
                    async for event in reply:
                        yield event
            except ContextOverflow:
                if number == 0:
                    raise
                self.transcript.finish_reason = "length"  # Tools have run: an exception would lose that.
                return
            self.dispatcher.begin_step(retry=retries > 0)
            async with aclosing(self._answer(step)) as answers:
                async for event in answers:
                    yield event
            retries = retries + 1 if step.went_wrong else 0
            if reason := self._conclude(step) or ("max_retries" if retries > max_retries else None):
                self.transcript.finish_reason = reason
                return
            step = _Step(self._next_choice(step))
        self.transcript.finish_reason = "max_steps"

    async def _ask(self, step: _Step) -> AsyncGenerator[Event, None]:
        settings = self.request.settings.model_copy(update={"tool_choice": step.tool_choice})
        messages = instructed(self.transcript.messages, *(m["content"] for m in self.request.messages))
        begun: CallStarted | None = None
        async with aclosing(self.model.generate(Request(messages, self.request.tools, settings))) as events:
            async for event in events:
                match event:
                    case TextDelta():
                        self.transcript.add_text(event.text)
                    case CallStarted():
                        begun = event
                    case ToolCall():
                        begun = None
                        step.calls.append(event)
                    case Malformed():
                        # It enters the history as a call without arguments, so that a result can say why.
                        call = ToolCall(begun.name, {}, begun.id) if begun else ToolCall("unknown", {})
                        begun, step.unreadable[call.id] = None, event
                        step.calls.append(call)
                    case Replied():
                        step.finish_reason = event.finish_reason
                        self.transcript.usage += event.usage
                        self.transcript.add_reply(replace(event.reply, tool_calls=step.calls))
                yield event

    async def _answer(self, step: _Step) -> AsyncGenerator[Event, None]:
        for index, call in enumerate(step.calls):
            outcome = self._against_the_rules(step, index)
            if not outcome:
                async for progress in self.dispatcher.answer(call):
                    if isinstance(progress, CallRunning):
                        self.transcript.start_call(progress.call)
                        try:
                            yield progress
                        except GeneratorExit:  # Stopped on this very event, so the tool never started.
                            self.transcript.withdraw_call()
                            raise
                    else:
                        outcome = progress
            if outcome:
                step.outcomes.append(outcome)
                self.transcript.add_result(outcome.result)
                yield outcome.result
            else:
                step.handed_back.append(call)

    def _against_the_rules(self, step: _Step, index: int) -> Outcome | None:
        """The grammar rules these out, but it can be off, and some formats are only parsed."""
        call = step.calls[index]
        if malformed := step.unreadable.get(call.id):
            wrote = shorten(malformed.text[:1000], 300, placeholder=" ...")
            return fault(call, "invalid", f"The call did not run. {malformed.reason} You wrote: {wrote}")
        if step.tool_choice == "none":
            return fault(call, "invalid", "No tool may be called now. Answer in plain text.")
        if step.tool_choice not in ("auto", "required", call.name):
            return fault(call, "invalid", f"Only {step.tool_choice} may be called now.")
        if index and not self.request.settings.parallel_tool_calls:
            return fault(call, "invalid", "Only the first call of a reply runs. Make one call at a time.")
        return None

    def _conclude(self, step: _Step) -> FinishReason | None:
        """End the run, if this step does, and say why."""
        if step.handed_back:
            self.transcript.hand_back(step.handed_back)
            return "tool_calls"
        if step.finish_reason in ("length", "repetition"):
            return step.finish_reason
        if not step.calls:
            return "stop"
        if not step.went_wrong:
            for outcome in step.outcomes:
                if self.dispatcher.tools[outcome.result.call.name].final:
                    self.transcript.output = outcome.value
                    return "stop"
        return None

    def _next_choice(self, step: _Step) -> str:
        settings = self.request.settings
        if settings.tool_choice == "none":
            return "none"
        if settings.tool_choice == "required" and any(tool.final for tool in self.dispatcher.tools.values()):
            return "required"
        return "auto" if step.went_wrong else settings.after_result
