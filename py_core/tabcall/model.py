"""The chat-level seam: messages in, events out."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from typing import Any, Self

from tabcall.events import Message, ModelEvent
from tabcall.settings import Settings


@dataclass(frozen=True, slots=True)
class Request:
    """All that one reply depends on, as plain data, so that it can cross into a page."""

    messages: list[Message]
    tools: list[dict[str, Any]] = field(default_factory=list)
    """OpenAI function-tool definitions."""
    settings: Settings = field(default_factory=Settings)


class Model(ABC):
    """Writes replies. Use it in a `with` block, or call `close`, to free what it holds."""

    @abstractmethod
    def generate(self, request: Request) -> AsyncGenerator[ModelEvent, None]:
        """Stream one reply, ending with `Replied`. Closing the stream early stops the work."""

    def close(self) -> None:  # noqa: B027  (most models hold nothing but memory)
        """Free what garbage collection would not."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
