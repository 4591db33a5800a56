"""The last guard: arguments against their JSON schema. Import it late, as jsonschema is slow to load."""

import math
from collections.abc import Callable, Iterator, Mapping
from fractions import Fraction
from itertools import chain
from typing import Any

from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry

from tabcall.errors import InvalidArguments
from tabcall.limits import MAX_ARGUMENT_DEPTH
from tabcall.tools.faults import faults_of_schema, refusal, show
from tabcall.tools.schemas import Schema, rewrite
from tabcall.tools.strings import LOCAL_TIME, fits_format, matcher

Faults = Iterator[ValidationError]
_TOO_DEEP = "The arguments are nested too deeply. Use a flatter value."


class Validator:
    """Checks arguments. A schema generated from Python types is `typed`, which changes two things.

    An undeclared key is refused at any depth, where Pydantic would drop it; and a time needs no offset.
    """

    def __init__(self, schema: Schema, *, typed: bool) -> None:
        # An empty registry of our own: jsonschema's default one would fetch a remote $ref.
        self._checker = _Checker(rewrite(schema, _for_python) if typed else schema, registry=Registry())

    def check(self, arguments: Any) -> dict[str, Any]:
        """A copy of the arguments that shares nothing with them. Raises `InvalidArguments`."""
        marked = _copy(arguments, _mark)
        try:
            errors = self._checker.iter_errors(marked)
            if first := next(errors, None):
                raise refusal(chain.from_iterable(map(faults_of_schema, chain([first], errors))))
        except RecursionError:
            raise InvalidArguments(_TOO_DEEP) from None
        checked: dict[str, Any] = _copy(marked, _unmark)
        return checked


def _for_python(schema: Schema) -> Schema:
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    names = schema.get("propertyNames", {})
    if "$ref" in names or not all(
        isinstance(name, str) for name in names.get("enum", [names.get("const", "")])
    ):
        del schema["propertyNames"]  # Keys are text, so an IntEnum's are checked once Pydantic converts them.
    if "format" in schema:
        schema[LOCAL_TIME] = True
    return schema


class _Whole(float):
    """A number such as 2.0. JSON Schema counts it as an integer, but `range` and indexing do not."""

    wanted_as_integer = False


def _mark(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        raise InvalidArguments(f"{show(value)} is not a usable number. Give a finite one.")
    # Past 2**53 a float has already lost digits of the integer that was written.
    return _Whole(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _unmark(value: Any) -> Any:
    if isinstance(value, _Whole):
        return int(value) if value.wanted_as_integer else float(value)
    return value


def _is_integer(_: Any, value: Any) -> bool:
    if isinstance(value, _Whole):
        value.wanted_as_integer = True
    return isinstance(value, int | _Whole) and not isinstance(value, bool)


def _copy(value: Any, leaf: Callable[[Any], Any], depth: int = 0) -> Any:
    if depth > MAX_ARGUMENT_DEPTH:
        raise InvalidArguments(_TOO_DEEP)
    if isinstance(value, Mapping):
        return {key: _copy(part, leaf, depth + 1) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_copy(part, leaf, depth + 1) for part in value]
    return leaf(value)


# Keywords where jsonschema 4.26 is wrong or slow for our use. Their faults are worded in `faults`.


def _multiple_of(checker: Any, step: float, value: Any, schema: Schema) -> Faults:
    """In decimal: as floats, 0.07 is no multiple of 0.01."""
    if checker.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("")


def _pattern(checker: Any, pattern: str, value: Any, schema: Schema) -> Faults:
    if isinstance(value, str) and not matcher(pattern)(value):
        yield ValidationError("")


def _format(checker: Any, name: str, value: Any, schema: Schema) -> Faults:
    if isinstance(value, str) and not fits_format(name, value, local_time=LOCAL_TIME in schema):
        yield ValidationError("")


def _additional_properties(checker: Any, rest: Any, value: Any, schema: Schema) -> Faults:
    """One fault for each unknown key, with the key as its message."""
    if not isinstance(value, dict):
        return
    patterns = [matcher(pattern) for pattern in schema.get("patternProperties", ())]
    for key, part in value.items():
        if key not in schema.get("properties", ()) and not any(matches(key) for matches in patterns):
            yield from [ValidationError(str(key))] if rest is False else checker.descend(part, rest, path=key)


def _pattern_properties(checker: Any, patterns: Schema, value: Any, schema: Schema) -> Faults:
    if isinstance(value, dict):
        for pattern, subschema in patterns.items():
            for key in filter(matcher(pattern), value):
                yield from checker.descend(value[key], subschema, path=key)


def _unique_items(checker: Any, unique: bool, value: Any, schema: Schema) -> Faults:
    """By hashing: comparing each pair of objects takes quadratic time."""
    if unique and isinstance(value, list) and len(set(map(_hashable, value))) < len(value):
        yield ValidationError("")


def _hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return frozenset((key, _hashable(part)) for key, part in value.items())
    if isinstance(value, list):
        return tuple(map(_hashable, value))
    return (bool, value) if isinstance(value, bool) else value


def _alternatives(*, exclusive: bool) -> Callable[..., Faults]:
    """Leave a branch at its first fault: finding them all takes exponential time in a recursive union."""

    def check(checker: Any, branches: list[Any], value: Any, schema: Schema) -> Faults:
        faults = []
        for branch in branches:
            if fault := next(checker.descend(value, branch), None):
                faults.append(fault)
            elif not exclusive:
                return
        if (fitting := len(branches) - len(faults)) != 1:
            yield ValidationError("", context=() if fitting else faults)

    return check


_Checker = validators.extend(  # type: ignore[no-untyped-call]
    Draft202012Validator,
    {
        "additionalProperties": _additional_properties,
        "anyOf": _alternatives(exclusive=False),
        "format": _format,
        "multipleOf": _multiple_of,
        "oneOf": _alternatives(exclusive=True),
        "pattern": _pattern,
        "patternProperties": _pattern_properties,
        "uniqueItems": _unique_items,
    },
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine("integer", _is_integer),
)
