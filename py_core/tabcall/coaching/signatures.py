"""A tool as a line of text: a model that was not trained on JSON Schema reads a signature better."""

import json
from typing import Any

from tabcall.tools import parameters_of

_DEEPEST = 4
"""Recursive schemas have no end, and the grammar holds the model to whatever is not shown."""
_BOUNDS = {
    "minimum": ">=",
    "exclusiveMinimum": ">",
    "maximum": "<=",
    "exclusiveMaximum": "<",
    "pattern": "like",
}


def describe(tool: dict[str, Any]) -> str:
    function, schema = tool["function"], parameters_of(tool)
    purpose = " ".join((function.get("description") or "").split()).removesuffix(".")
    lines = [f"- {purpose}{': ' if purpose else ''}{function['name']}({_fields(schema, schema, 0)})"]
    for name, field in schema.get("properties", {}).items():
        if isinstance(field, dict) and field.get("description"):
            lines.append(f"  {name}: {' '.join(field['description'].split())}")
    return "\n".join(lines)


def _fields(schema: dict[str, Any], root: dict[str, Any], depth: int) -> str:
    return ", ".join(
        f"{name}{'' if name in schema.get('required', ()) else '?'}: {_type(field, root, depth + 1)}"
        for name, field in schema.get("properties", {}).items()
    )


def _type(schema: Any, root: dict[str, Any], depth: int) -> str:
    match schema if depth <= _DEEPEST else None:
        case {"$ref": str(reference)}:
            definitions = root.get("definitions", {}) | root.get("$defs", {})
            return _type(definitions.get(reference.rpartition("/")[2]), root, depth + 1)
        case {"const": value}:
            return json.dumps(value, ensure_ascii=False)
        case {"enum": values}:
            return f"one of {json.dumps(values, ensure_ascii=False)}"
        case {"anyOf": options} | {"oneOf": options} | {"allOf": options}:
            return " or ".join(_type(option, root, depth) for option in options)
        case {"properties": _}:
            return f"{{{_fields(schema, root, depth)}}}"
        case {"prefixItems": items}:
            return f"[{', '.join(_type(item, root, depth + 1) for item in items)}]"
        case {"items": item}:
            return f"list of {_type(item, root, depth + 1)}"
        case {"type": kind}:
            name = schema.get("format") or (kind if isinstance(kind, str) else " or ".join(kind))
            return " ".join(
                [name, *(f"{sign} {schema[key]}" for key, sign in _BOUNDS.items() if key in schema)]
            )
    return "any"
