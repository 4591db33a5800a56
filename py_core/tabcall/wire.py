"""Requests and events as JSON text, in which integers of any size cross to and from a page."""

import json
from base64 import b64decode, b64encode
from dataclasses import fields
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter
from pydantic_core import to_json

from tabcall import events
from tabcall.events import Event, ToolCall
from tabcall.model import Request
from tabcall.settings import Settings

_KINDS = {kind.__name__: kind for kind in get_args(Event)}


def dump_event(event: Event) -> str:
    """An event's fields, beside its class's name as `kind`."""
    return json.dumps({"kind": type(event).__name__, **_plain(event)}, default=_plain)


def load_event(text: str) -> Event:
    data = json.loads(text)
    for image in data.get("images", ()):
        image["data"] = b64decode(image["data"])
    event: Event = _adapter(data.pop("kind")).validate_python(data)
    return event


def dump_request(request: Request) -> str:
    settings = request.settings.model_dump(exclude_unset=True)
    return json.dumps(_plain(request) | {"settings": settings})


def load_request(text: str) -> Request:
    data = json.loads(text)
    return Request(**data | {"settings": Settings().override(data["settings"])})


def jsonable(value: Any) -> Any:
    """Any value that a tool may return or keep, as JSON data."""
    return json.loads(to_json(value, fallback=str, bytes_mode="base64", inf_nan_mode="strings"))


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(_KINDS[kind])


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return b64encode(value).decode()
    plain = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, ToolCall):  # JavaScript's JSON.parse rounds the integers in `arguments`.
        plain["arguments_json"] = json.dumps(value.arguments, ensure_ascii=False)
    if isinstance(value, events.Result):
        plain |= {"output": jsonable(value.output), "state": jsonable(value.state)}
    return plain
