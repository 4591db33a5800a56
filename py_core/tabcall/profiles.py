"""A model family's quirks, as data. Nothing else branches on which model it is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from math import inf
from typing import Any

from tabcall.coaching import brief, coach
from tabcall.coaching.weights import CallOdds, Weights
from tabcall.decode.seam import Card
from tabcall.events import Message
from tabcall.formats.syntax import Syntax
from tabcall.settings import Settings

Tools = list[dict[str, Any]]


def _as_given(messages: list[Message], tools: Tools, _: Syntax) -> tuple[list[Message], Tools]:
    return messages, tools


def _one_call_at_a_time(messages: list[Message], tools: Tools, _: Syntax) -> tuple[list[Message], Tools]:
    """Each call as its own message, followed by its result. Llama 3's template refuses several."""
    split: list[Message] = []
    waiting: dict[str, Message] = {}
    for message in messages:
        if message["role"] == "tool" and message["tool_call_id"] in waiting:
            split.append(waiting.pop(message["tool_call_id"]))
        elif message["role"] != "tool":
            split += waiting.values()
            waiting = {call["id"]: message | {"tool_calls": [call]} for call in message.get("tool_calls", ())}
        if not message.get("tool_calls"):
            split.append(message)
    return [*split, *waiting.values()], tools


@dataclass(frozen=True, kw_only=True)
class Profile:
    format: str
    adapt: Callable[[list[Message], Tools, Syntax], tuple[list[Message], Tools]] = _as_given
    """Rewrites a conversation and its tools into what the chat template can take."""
    steering: Weights | None = None
    """How far the question's own words may overrule the model."""
    template_variables: Mapping[str, Any] = field(default_factory=dict)

    def variables(self, settings: Settings) -> dict[str, Any]:
        today = date.today().strftime("%d %b %Y")
        return {"enable_thinking": settings.thinking, "date_string": today, **self.template_variables}


QWEN = Profile(format="hermes")
# With its tools in the user's turn, Llama 3.1 calls one whatever the question is.
LLAMA3 = Profile(
    format="llama3", adapt=_one_call_at_a_time, template_variables={"tools_in_user_message": False}
)
COACHED = Profile(format="smollm2", adapt=coach, steering=Weights())
"""For the smaller SmolLM2 models, and any other whose template knows nothing of tools."""
BRIEFED = Profile(
    format="smollm2",
    adapt=brief,
    steering=Weights(
        call=0.1,
        name=0.5,
        clear=3,
        successor=3,
        named=2,
        listed=4,
        figure=2,
        forgotten=3,
        hinted=1.5,
        crossed=inf,
        odds=CallOdds(
            base=0.1, sure=1.4, name=1.9, near=-1.4, used=0, unsaid=-1.8, guessed=-2, asks=-1.4, foreign=-1.3
        ),
    ),
)
"""For SmolLM2-1.7B. It was trained on tools, but only its name tells it from the smaller ones."""

_BY_CONTROL_TOKEN = {"<tool_call>": QWEN, "<|python_tag|>": LLAMA3}


def profile_for(card: Card, format: str | None = None) -> Profile:
    """A model that was trained on a format has that format's marker among its added tokens."""
    trained = (profile for token, profile in _BY_CONTROL_TOKEN.items() if token in card.added_tokens)
    own = next(trained, BRIEFED if "smollm2-1.7b" in card.name.lower() else COACHED)
    # Steering reads only the format that it was made for.
    return replace(own, format=format, steering=None) if format and format != own.format else own
