"""Telling a small model what is wrong with its arguments: which one, what it gave, and what is allowed."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from pydantic_core import ErrorDetails

from tabcall.errors import InvalidArguments
from tabcall.tools.strings import LOCAL_TIME

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MOST_FAULTS = 3
_MOST_CHOICES = 20
_LONGEST_VALUE = 60

_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "array": "an array",
    "object": "an object",
    "null": "null",
}
_FORMATS = {
    "date": "a real date written as YYYY-MM-DD",
    "time": "a time written as HH:MM:SS",
    "date-time": "a real date and time written as YYYY-MM-DDTHH:MM:SS",
    "uuid": "a UUID",
}
_RULES = {
    "minimum": "be at least {}",
    "maximum": "be at most {}",
    "exclusiveMinimum": "be greater than {}",
    "exclusiveMaximum": "be less than {}",
    "multipleOf": "be a multiple of {}",
    "minLength": "have at least {} characters",
    "maxLength": "have at most {} characters",
    "minItems": "have at least {} items",
    "maxItems": "have at most {} items",
    "minProperties": "have at least {} keys",
    "maxProperties": "have at most {} keys",
    "pattern": "match the pattern {}",
    "uniqueItems": "not repeat an item",
    "oneOf": "fit exactly one of its allowed forms",
}


def refusal(faults: Iterable[str]) -> InvalidArguments:
    return InvalidArguments(" ".join(dict.fromkeys(islice(faults, _MOST_FAULTS))))


def fault_of_pydantic(error: ErrorDetails) -> str:
    if error["type"] == "missing":
        return f"{_place(error['loc'])} is missing."
    reason = _shorten(error["msg"].removeprefix("Value error, ").rstrip("."), 300)
    if not error["loc"]:
        return f"{reason}."
    if error["loc"][-1] == "[key]":
        return f"{_place(error['loc'][:-2])} cannot have the key {show(error['input'])}: {reason}."
    return f"{_place(error['loc'])} cannot be {show(error['input'])}: {reason}."


def faults_of_schema(error: "ValidationError") -> Iterator[str]:
    path = list(error.absolute_path)
    given: Any = error.instance
    if error.validator == "required":
        missing = [name for name in _value(error) if name not in given]
        verb = "is" if len(missing) == 1 else "are"
        yield f"{_list(_place([*path, name]) for name in missing)} {verb} missing."
    elif error.validator == "additionalProperties":
        yield unknown_key([*path, error.message], _keyword(error, "properties") or ())
    elif "propertyNames" in error.absolute_schema_path:
        yield f"{_place(path)} has the key {show(given)}, but a key must {_rule(error)}."
    elif error.context and (nearest := _nearest_branch(error.context)):
        yield from faults_of_schema(nearest)
    else:
        yield f"{_place(path)} is {show(given)}, but must {_rule(error)}."


def unknown_key(path: Sequence[str | int], known: Iterable[str]) -> str:
    names = _list(known)
    return f"{_place(path)} does not exist. " + (f"Use only: {names}." if names else "Leave it out.")


def show(value: Any) -> str:
    """A value as short JSON."""
    return _shorten(json.dumps(value, ensure_ascii=False, default=str, skipkeys=True), _LONGEST_VALUE)


def _nearest_branch(branches: Sequence["ValidationError"]) -> "ValidationError | None":
    """The fault in the alternative that the model was evidently trying for."""
    tried = [error for error in branches if error.relative_path or error.validator != "type"]
    if len(tried) > 1:  # A wrong tag, as in a discriminated union, rules an alternative out.
        tried = [error for error in tried if error.validator not in ("const", "enum")]
    return max(tried, key=lambda error: len(error.relative_path), default=None)


def _rule(error: "ValidationError") -> str:
    keyword, value = str(error.validator), _value(error)
    if error.context:
        return " or ".join(dict.fromkeys(map(_branch_rule, error.context[:_MOST_CHOICES])))
    if choices := _keyword(error, "enum"):
        return f"be one of {_list(map(show, choices))}"
    match keyword:
        case "type":
            return "be " + " or ".join(
                _TYPES[name] for name in ([value] if isinstance(value, str) else value)
            )
        case "const":
            return f"be {show(value)}"
        case "format":
            needs_offset = value.endswith("time") and not _keyword(error, LOCAL_TIME)
            return f"be {_FORMATS[value]}" + (
                " and then Z or an offset such as +02:00" if needs_offset else ""
            )
        case "items":
            return _RULES["maxItems"].format(len(_keyword(error, "prefixItems") or ()))
        case "None":  # The schema `false`.
            return "be left out"
    return _RULES[keyword].format(value) if keyword in _RULES else f"fit {show({keyword: value})}"


def _branch_rule(error: "ValidationError") -> str:
    return f"have {_place(error.relative_path)} {_rule(error)}" if error.relative_path else _rule(error)


def _value(error: "ValidationError") -> Any:
    return error.validator_value


def _keyword(error: "ValidationError", keyword: str) -> Any:
    return error.schema.get(keyword) if isinstance(error.schema, dict) else None


def _place(path: Iterable[str | int]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{_shorten(step, _LONGEST_VALUE)}" for step in path)
    return "".join(steps).removeprefix(".") or "The input"


def _list(texts: Iterable[str]) -> str:
    listed = list(texts)
    more = len(listed) - _MOST_CHOICES
    return ", ".join(listed[:_MOST_CHOICES]) + (f" and {more} more" if more > 0 else "")


def _shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."
