"""What is timed, and what a timing holds."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

from peers.questions import Question
from tabcall.events import ToolCall

OPEN, CLOSE = "<tool_call>", "</tool_call>"
LONGEST_REPLY = 100


@dataclass(frozen=True, kw_only=True)
class Timing:
    """One reply, up to the end of its first call if it makes one."""

    seconds: float
    first_token: float
    """Seconds until the first token is shown. Steering holds back a call that it may take back."""
    prompt_tokens: int
    cached_tokens: int
    written_tokens: int
    passes: int
    """From the pass that gives the first token on."""
    text: str

    @property
    def call(self) -> ToolCall | None:
        return first_call(self.text)


def first_call(text: str) -> ToolCall | None:
    """The first call in `text`, as soon as its brace closes. Every side is read by this one rule."""
    _, brace, rest = text.partition(OPEN)[2].partition("{")
    try:
        call, _ = json.JSONDecoder(strict=False).raw_decode(brace + rest)
        return ToolCall(call["name"], dict(call["arguments"]))
    except (ValueError, KeyError, TypeError):
        return None


class Contender(ABC):
    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def reply(self, question: Question, *, max_tokens: int = LONGEST_REPLY, steps: int = 1) -> list[Timing]:
        """With two steps, a call is given its result, and the reply to that is timed too."""

    @abstractmethod
    def forget(self) -> None:
        """Empty the cache."""

    def prepare(self, question: Question) -> None:
        """Leave in the cache all that comes before the question's own words, and nothing of them."""
        self.reply(replace(question, text=""), max_tokens=1)
