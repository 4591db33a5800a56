"""A tool's return value as the model reads it, and the pictures in it for the user."""

import dataclasses
import json
import math
from base64 import b64decode
from collections import deque
from collections.abc import ItemsView, Iterator, KeysView, Mapping, Set, ValuesView
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic_core import to_jsonable_python

from tabcall.events import Image
from tabcall.limits import MAX_ARGUMENT_DEPTH

IMAGE_NOTE = "[An image was shown to the user.]"
_PICTURE_METHODS = {"_repr_png_": "image/png", "_repr_jpeg_": "image/jpeg", "_repr_svg_": "image/svg+xml"}


def present(value: Any) -> tuple[str, tuple[Image, ...]]:
    """The text of the tool message, and the images taken out of it. Text stays as it is; all else is JSON."""
    reader = _Reader()
    plain = reader.plain(value)
    text = plain if isinstance(plain, str) else _dump(plain)
    # A lone surrogate, as from an undecodable file name, could be neither tokenised nor sent.
    return text.encode(errors="backslashreplace").decode(), tuple(reader.images)


class _Reader:
    """Reduces any value to JSON's types, collecting images on the way."""

    def __init__(self) -> None:
        self.images: list[Image] = []
        self._open: set[int] = set()

    def plain(self, value: Any) -> Any:
        if isinstance(value, Enum):
            return self.plain(value.value)
        if isinstance(value, float) and not math.isfinite(value):
            return json.dumps(value)  # JSON has no NaN, and null would hide what happened.
        if value is None or isinstance(value, str | int | float):
            return value
        if image := _image_of(value):
            self.images.append(image)
            return IMAGE_NOTE
        if id(value) in self._open or len(self._open) > MAX_ARGUMENT_DEPTH:
            return "..."
        self._open.add(id(value))
        plain = self._parts(value)
        self._open.remove(id(value))
        return plain

    def _parts(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self._key(key): self.plain(part) for key, part in value.items()}
        if isinstance(value, list | tuple | deque | range | KeysView | ItemsView | ValuesView | Iterator):
            return [self.plain(part) for part in value]
        if isinstance(value, Set):  # Sorted, so that the prompt is the same in every process.
            return sorted(map(self.plain, value), key=_order)
        if isinstance(value, bytes | bytearray):
            return _describe_bytes(value)
        if hasattr(type(value), "__pydantic_serializer__"):
            return self._model(value)
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            return self.plain({field.name: getattr(value, field.name) for field in dataclasses.fields(value)})
        for method in "to_dict", "tolist":  # Tables, which `tolist` would strip of their labels, and arrays.
            if callable(getattr(type(value), method, None)):
                return self.plain(getattr(value, method)())
        return to_jsonable_python(value, fallback=str)

    def _model(self, model: Any) -> Any:
        """A Pydantic model's own JSON form, unless it holds images or things that have none."""
        dump = model.__pydantic_serializer__.to_python
        found = len(self.images)
        plain = self.plain(dump(model, warnings=False))
        if len(self.images) == found:
            with suppress(ValueError):
                return self.plain(dump(model, mode="json", warnings=False))
        return plain

    def _key(self, key: Any) -> str:
        plain = self.plain(key)
        return plain if isinstance(plain, str) else _dump(plain)


def _image_of(value: Any) -> Image | None:
    match value:
        case Image():
            return value
        case {"data": bytes(data), "media_type": str(kind)} if kind.startswith("image/") and len(value) == 2:
            return Image(data, kind)  # As Pydantic dumps one.
    for method, media_type in _PICTURE_METHODS.items():
        if hasattr(type(value), method):
            drawn = getattr(value, method)()
            drawn = drawn[0] if isinstance(drawn, tuple) else drawn  # IPython allows (data, metadata).
            if isinstance(drawn, str):
                drawn = drawn.encode() if media_type == "image/svg+xml" else b64decode(drawn)
            if drawn:
                return Image(drawn, media_type)
    return None


def _describe_bytes(data: bytes | bytearray) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return f"[{len(data):,} bytes of binary data]"


def _order(plain: Any) -> tuple[int, Any]:
    return (0, plain) if isinstance(plain, int | float) else (1, _dump(plain))


def _dump(plain: Any) -> str:
    try:
        return json.dumps(plain, ensure_ascii=False)
    except ValueError:  # An integer past Python's limit of 4,300 digits, which Decimal does not have.
        if isinstance(plain, dict):
            return "{" + ", ".join(f"{_dump(key)}: {_dump(part)}" for key, part in plain.items()) + "}"
        return "[" + ", ".join(map(_dump, plain)) + "]" if isinstance(plain, list) else str(Decimal(plain))
