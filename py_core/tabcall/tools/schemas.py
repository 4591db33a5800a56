"""Reading JSON schemas the way that their authors meant them."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from tabcall.grammar.document import HOLD_SCHEMAS, MAPS_OF_SCHEMAS

Schema = dict[str, Any]

_TYPE_NAMES = {
    "string": ("string", "str"),
    "integer": ("integer", "int"),
    "number": ("number", "float", "double"),
    "boolean": ("boolean", "bool"),
    "array": ("array", "list", "tuple", "set", "sequence"),
    "object": ("object", "dict", "dictionary", "mapping"),
    "null": ("null", "none"),
}
_JSON_TYPES = {name: json_type for json_type, names in _TYPE_NAMES.items() for name in names}


def parameters_of(definition: Mapping[str, Any]) -> Schema:
    """The draft 2020-12 object schema that a definition's arguments must fit. Nothing is checked."""
    written = definition.get("function", definition).get("parameters") or {"properties": {}}
    schema: Schema = {"type": "object"} | rewrite(written, _as_meant)
    if schema.get("properties") == {} and schema.keys() <= {"type", "properties", "title", "description"}:
        # This is how a function with no parameters is written, though as a schema it allows anything.
        schema["additionalProperties"] = False
    return schema


def _as_meant(schema: Schema) -> Schema:
    # A client library's objects, once dumped, have null for each keyword that was not set.
    schema = {key: value for key, value in schema.items() if value is not None or key in ("const", "default")}
    schema.pop("$schema", None)
    _update_flags(schema)
    if schema.get("required") == []:
        del schema["required"]
    if schema.get("type") == "string" and "properties" in schema:
        schema["type"] = "object"
    if isinstance(schema.get("items"), list):  # A tuple, before draft 2020-12.
        schema["prefixItems"] = schema.pop("items")
        schema["items"] = schema.pop("additionalItems", True)
    if schema.pop("nullable", False):  # OpenAPI's spelling, which transformers also writes.
        combined = schema.keys() & {"$ref", "const", "allOf", "anyOf", "oneOf"}
        return {"anyOf": [schema, {"type": "null"}]} if combined else or_null(schema)
    return schema


def _update_flags(schema: Schema) -> None:
    """Early drafts and OpenAPI 3.0 wrote `true` where there is now a number or a list of names."""
    for exclusive, inclusive in ("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum"):
        if isinstance(schema.get(exclusive), bool) and schema.pop(exclusive) and inclusive in schema:
            schema[exclusive] = schema.pop(inclusive)
    properties, required = schema.get("properties"), schema.get("required", [])
    if isinstance(properties, dict) and isinstance(required, list):
        flagged = [
            name
            for name, part in properties.items()
            if isinstance(part, dict) and isinstance(part.get("required"), bool) and part.pop("required")
        ]
        schema["required"] = required + [name for name in flagged if name not in required]


def rewrite(schema: Any, change: Callable[[Schema], Schema]) -> Any:
    """A copy with `change` applied to each subschema, innermost first. `change` may alter what it is given.

    Property names, defaults and enum values are data, so a property called "title" is not mistaken
    for the keyword.
    """
    if isinstance(schema, list):
        return [rewrite(part, change) for part in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for keyword, value in schema.items():
        if keyword in HOLD_SCHEMAS:
            copy[keyword] = rewrite(value, change)
        elif keyword in MAPS_OF_SCHEMAS and isinstance(value, dict):
            copy[keyword] = {name: rewrite(part, change) for name, part in value.items()}
    return change(copy)


def types_of(schema: Schema) -> list[str]:
    types = schema.get("type", [])
    return types if isinstance(types, list) else [types]


def or_null(schema: Schema) -> Schema:
    """`schema`, with null among its types and choices."""
    widened = dict(schema)
    if "type" in schema and "null" not in types_of(schema):
        widened["type"] = [*types_of(schema), "null"]
    if "enum" in schema and None not in schema["enum"]:
        widened["enum"] = [*schema["enum"], None]
    return widened


def schema_of_type_name(text: str) -> Schema:
    """The schema for a type in prose, such as "list of str" or "float | None". An unknown one gives {}."""
    text = text.strip().lower().removeprefix("typing.")
    if optional := re.fullmatch(r"optional\[(.+)\]", text):
        return or_null(schema_of_type_name(optional[1]))
    if container := re.fullmatch(r"(\w+)(?:\[(.+)\]| of (\w+?)s?)", text):
        schema = schema_of_type_name(container[1])
        items = schema_of_type_name(container[2] or container[3])
        return schema | {"items": items} if items and schema.get("type") == "array" else schema
    types = list(dict.fromkeys(_JSON_TYPES.get(name) for name in re.split(r"\s*\|\s*| or ", text)))
    if None in types:
        return {}
    return {"type": types if len(types) > 1 else types[0]}
