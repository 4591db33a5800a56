"""OpenAI's chat completions on any `Model`. Calls are handed back to the caller, never run."""

import json
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from time import time
from typing import Any
from uuid import uuid4

from tabcall.errors import RequestError
from tabcall.events import (
    ArgumentsDelta,
    CallStarted,
    Malformed,
    ModelEvent,
    ReasoningDelta,
    Replied,
    TextDelta,
    Usage,
)
from tabcall.messages import normalize
from tabcall.model import Model, Request
from tabcall.settings import Settings
from tabcall.tools import as_tools

Json = dict[str, Any]

_SETTINGS = Settings.model_fields.keys() - {"after_result", "trace"}
_HANDLED = {"messages", "tools", "stream", "stream_options", "max_completion_tokens"}
_WITHOUT_EFFECT = {"model", "user", "metadata", "safety_identifier", "prompt_cache_key", "service_tier"}
"""They name or route a request, and never change its reply."""
_ONLY_VALUE = {
    "n": 1,
    "store": False,
    "logprobs": False,
    "top_logprobs": 0,
    "logit_bias": {},
    "modalities": ["text"],
    "response_format": {"type": "text"},
}
"""Options that tabcall lacks, but that clients often send with their default."""


def read_request(body: Mapping[str, Any]) -> Request:
    """Raises `RequestError`, which names any option that would otherwise be ignored."""
    given = {name: value for name, value in body.items() if value is not None}
    for name in given.keys() - _SETTINGS - _HANDLED - _WITHOUT_EFFECT:
        if name not in _ONLY_VALUE:
            raise RequestError(f"The option {name!r} is not supported. Leave it out.")
        if given[name] != _ONLY_VALUE[name]:
            raise RequestError(
                f"The option {name!r} can only be {json.dumps(_ONLY_VALUE[name])}. Leave it out."
            )
    for name, kind in ("messages", list), ("tools", list), ("stream_options", dict):
        if not isinstance(given.get(name, kind()), kind):
            raise RequestError(f"{name} must be a {kind.__name__}, not {type(given[name]).__name__}.")
    if not given.get("messages"):
        raise RequestError("There is nothing to reply to. Give at least one message in `messages`.")
    settings = {name: given[name] for name in given.keys() & _SETTINGS}
    settings["max_tokens"] = given.get("max_completion_tokens", given.get("max_tokens"))
    tools = [tool.definition for tool in as_tools(given.get("tools", ()))]
    request = Request(normalize(given["messages"]), tools, Settings().override(settings))
    request.offered()
    return request


async def complete(model: Model, body: Mapping[str, Any], name: str) -> Json:
    """A `chat.completion` by the model called `name`. It is what the chunks of `stream` add up to."""
    message: Json = {"role": "assistant", "content": None}
    choice: Json = {"index": 0, "message": message, "logprobs": None}
    async for chunk in stream(model, {**body, "stream_options": {"include_usage": True}}, name):
        for part in chunk["choices"]:
            choice["finish_reason"] = part["finish_reason"]
            _add(message, part["delta"])
    if "tool_calls" not in message:
        message["content"] = message["content"] or ""
    return chunk | {"object": "chat.completion", "choices": [choice]}


async def stream(model: Model, body: Mapping[str, Any], name: str) -> AsyncGenerator[Json, None]:
    """Each `chat.completion.chunk` of the reply by the model called `name`."""
    request, writer = read_request(body), _Deltas()
    head = {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion.chunk",
        "created": int(time()),
        "model": name,
    }
    role = {"role": "assistant"}
    async with aclosing(model.generate(request)) as events:
        async for event in events:
            if (delta := writer.delta(event)) is None:
                continue
            reason = writer.finish_reason(event) if isinstance(event, Replied) else None
            yield head | {
                "choices": [{"index": 0, "delta": role | delta, "logprobs": None, "finish_reason": reason}]
            }
            role = {}
            if isinstance(event, Replied) and (body.get("stream_options") or {}).get("include_usage"):
                yield head | {"choices": [], "usage": _usage(event.usage)}


class _Deltas:
    """A call that was begun cannot be taken back, so one that breaks off stays, with arguments cut short."""

    def __init__(self) -> None:
        self._calls = 0
        self._broken = False

    def delta(self, event: ModelEvent) -> Json | None:
        match event:
            case TextDelta(text):
                return {"content": text}
            case ReasoningDelta(text):
                return {"reasoning_content": text}
            case CallStarted(_, call_id, name):
                self._calls += 1
                return self._call(id=call_id, type="function", function={"name": name, "arguments": ""})
            case ArgumentsDelta(_, text):
                return self._call(function={"arguments": text})
            case Malformed():
                self._broken = True
            case Replied():
                return {}
        return None

    def finish_reason(self, replied: Replied) -> str:
        """Clients run calls on `tool_calls`, so a reply in which one is unfinished never ends with that."""
        if self._broken or replied.finish_reason == "repetition":
            return "length"
        return replied.finish_reason

    def _call(self, **fields: Any) -> Json:
        return {"tool_calls": [{"index": self._calls - 1, **fields}]}


def _add(message: Json, delta: Json) -> None:
    for key in delta.keys() & {"content", "reasoning_content"}:
        message[key] = (message.get(key) or "") + delta[key]
    for call in delta.get("tool_calls", ()):
        if "id" in call:
            message.setdefault("tool_calls", []).append(
                {key: call[key] for key in ("id", "type", "function")}
            )
        else:
            message["tool_calls"][call["index"]]["function"]["arguments"] += call["function"]["arguments"]


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }
