"""BFCL's possible answers as patterns, which accept what its checker accepts.

An answer lists the values that an argument may have, and "" among them lets it be left out. Text is compared
loosely as an argument, or directly inside one. Deeper down it must be exact.
"""

from collections.abc import Mapping, Set
from typing import Any

from tabcall.evaluation.patterns import Pattern
from tabcall.tools.schemas import Schema

TYPES: dict[str, type] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": list,
    "object": dict,
}


def patterns_of(answers: Mapping[str, Any], parameters: Schema) -> dict[str, Pattern]:
    properties, required = parameters.get("properties") or {}, parameters.get("required") or ()
    patterns = {name: _one_of([], optional=False) for name in required}
    for name, values in answers.items():
        values = _listed(values)
        options = _options(values, properties[name]) if name in properties else []
        patterns[name] = _one_of(options, optional="" in values and name not in required)
    return patterns


def _options(values: list[Any], schema: Any) -> list[Pattern]:
    declared, given = _type_of(schema), [value for value in values if value != ""]
    first = _first_type(values) or declared
    if first is not declared:  # BFCL takes such an answer for a variable's name, to be written as it is.
        types = {first, declared, *([int] if declared is float else [])}
        return [_typed(_literal(value), types) for value in values if value != "" or str in types]
    if declared is dict:
        return [_object(value) for value in given]
    if declared is list:
        return _lists(values, _type_of(schema.get("items")))
    if declared is str:
        return [value for value in values if isinstance(value, str)]
    return [_typed(value, {int, float} if declared is float else {declared}) for value in given]


def _lists(values: list[Any], declared: type) -> list[Pattern]:
    """An item has the declared type or an answer's, so 1 is not 1.0, unless the list may be left out."""
    lists = [value for value in values if isinstance(value, list)]
    types = {declared, *map(_first_type, lists)} if lists == values else {int, float}
    item = _object if declared is dict else _member
    return [[_typed(item(each), types) for each in value] for value in lists] + ([[]] if "" in values else [])


def _object(answer: Any) -> Pattern:
    if not isinstance(answer, dict):
        return _literal(answer)
    return {
        key: _one_of([_member(value) for value in _listed(values)], optional="" in _listed(values))
        for key, values in answer.items()
    }


def _member(value: Any) -> Pattern:
    return value if isinstance(value, str) else _literal(value)


def _literal(value: Any) -> Pattern:
    if isinstance(value, list):
        return [_literal(part) for part in value]
    if isinstance(value, dict):
        return {key: _literal(part) for key, part in value.items()}
    return {"$exact": value} if isinstance(value, str) else value


def _typed(pattern: Pattern, types: Set[type | None]) -> Pattern:
    """Hold a number to one spelling, where `types` has just one of int and float."""
    if type(pattern) not in (int, float) or {int, float} <= types:
        return pattern
    if float in types:
        return {"$exact": float(pattern)}
    return {"$exact": int(pattern)} if int in types and pattern % 1 == 0 else _one_of([], optional=False)


def _one_of(options: list[Pattern], *, optional: bool) -> Pattern:
    pattern = options[0] if len(options) == 1 else {"$one_of": options}
    return {"$optional": pattern} if optional else pattern


def _listed(values: Any) -> list[Any]:
    return values if isinstance(values, list) else [values]


def _type_of(schema: Any) -> type:
    return TYPES[schema["type"]] if isinstance(schema, dict) else str


def _first_type(values: list[Any]) -> type | None:
    return next((type(value) for value in values if value != ""), None)
