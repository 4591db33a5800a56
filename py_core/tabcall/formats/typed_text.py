"""Gives unquoted text the JSON type that its parameter's schema asks for."""

from contextlib import suppress
from typing import Any

from tabcall.formats.values import PYTHON_WORDS, NotJson, Unreadable, decode, encode, from_python
from tabcall.grammar.document import follow_pointer
from tabcall.grammar.shapes import type_of


def parameter_types(parameters: dict[str, Any], key: str) -> set[str]:
    """The JSON types that the schema names for this parameter; none if it does not say."""
    owner = follow_pointer(parameters, parameters.get("$ref", "#"))
    if not isinstance(owner, dict):
        return set()
    pending = [owner.get("properties", {}).get(key, owner.get("additionalProperties"))]
    types: set[str] = set()
    seen = set()
    while pending:
        schema = pending.pop()
        if not isinstance(schema, dict) or id(schema) in seen:
            continue
        seen.add(id(schema))
        if named := schema.get("type"):
            types.update([named] if isinstance(named, str) else named)
        elif "enum" in schema or "const" in schema:
            types.update(map(type_of, schema.get("enum", [schema.get("const")])))
        elif "$ref" in schema:
            pending.append(follow_pointer(parameters, schema["$ref"]))
        else:
            pending += [part for word in ("anyOf", "oneOf", "allOf") for part in schema.get(word, ())]
    return types


def as_json(text: str, types: set[str]) -> str:
    """`text` as JSON of one of `types`. What fits none stays a string, for validation to report."""
    word = text.strip()
    may_be_string = not types or "string" in types
    spelling = word
    if not may_be_string:
        with suppress(Unreadable):  # Qwen3-Coder's template shows earlier values as Python prints them.
            spelling = PYTHON_WORDS.get(word.capitalize()) or from_python(word)
    try:
        value = decode(spelling)
    except Unreadable as error:
        if may_be_string or isinstance(error, NotJson):
            return encode(text)
        raise
    kind = type_of(value)
    fits = not types or kind in types or (type(value) is int and "integer" in types)
    return encode(text) if may_be_string and (kind == "string" or not fits) else spelling
