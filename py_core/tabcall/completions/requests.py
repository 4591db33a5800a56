"""Reading a request's body. Every option is honoured, or has no effect on a reply, or is refused."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tabcall.completions.promises import Promises
from tabcall.errors import RequestError, ToolDefinitionError
from tabcall.messages import normalize
from tabcall.model import Request
from tabcall.settings import Settings
from tabcall.tools import Tool, as_tools

_SETTINGS = Settings.model_fields.keys() - {"after_result", "trace", "tool_choice"}
_KINDS = {
    "messages": (list, "a list"),
    "tools": (list, "a list"),
    "stream": (bool, "true or false"),
    "stream_options": (dict, "an object"),
}
_TRANSLATED = {"max_completion_tokens", "chat_template_kwargs", "tool_choice", "response_format"}
_WITHOUT_EFFECT = {
    *("model", "user", "metadata", "safety_identifier", "service_tier", "prediction"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
}
"""They name, route or speed up a request, and never change its reply."""
_KNOWN = {*_SETTINGS, *_KINDS, *_TRANSLATED, *_WITHOUT_EFFECT}
_ONLY_VALUE = {
    "n": 1,
    "store": False,
    "logprobs": False,
    "top_logprobs": 0,
    "logit_bias": {},
    "modalities": ["text"],
    "reasoning_effort": "none",
    "verbosity": "medium",
}
"""Options that tabcall lacks, but that clients often send with their default."""
_SUCCESSORS = {"functions": "tools", "function_call": "tool_choice"}
_HOTTEST = 2


def read_request(body: Mapping[str, Any]) -> tuple[Request, Promises]:
    """What to ask the model, and what its reply must then fit. Raises `RequestError`."""
    given = {name: value for name, value in body.items() if value is not None}
    if "max_completion_tokens" in given:
        given.pop("max_tokens", None)
    settings = Settings()
    for name, value in given.items():
        with _blaming(name):
            _require_supported(name, value)
            if changes := _as_settings(name, value):
                settings = settings.override(changes)
    with _blaming("messages"):
        if not (messages := normalize(given.get("messages"))):
            raise RequestError("There is nothing to reply to. Give at least one message in `messages`.")
    with _blaming("tools"):
        tools = as_tools(given.get("tools"))
    with _blaming("response_format"):
        answer = _answer(given.get("response_format", {"type": "text"}))
    with _blaming("tool_choice"):
        tools, choice = _choose(given.get("tool_choice", "auto"), tools)
        definitions = [tool.definition for tool in tools]
        request = Request(
            messages, definitions, settings.override(choice), answer.parameters if answer else None
        )
        request.offered()
    strict = {tool.name: tool for tool in tools if tool.definition["function"].get("strict")}
    return request, Promises(strict, answer)


@contextmanager
def _blaming(option: str) -> Iterator[None]:
    try:
        yield
    except (RequestError, ToolDefinitionError) as error:
        raise RequestError(str(error), option) from None


def _require_supported(name: str, value: Any) -> None:
    if name in _ONLY_VALUE:
        if value != _ONLY_VALUE[name]:
            only = json.dumps(_ONLY_VALUE[name])
            raise RequestError(f"The option {name!r} can only be {only}. Leave it out.")
    elif name not in _KNOWN:
        cure = f"Use {_SUCCESSORS[name]!r}" if name in _SUCCESSORS else "Leave it out"
        raise RequestError(f"The option {name!r} is not supported. {cure}.")
    elif name in _KINDS and not isinstance(value, _KINDS[name][0]):
        raise RequestError(f"{name} must be {_KINDS[name][1]}, not {type(value).__name__}.")


def _as_settings(name: str, value: Any) -> dict[str, Any]:
    match name, value:
        case "max_completion_tokens", _:
            return {"max_tokens": value}
        case "top_p", 0:
            return {"top_p": 1e-9}  # Only the best token.
        case "temperature", int() | float() if value > _HOTTEST:
            raise RequestError(f"temperature cannot be {value}. Choose 0 to {_HOTTEST}.")
        case "chat_template_kwargs", dict() if value.keys() <= {"enable_thinking"}:  # As vLLM has it.
            return {"thinking": value.get("enable_thinking")}
        case "chat_template_kwargs", _:
            raise RequestError("chat_template_kwargs can hold only `enable_thinking`. Leave the rest out.")
    return {name: value} if name in _SETTINGS else {}


def _answer(response_format: Any) -> Tool | None:
    """The answer's schema as a tool's, so that it is read and validated in the same way."""
    match response_format:
        case {"type": "text"}:
            return None
        case {"type": "json_object"}:
            schema: dict[str, Any] = {"type": "object"}
        case {"type": "json_schema", "json_schema": {"schema": dict(schema), **labels}}:
            if schema.get("type", "object") != "object":
                raise RequestError("response_format must describe an object. Make this a property of one.")
            schema = {"type": "object"} | schema
            if description := labels.get("description"):
                schema["description"] = description
        case _:
            raise RequestError(
                'response_format must be {"type": "text"}, {"type": "json_object"}, or '
                '{"type": "json_schema", "json_schema": {"name": "...", "schema": {...}}}.'
            )
    return Tool({"name": "response_format", "parameters": schema})


def _choose(tool_choice: Any, tools: list[Tool]) -> tuple[list[Tool], dict[str, Any]]:
    """The tools and settings that `tool_choice` comes to."""
    match tool_choice:
        case {"function": {"name": "auto" | "none" | "required"}}:  # As a setting it would be the keyword.
            return _only([tool_choice], tools), {"tool_choice": "required", "parallel_tool_calls": False}
        case str(name) | {"function": {"name": str(name)}}:
            return tools, {"tool_choice": name}
        case {"allowed_tools": {"mode": "auto" | "required" as mode, "tools": list(allowed)}}:
            return _only(allowed, tools), {"tool_choice": mode}
    raise RequestError(
        'tool_choice must be "auto", "required", "none", {"type": "function", "function": {"name": "..."}}, '
        'or {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [...]}}.'
    )


def _only(allowed: list[Any], tools: list[Tool]) -> list[Tool]:
    by_name = {tool.name: tool for tool in tools}
    kept = {}
    for entry in allowed:
        match entry:
            case {"function": {"name": str(name)}} if name in by_name:
                kept[name] = by_name[name]
            case _:
                raise RequestError(f"tool_choice has {entry!r:.120}, which is not in `tools`. Add it there.")
    return list(kept.values())
