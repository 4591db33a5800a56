"""What a case of a schema asks for, as one shape for each JSON type that it allows."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tabcall.grammar.document import Case, Schema, keyword
from tabcall.grammar.numbers import Bound, Numbers
from tabcall.grammar.patterns import FORMATS, compile_pattern, in_python_syntax
from tabcall.grammar.rules import Rule, choice, literal
from tabcall.grammar.strings import Length, string

Schemas = tuple[Schema, ...]
"""All of them hold for one value. With none, any value will do."""

_TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")
_MAY_ASK_FOR_MORE_KEYS = (
    *("additionalProperties", "unevaluatedProperties", "patternProperties"),
    *("then", "else", "dependentSchemas", "dependentRequired", "dependencies"),
)
_compile_pattern = lru_cache(maxsize=256)(compile_pattern)


@dataclass(frozen=True)
class Impossible:
    reason: str
    cure: str


@dataclass(frozen=True)
class Scalar:
    rule: Rule


@dataclass(frozen=True)
class Constant:
    text: bytes
    depth: int


@dataclass(frozen=True, eq=False)
class Array:
    first: list[Schemas]
    rest: Schemas
    least: int
    most: float

    def item(self, index: int) -> Schemas:
        return self.first[index] if index < len(self.first) else self.rest


@dataclass(frozen=True, eq=False)
class Object:
    properties: dict[str, Schemas]
    required: frozenset[str]
    others: Schemas
    """The value of a key that is not among the properties."""


Shape = Impossible | Scalar | Constant | Array | Object


def shapes(case: Case, relaxed: bool) -> list[Shape]:
    """Relaxed shapes keep the types and keys, and drop every constraint on values."""
    if not (types := _types(case)):
        return [Impossible("no value has all of its types", "Give it one `type`")]
    if (members := _members(case)) is None:
        return [_shape(name, case, relaxed) for name in types]
    if not (members := [member for member in members if _admits(case, types, member)]):
        return [
            Impossible("its `enum` or `const` leaves no value", "List a value that fits its other keywords")
        ]
    if relaxed:
        return [_shape(name, (), relaxed) for name in dict.fromkeys(map(type_of, members))]
    return [Constant(text, _depth(member)) for member in members for text in _spellings(member, types)]


def spell(value: object) -> bytes:
    # A lone surrogate has no UTF-8, and Python's escape for it is also JSON's.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _types(case: Case) -> list[str]:
    allowed = set(_TYPES)
    for schema in case:
        names = keyword(schema, "type", list, [schema.get("type")])
        if all(name in _TYPES for name in names):
            allowed &= {*names, "integer"} if "number" in names else {*names}
    if "number" in allowed:
        allowed.remove("integer")
    return [name for name in _TYPES if name in allowed]


def _shape(name: str, case: Case, relaxed: bool) -> Shape:
    match name:
        case "object":
            return _object(case)
        case "array":
            return _array(case, relaxed)
        case "string":
            return _string(() if relaxed else case)
        case "number" | "integer":
            if numbers := Numbers(integer=False) if relaxed else _numbers(case, name == "integer"):
                return Scalar(numbers.rule())
            return Impossible(f"no {name} lies between its minimum and its maximum", "Widen the bounds")
        case "boolean":
            return Scalar(choice(literal(b"true"), literal(b"false")))
    return Scalar(literal(b"null"))


def _object(case: Case) -> Object:
    declared = [name for schema in case for name in keyword(schema, "properties", Mapping, {})]
    required = [
        name for schema in case for name in keyword(schema, "required", list, []) if isinstance(name, str)
    ]
    is_open = not declared or any(
        schema.get(name, False) is not False for schema in case for name in _MAY_ASK_FOR_MORE_KEYS
    )
    return Object(
        {name: _property(case, name) for name in declared + required},
        frozenset(required),
        _property(case, None) if is_open else (False,),
    )


def _property(case: Case, name: str | None) -> Schemas:
    found = []
    for schema in case:
        if name in keyword(schema, "properties", Mapping, {}):
            found.append(schema["properties"][name])
        elif "additionalProperties" in schema and "patternProperties" not in schema:
            found.append(schema["additionalProperties"])
    return tuple(found)


def _array(case: Case, relaxed: bool) -> Shape:
    least, most = (0, math.inf) if relaxed else _counts(case, "minItems", "maxItems")
    if least > most:
        return Impossible("its `minItems` is above its `maxItems`", "Widen the bounds")
    layouts = list(map(_layout, case))

    def item(index: int) -> Schemas:
        found = (first[index] if index < len(first) else rest for first, rest in layouts)
        return tuple(schema for schema in found if schema is not True and not (relaxed and schema is False))

    count = max((len(first) for first, _ in layouts), default=0)
    return Array([item(index) for index in range(count)], item(count), least, most)


def _layout(schema: Mapping[str, Any]) -> tuple[list[Schema], Schema]:
    """The schemas of the first items, and that of the rest."""
    if isinstance(schema.get("items"), list):  # A tuple, as drafts before 2020-12 write it.
        return schema["items"], schema.get("additionalItems", True)
    return keyword(schema, "prefixItems", list, []), schema.get("items", True)


def _string(case: Case) -> Shape:
    least, most = _counts(case, "minLength", "maxLength")
    if least > most:
        return Impossible("its `minLength` is above its `maxLength`", "Widen the bounds")
    formats = [FORMATS[name] for schema in case if (name := keyword(schema, "format", str)) in FORMATS]
    pattern = next(filter(None, map(_compile_pattern, _patterns(case) + formats)), None)
    return Scalar(string(pattern or Length(least, most)))


def _patterns(case: Case) -> list[str]:
    return [source for schema in case if (source := keyword(schema, "pattern", str))]


def _numbers(case: Case, integer: bool) -> Numbers:
    return Numbers(
        integer, _bounds(case, "minimum", "exclusiveMinimum"), _bounds(case, "maximum", "exclusiveMaximum")
    )


def _bounds(case: Case, inclusive: str, exclusive: str) -> Iterator[Bound]:
    for schema in case:
        if _is_number(schema.get(inclusive)):
            yield schema[inclusive], schema.get(exclusive) is True  # Draft 4 and OpenAPI 3.0 use a flag.
        if _is_number(schema.get(exclusive)):
            yield schema[exclusive], True


def _counts(case: Case, least: str, most: str) -> tuple[int, float]:
    return (
        max([0, *(math.ceil(schema[least]) for schema in case if _is_number(schema.get(least)))]),
        min([math.inf, *(math.floor(schema[most]) for schema in case if _is_number(schema.get(most)))]),
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < math.inf


def _members(case: Case) -> list[Any] | None:
    """The values that every `enum` and `const` lists, or None if there is no such keyword."""
    lists = [[schema["const"]] for schema in case if "const" in schema]
    lists += [schema["enum"] for schema in case if isinstance(schema.get("enum"), list | tuple)]
    if not lists:
        return None
    others = [set(map(_identity, members)) for members in lists[1:]]
    return [member for member in lists[0] if all(_identity(member) in other for other in others)]


def _identity(value: Any) -> object:
    """Equal for equal JSON values: 1 is 1.0 but not true, and keys have no order."""
    if isinstance(value, Mapping):
        return frozenset((key, _identity(item)) for key, item in value.items())
    return type_of(value), tuple(map(_identity, value)) if isinstance(value, list | tuple) else value


def _admits(case: Case, types: list[str], member: Any) -> bool:
    """Whether a member of an enum also fits the keywords beside it."""
    name = type_of(member)
    if name == "number":
        numeric = _is_number(member) and ("number" in types or "integer" in types)
        return numeric and member in _numbers(case, "integer" in types)
    if name == "string" and name in types:
        least, most = _counts(case, "minLength", "maxLength")
        return least <= len(member) <= most and all(_may_match(source, member) for source in _patterns(case))
    return name in types


def _may_match(source: str, text: str) -> bool:
    return not _compile_pattern(source) or bool(re.search(in_python_syntax(source), text))


def type_of(value: object) -> str:
    match value:
        case bool():
            return "boolean"
        case int() | float():
            return "number"
        case str():
            return "string"
        case list() | tuple():
            return "array"
    return "null" if value is None else "object"


def _spellings(member: Any, types: list[str]) -> list[bytes]:
    """A whole number can be written with or without a point, unless it has to be an integer."""
    if type_of(member) != "number" or member != int(member):
        return [spell(member)]
    if "number" in types and (isinstance(member, float) or abs(member) <= 2**53):
        return [spell(int(member)), spell(float(member))]
    return [spell(int(member))]


def _depth(value: Any) -> int:
    if not isinstance(value, Mapping | list | tuple):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, Mapping) else value), default=0)
