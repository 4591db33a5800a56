"""The chat-level seam: messages in, events out."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Self

from tabcall.errors import RequestError
from tabcall.events import Message, ModelEvent
from tabcall.settings import Settings


@dataclass(frozen=True, slots=True)
class Request:
    """All that one reply depends on, as plain data, so that it can cross into a page."""

    messages: list[Message]
    tools: list[dict[str, Any]] = field(default_factory=list)
    """OpenAI function-tool definitions."""
    settings: Settings = field(default_factory=Settings)
    response_schema: dict[str, Any] | None = None
    """The schema of the JSON object that an answer must be. As with a call, the caller validates it."""

    def offered(self) -> list[dict[str, Any]]:
        """The tools that `tool_choice` leaves. Raises `RequestError` if it asks for one that is not there."""
        choice = self.settings.tool_choice
        if choice in ("auto", "none"):
            return self.tools
        names = [tool["function"]["name"] for tool in self.tools]
        if not names:
            raise RequestError(f"tool_choice is {choice!r}, but there are no tools. Add one, or use 'auto'.")
        if choice != "required" and choice not in names:
            raise RequestError(
                f"tool_choice is {choice!r}, but no tool has that name. "
                f"Use 'auto', 'required', 'none', or one of: {', '.join(names)}."
            )
        return self.tools if choice == "required" else [self.tools[names.index(choice)]]


class Model(ABC):
    """Writes replies. Use it in a `with` block, or call `close`, to free what it holds."""

    name: str = "unnamed"

    @abstractmethod
    def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        """Stream one reply, ending with `Replied`. Closing the stream early stops the work."""

    async def warm(self, request: Request) -> None:  # noqa: B027  (only a model with a cache gains)
        """Read the prompt ahead of time, so that a request that starts alike is answered sooner."""

    def close(self) -> None:  # noqa: B027  (most models hold nothing but memory)
        """Free what garbage collection would not."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
