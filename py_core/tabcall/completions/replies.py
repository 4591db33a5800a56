"""A model's events as chunks, and chunks as a completion."""

from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from time import time
from typing import Any
from uuid import uuid4

from tabcall.completions.requests import read_request
from tabcall.errors import ContextOverflow
from tabcall.events import (
    ArgumentsDelta,
    CallStarted,
    Malformed,
    ModelEvent,
    ReasoningDelta,
    Replied,
    TextDelta,
    Trimmed,
    Usage,
)
from tabcall.model import Model

Json = dict[str, Any]


async def complete(model: Model, body: Mapping[str, Any]) -> Json:
    """A `chat.completion`. It is what the chunks of `stream` add up to, and it raises the same errors."""
    message: Json = {"role": "assistant", "content": None, "refusal": None}
    choice: Json = {"index": 0, "message": message, "logprobs": None}
    async for chunk in stream(model, {**body, "stream_options": {"include_usage": True}}):
        for part in chunk["choices"]:
            choice["finish_reason"] = part["finish_reason"]
            _add(message, part["delta"])
    if "tool_calls" not in message:
        message["content"] = message["content"] or ""
    return chunk | {"object": "chat.completion", "choices": [choice]}


async def stream(model: Model, body: Mapping[str, Any]) -> AsyncGenerator[Json, None]:
    """Each `chat.completion.chunk` of a reply.

    Raises `RequestError` before the first chunk, and `BrokenPromise` in place of the one that would finish.
    """
    (request, promises), writer = read_request(body), _Deltas()
    with_usage = (body.get("stream_options") or {}).get("include_usage")
    head: Json = {
        "id": f"chatcmpl-{uuid4().hex}",
        "object": "chat.completion.chunk",
        "created": int(time()),
        "model": model.name,
        **({"usage": None} if with_usage else {}),
    }
    async with aclosing(model.generate(request)) as events:
        async for event in events:
            if isinstance(event, Trimmed):  # A completion has no field to say so in.
                raise ContextOverflow(
                    "The conversation is too long: it leaves no room in the context for the reply. Leave out "
                    "old messages, shorten the tools' results, or load the model with a larger context."
                )
            if isinstance(event, Replied):
                if (reason := writer.finish_reason(event)) != "length":
                    promises.check(event.reply)
                yield head | {"choices": [writer.choice({}, reason)]}
                if with_usage:
                    yield head | {"choices": [], "usage": _usage(event.usage)}
            elif delta := writer.delta(event):
                yield head | {"choices": [writer.choice(delta)]}


class _Deltas:
    """A call that was begun cannot be taken back, so one that breaks off stays, with arguments cut short."""

    def __init__(self) -> None:
        self._calls = 0
        self._broken = False
        self._opening = {"role": "assistant"}

    def choice(self, delta: Json, finish_reason: str | None = None) -> Json:
        delta, self._opening = self._opening | delta, {}
        return {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}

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
