"""Gives unquoted text the JSON type that its parameter's schema asks for."""

from typing import Any
from urllib.parse import unquote

from tabcall.formats.values import PYTHON_WORDS, NotJson, Unreadable, decode, encode

_TYPES = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
    type(None): "null",
}


def parameter_types(parameters: dict[str, Any], key: str) -> set[str]:
    """The JSON types that the schema names for this parameter; none if it does not say."""
    owner = _resolve(parameters, parameters["$ref"]) if "$ref" in parameters else parameters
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
            types.update(_TYPES[type(value)] for value in schema.get("enum", [schema.get("const")]))
        elif "$ref" in schema:
            pending.append(_resolve(parameters, schema["$ref"]))
        else:
            pending += [part for word in ("anyOf", "oneOf", "allOf") for part in schema.get(word, ())]
    return types


def as_json(text: str, types: set[str]) -> str:
    """`text` as JSON of one of `types`. What fits none stays a string, for validation to report."""
    word = text.strip()
    may_be_string = not types or "string" in types
    spelling = word if may_be_string else PYTHON_WORDS.get(word.capitalize(), word)
    try:
        value = decode(spelling)
    except Unreadable as error:
        if may_be_string or isinstance(error, NotJson):
            return encode(text)
        raise
    kind = _TYPES[type(value)]
    fits = not types or kind in types or (type(value) is int and "integer" in types)
    return encode(text) if may_be_string and (kind == "string" or not fits) else spelling


def _resolve(root: dict[str, Any], reference: str) -> dict[str, Any]:
    target: Any = root
    for step in unquote(reference).split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
    return target if isinstance(target, dict) else {}
