"""Conversation histories, from the shapes that people write to the one that tabcall keeps."""

import json
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import fields as dataclass_fields
from dataclasses import is_dataclass
from itertools import count
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from tabcall.errors import RequestError
from tabcall.events import Message, Reply

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
    "ipython": "tool",
}
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
_TEXT_KEYS = {"type", "text", "annotations", "cache_control"}
_MEDIA_PARTS = ("image_url", "input_image", "input_audio", "input_file")


def normalize(history: Iterable[object] | None) -> list[Message]:
    """Fresh OpenAI-shaped copies of these messages, which may be dicts, Pydantic models or dataclasses.

    `content` is always a string, and so are a call's `arguments`. Every call and result has an id.
    Raises `RequestError`, with the message's index, for one that cannot be used.
    """
    if history is None:
        return []
    if isinstance(history, str | bytes | Mapping) or not isinstance(history, Iterable):
        raise RequestError(
            f"The messages must be a list, not {type(history).__name__}. "
            'Write them as [{"role": "user", "content": "..."}].'
        )
    messages = []
    for index, source in enumerate(history):
        try:
            messages.append(_message(source))
        except ValueError as error:
            raise RequestError(f"messages[{index}] cannot be used: {error}") from None
    _supply_ids(messages)
    return messages


def assistant_message(reply: Reply) -> Message:
    """A reply as the history keeps it. Malformed calls are left out."""
    calls = [{"id": call.id, "name": call.name, "arguments": call.arguments} for call in reply.tool_calls]
    return _assistant(
        {"content": reply.content, "reasoning_content": reply.reasoning or None, "tool_calls": calls}
    )


def _message(source: object) -> Message:
    fields = _fields(source, "a message")
    role = _ROLES.get(str.lower(fields["role"])) if isinstance(fields.get("role"), str) else None
    if role is None:
        raise ValueError(f"its role is {fields.get('role')!r}. Use system, user, assistant or tool.")
    if role == "assistant":
        message = _assistant(fields)
    elif role == "tool":
        content = _result(fields.get("content"))
        message = {"role": role, "tool_call_id": _id(fields.get("tool_call_id")), "content": content}
    else:
        message = {"role": role, "content": _text(fields.get("content"))}
    if fields.get("name"):
        message["name"] = _text(fields["name"])
    return message


def _fields(source: object, what: str) -> Mapping[str, Any]:
    if isinstance(source, Mapping | BaseModel):
        return dict(source)
    if is_dataclass(source):
        return {field.name: getattr(source, field.name) for field in dataclass_fields(source)}
    if hasattr(source, "__dict__"):
        return vars(source)
    raise ValueError(f"{what} must be a dict, not {type(source).__name__}.")


def _assistant(fields: Mapping[str, Any]) -> Message:
    message: Message = {"role": "assistant", "content": _text(fields.get("content"))}
    message["content"] = message["content"] or _text(fields.get("refusal"))
    reasoning = next((fields[key] for key in _REASONING_KEYS if fields.get(key) is not None), None)
    if reasoning is not None:
        message["reasoning_content"] = _text(reasoning)
    calls = fields.get("tool_calls") or fields.get("function_call")
    if calls:
        calls = calls if isinstance(calls, list | tuple) else [calls]
        message["tool_calls"] = [_call(call) for call in calls]
    return message


def _call(source: object) -> dict[str, Any]:
    fields = _fields(source, "a call")
    function = _fields(fields.get("function") or fields, "a call's `function`")
    name = function.get("name")
    if not name or not isinstance(name, str):
        raise ValueError('a call has no name. Write it as {"name": "...", "arguments": {...}}.')
    keys = ("arguments", "parameters", "args", "input")
    arguments: object = next((function[key] for key in keys if function.get(key)), {})
    if not isinstance(arguments, str):
        arguments = _json(_fields(arguments, "a call's `arguments`"))
    elif arguments.strip() in ("", "null"):  # As some servers send a call without arguments.
        arguments = "{}"
    function = {"name": name, "arguments": arguments}
    return {"id": _id(fields.get("id")), "type": "function", "function": function}


def _id(value: object) -> str | None:
    return None if value in (None, "") else str(value)


def _text(content: object) -> str:
    if content is None:
        return ""
    if isinstance(content, str):
        return str.__str__(content)  # An enum's value, not its name.
    if isinstance(content, list | tuple):
        return "\n".join(_part(part) for part in content)
    if isinstance(content, Mapping) and "type" in content:
        return _part(content)
    return _json(content)


def _part(source: object) -> str:
    if isinstance(source, str):
        return source
    part = _fields(source, "a part of its content")
    text = part.get("text", part.get("refusal"))
    if not isinstance(text, str):
        raise ValueError(
            f"it has a part of type {part.get('type')!r}, and the model reads only text. "
            'Leave the part out, or write it as {"type": "text", "text": "..."}.'
        )
    return text


def _result(content: object) -> str:
    """A tool may return any list or dict, so only what is plainly made of content parts is read as such."""
    if isinstance(content, list | tuple | Mapping) and not (content and all(map(_is_part, content))):
        return _json(content)
    return _text(content)


def _is_part(item: object) -> bool:
    if not isinstance(item, Mapping):
        return False
    return item.get("type") in _MEDIA_PARTS or (item.get("type") == "text" and set(item) <= _TEXT_KEYS)


def _json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=to_jsonable_python)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"it holds a value that is not JSON ({error}). Turn it into text first.") from None


def _supply_ids(messages: list[Message]) -> None:
    """Ids that are made up here follow from the history alone, so the same history gives the same prompt."""
    rounds: list[tuple[list[Message], list[Message]]] = [([], [])]
    for message in messages:
        if message["role"] == "tool":
            rounds[-1][1].append(message)
        else:
            rounds.append((message.get("tool_calls", []), []))
    taken = {call["id"] for calls, _ in rounds for call in calls}
    taken |= {result["tool_call_id"] for _, results in rounds for result in results}
    fresh = (made for number in count(1) if (made := f"call_{number}") not in taken)
    for calls, results in rounds:
        for call, result in _pairs(calls, results):
            call["id"] = call["id"] or result["tool_call_id"] or next(fresh)
            result["tool_call_id"] = result["tool_call_id"] or call["id"]
        for call in calls:
            call["id"] = call["id"] or next(fresh)
        for result in results:
            result["tool_call_id"] = result["tool_call_id"] or next(fresh)


def _pairs(calls: list[Message], results: list[Message]) -> list[tuple[Message, Message]]:
    """The calls and results that no id links yet, matched by the tool's name if given, then in order."""
    linked = ({call["id"] for call in calls} & {result["tool_call_id"] for result in results}) - {None}
    named: defaultdict[str | None, deque[Message]] = defaultdict(deque)
    for result in results:
        if result["tool_call_id"] not in linked:
            named[result.get("name")].append(result)
    return [
        (call, waiting.popleft())
        for call in calls
        if call["id"] not in linked and (waiting := named[call["function"]["name"]] or named[None])
    ]


def instructed(messages: list[Message], *instructions: str) -> list[Message]:
    """The conversation with `instructions` in its first system message: most templates read no other."""
    if not instructions:
        return list(messages)
    own = [message["content"] for message in messages[:1] if message["role"] == "system"]
    return [
        {"role": "system", "content": "\n\n".join(dict.fromkeys([*instructions, *own]))},
        *messages[len(own) :],
    ]
