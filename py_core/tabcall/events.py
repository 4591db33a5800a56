"""What a parser, a model and an agent report while they work. All of it is frozen data."""

from dataclasses import astuple, dataclass, field
from typing import Any, Literal
from uuid import uuid4

Message = dict[str, Any]
"""A chat message in OpenAI's shape."""


def new_call_id() -> str:
    return f"call_{uuid4().hex[:24]}"


# From the parser.


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ReasoningDelta:
    text: str


@dataclass(frozen=True, slots=True)
class CallStarted:
    """A call's name is known. It ends as a `ToolCall` with this id, or as `Malformed`."""

    index: int
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class ArgumentsDelta:
    """More of a call's arguments. Joined, a finished call's pieces are its arguments as JSON."""

    index: int
    text: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that parsed. It has not been validated yet."""

    name: str
    arguments: dict[str, Any]
    id: str = field(default_factory=new_call_id, compare=False)


@dataclass(frozen=True, slots=True)
class Malformed:
    """A call that was begun but cannot be read. `reason` is written for the model."""

    text: str
    reason: str


@dataclass(frozen=True, slots=True)
class Reply:
    content: str = ""
    reasoning: str = ""
    tool_calls: list[ToolCall] = field(default_factory=list)
    malformed: list[Malformed] = field(default_factory=list)


ParserEvent = TextDelta | ReasoningDelta | CallStarted | ArgumentsDelta | ToolCall | Malformed


# From the model.

FinishReason = Literal["stop", "tool_calls", "length", "repetition", "max_steps", "max_retries", "cancelled"]


@dataclass(frozen=True, slots=True)
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    """The prompt tokens that needed no work."""
    passes: int = 0
    """Forward passes, those over the prompt included."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True, slots=True)
class Trimmed:
    """This prompt leaves out the oldest `turns`, and shortens `results` tool results, to fit the context."""

    turns: int
    results: int


@dataclass(frozen=True, slots=True)
class Span:
    text: str
    control: bool
    cached: bool


@dataclass(frozen=True, slots=True)
class Prompted:
    """The exact prompt, and the tool definitions behind it. Sent under `trace`."""

    spans: tuple[Span, ...]
    tools: tuple[dict[str, Any], ...]


@dataclass(frozen=True, slots=True)
class Prefilled:
    """The model has read `done` of the prompt's `total` tokens."""

    done: int
    total: int


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    probability: float
    allowed: bool


@dataclass(frozen=True, slots=True)
class Token:
    """One token of output, out of the reply's `forward_pass`. It has `alternatives` under `trace`."""

    id: int
    text: str
    source: Literal["forced", "drafted", "chosen"]
    control: bool
    forward_pass: int
    alternatives: tuple[Alternative, ...] = ()
    steered: str = ""
    """Why the question's words, and not the model, decided this token, if they did."""


@dataclass(frozen=True, slots=True)
class Replied:
    """The last event of every reply."""

    reply: Reply
    finish_reason: FinishReason
    usage: Usage
    seconds: float = 0


ModelEvent = ParserEvent | Trimmed | Prompted | Prefilled | Token | Replied


# From the agent.


@dataclass(frozen=True, slots=True)
class Image:
    """A picture that a tool returns. The user sees it; the model reads that it was shown."""

    data: bytes
    media_type: str = "image/png"


@dataclass(frozen=True, slots=True)
class CallRunning:
    """The call is valid and approved, and its tool is about to start."""

    call: ToolCall


@dataclass(frozen=True, slots=True)
class ToolResult:
    """What came of a call. `content` is whole, even where the model reads less of it."""

    call: ToolCall
    status: Literal["ok", "invalid", "refused", "failed"]
    content: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True, slots=True)
class Result:
    """A run's outcome, and its last event. Pass `messages` and `state` to the next run to go on."""

    output: Any
    messages: list[Message]
    usage: Usage
    finish_reason: FinishReason
    tool_calls: list[ToolCall]
    """The calls that ran, or that are handed back to the caller."""
    state: dict[str, Any]


Event = ModelEvent | CallRunning | ToolResult | Result
