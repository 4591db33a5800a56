"""A case, and the JSON Lines that both formats keep them in."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from tabcall.errors import TabcallError
from tabcall.evaluation.patterns import Pattern, describe_fields
from tabcall.events import Message
from tabcall.tools import Tool

T = TypeVar("T")


class CaseError(TabcallError, ValueError):
    """A file of cases cannot be used as it is written."""


@dataclass(frozen=True, slots=True)
class Expected:
    """A call that the reply must hold."""

    name: str
    arguments: dict[str, Pattern]

    def __str__(self) -> str:
        return f"{self.name}({describe_fields(self.arguments)})"


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    category: str
    messages: list[Message]
    tools: Sequence[Tool | Mapping[str, Any]]
    """A mapping has `name`, `description` and `parameters`, and is checked when the case is run."""
    expected: list[Expected] | None
    """In any order. Empty where the model should only talk, and None where any call is right."""
    instructions: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    bfcl: bool = False
    """Keep two habits of BFCL's checker. Each expected call takes the first call that fits it, even if a
    later one then has none. And calls that fit are right even if validation would refuse them."""


def read_lines(text: str, source: str, read: Callable[[dict[str, Any], int], T]) -> Iterator[T]:
    """`read` of each line's object and number. A `ValueError` becomes a `CaseError` that names the line."""
    for number, line in enumerate(text.split("\n"), 1):  # `splitlines` would also cut inside strings.
        if line := line.removeprefix("\ufeff").strip():  # Joined files have a BOM each.
            try:
                yield read(_parse(line), number)
            except (ValueError, TabcallError, RecursionError) as error:
                raise CaseError(f"{source}, line {number}: {_cause(error)}") from None


def _parse(line: str) -> dict[str, Any]:
    cure = "Write each case as one JSON object on a line of its own."
    try:
        fields = json.loads(line, object_pairs_hook=_without_repeats, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise CaseError(f"It is not JSON ({error.msg}: column {error.colno}). {cure}") from None
    if not isinstance(fields, dict):
        raise CaseError(f"It is not an object. {cure}")
    return fields


def _refuse_constant(name: str) -> NoReturn:
    raise CaseError(f"{name} is not JSON, so no model could write it. Give a number, or null.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) != value:
            raise CaseError(f"The key {key!r} is given twice, with different values. Keep one.")
    return fields


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "It is nested too deeply. Use flatter values."
    if not isinstance(error, ValidationError):
        return str(error)
    # A misspelt key is both unknown and missing, and the spelling is the news.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = ".".join(map(str, fault["loc"]))
    match fault["type"]:
        case "missing":
            cause = f"`{place}` is missing"
        case "extra_forbidden":
            cause = f"`{place}` is not a key that tabcall knows"
        case "model_type":
            cause = f"`{place}` is not an object"
        case _:
            cause = f"`{place}` cannot be {fault['input']!r:.60}. {fault['msg']}"
    return (
        f'{cause}. A case looks like {{"prompt": "...", "app": "app.py", '
        '"expected": [{"name": "...", "arguments": {...}}]}.'
    )
