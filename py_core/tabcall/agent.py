"""The entry to the library: a model with tools."""

from collections.abc import Iterable
from typing import Any

from tabcall.dispatch import Approver, Dispatcher
from tabcall.errors import RequestError
from tabcall.events import Message, Result
from tabcall.host import provided
from tabcall.messages import normalize
from tabcall.model import Model, Request
from tabcall.run import Run
from tabcall.settings import Settings
from tabcall.state import copy_state
from tabcall.steps import Steps
from tabcall.tools import as_tools
from tabcall.transcript import Transcript, unanswered


class Agent:
    """A model with tools. It holds no conversation, so one agent can serve many.

    Args:
        tools: Anything that `Tool` takes.
        max_steps: The most replies in one run.
        max_retries: The most times in a row that the model may try again after a call went wrong.
        approve: Asked about each call to a tool that `requires_approval`. Without it those are refused.
        state: What a new conversation's `State` starts as.
        settings: Fields of `Settings`, as defaults for every run.
    """

    def __init__(
        self,
        model: Model,
        tools: Iterable[Any] = (),
        *,
        instructions: str | None = None,
        max_steps: int | None = None,
        max_retries: int = 3,
        approve: Approver | None = None,
        state: dict[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        if not isinstance(model, Model):
            raise RequestError(f"An agent needs a loaded model, not {model!r}. Pass `load_model(...)`.")
        self.model, self.tools, self.instructions = model, as_tools(tools), instructions
        self.max_steps = 8 if max_steps is None else max_steps
        self.max_retries, self.approve, self.state = max_retries, approve, copy_state(state or {})
        self.settings = Settings().override(settings)
        for name, count, least in ("max_steps", self.max_steps, 1), ("max_retries", max_retries, 0):
            if not isinstance(count, int) or count < least:
                raise RequestError(f"{name} cannot be {count!r}. Give a whole number, {least} or more.")
        if not (approve is None or callable(approve)):
            raise RequestError(f"approve cannot be {approve!r}. Pass a function that takes the call.")

    async def run(self, prompt: str | None = None, **options: Any) -> Result:
        """Run to the end. It takes what `stream` takes."""
        run = self.stream(prompt, **options)
        async for _ in run:
            pass
        return run.result

    def run_sync(self, prompt: str | None = None, **options: Any) -> Result:
        """`run`, for native code that is not async. It works in a notebook too."""
        result: Result = provided("run_sync")(self.run(prompt, **options))
        return result

    def stream(
        self,
        prompt: str | None = None,
        *,
        history: Iterable[Any] | Result | None = None,
        state: dict[str, Any] | None = None,
        **settings: Any,
    ) -> Run:
        """Start a run, to iterate for its events. `history` and `state` are never changed.

        `history` is a list of messages, or an earlier `Result`, which also brings its state.
        Without a prompt, the model goes on from the history. Raises `RequestError`.
        """
        if isinstance(history, Result):
            state = history.state if state is None else state
            messages = normalize(history.messages)
            messages += unanswered(messages)
        else:
            messages = normalize(history)
        if isinstance(prompt, list) and any(isinstance(part, dict) and "role" in part for part in prompt):
            raise RequestError("The prompt is a list of messages. Pass it as `history=`.")
        if prompt is not None:
            messages += normalize([{"role": "user", "content": prompt}])
        if not messages:
            raise RequestError("There is nothing to reply to. Pass a prompt or a history.")
        request = self._request([], self.settings.override(settings))
        request.offered()
        transcript = Transcript(messages, copy_state(self.state if state is None else state))
        steps = Steps(self.model, request, transcript, Dispatcher(self.tools, self.approve, transcript.state))
        return Run(steps.events(self.max_steps, self.max_retries), transcript)

    async def warm(self) -> None:
        """Have the model read the instructions and tools now, so that the first answer comes sooner."""
        await self.model.warm(self._request([{"role": "user", "content": ""}], self.settings))

    def _request(self, messages: list[Message], settings: Settings) -> Request:
        system = [{"role": "system", "content": self.instructions}] if self.instructions else []
        return Request(system + messages, [tool.definition for tool in self.tools], settings)
