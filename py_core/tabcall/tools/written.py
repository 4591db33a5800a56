"""Definitions that someone wrote out, as a dict or as JSON text."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from tabcall.errors import ToolDefinitionError
from tabcall.tools.schemas import Schema, rewrite, schema_of_type_name
from tabcall.tools.strings import matcher

_SHAPE = '{"name": ..., "description": ..., "parameters": {"type": "object", "properties": {...}}}'
_PARAMETERS_ALIASES = {"input_schema", "inputSchema"}  # Anthropic's and MCP's names.
_REMEMBERED_SIZE = 16_384
"""A longer schema is checked each time, so that remembering them takes bounded memory."""


def read_definition(source: str | Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `source` as an OpenAI function-tool dict. What already has that shape stays as written."""
    written = _copy_as_json(source)
    if not isinstance(written, dict):
        raise ToolDefinitionError(
            f"A definition is one JSON object, like {_SHAPE}. Pass each tool by itself."
        )
    definition = _with_wrapper(written)
    function = definition["function"]
    if definition["type"] != "function" or not isinstance(function, dict):
        raise ToolDefinitionError(
            f'Only function tools can be used: {{"type": "function", "function": {_SHAPE}}}.'
        )
    parameters = function.get("parameters")
    if parameters is None:
        for key in sorted(function.keys() & {"arguments", "args", "params", "properties", "schema"}):
            raise ToolDefinitionError(
                f"The definition has {key!r} but no 'parameters'. Write it as {_SHAPE}."
            )
    elif _has_param_types(parameters):
        function["parameters"] = _schema_of_param_types(parameters)
    elif not isinstance(parameters, dict) or _lacks_properties_key(parameters):
        raise ToolDefinitionError(f"'parameters' is not the JSON schema of an object. Write it as {_SHAPE}.")
    return definition


def _copy_as_json(source: str | Mapping[str, Any]) -> Any:
    try:
        text = source.removeprefix("\ufeff") if isinstance(source, str) else json.dumps(dict(source))
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise ToolDefinitionError(f"The definition is not JSON ({error}). Write it as {_SHAPE}.") from None


def _with_wrapper(written: dict[str, Any]) -> dict[str, Any]:
    if "function" in written:
        return written if "type" in written else {"type": "function"} | written
    if not isinstance(written.get("name"), str) and (
        "properties" in written or written.get("type") == "object"
    ):
        labels = {"name": written.get("title"), "description": written.get("description")}
        function = {key: label for key, label in labels.items() if label} | {"parameters": written}
    elif _has_param_types(written):
        function = {"parameters": written}
    else:
        function = {
            "parameters" if key in _PARAMETERS_ALIASES else key: part for key, part in written.items()
        }
        return {"type": function.pop("type", "function"), "function": function}
    return {"type": "function", "function": function}


def _has_param_types(parameters: Any) -> bool:
    """Whether this is Llama 3.1's `{"n": {"param_type": "int", "required": true}}`."""
    return (
        isinstance(parameters, dict)
        and all(isinstance(entry, dict) for entry in parameters.values())
        and any(isinstance(entry.get("param_type"), str) for entry in parameters.values())
    )


def _schema_of_param_types(parameters: dict[str, Any]) -> Schema:
    required = [name for name, entry in parameters.items() if entry.pop("required", False)]
    properties = {
        name: schema_of_type_name(str(entry.pop("param_type", ""))) | entry
        for name, entry in parameters.items()
    }
    return {"type": "object", "properties": properties, "required": required}


def _lacks_properties_key(parameters: Schema) -> bool:
    """Whether the properties stand where keywords should, which as a schema would allow anything."""
    keywords = {"properties", "patternProperties", "additionalProperties"}
    return bool(parameters) and all(
        key not in keywords and isinstance(entry, dict) for key, entry in parameters.items()
    )


def require_well_formed(schema: Schema) -> None:
    """Refuse a schema whose keywords have values that JSON Schema does not allow."""
    text = json.dumps(schema)
    (_check if len(text) <= _REMEMBERED_SIZE else _check.__wrapped__)(text)


@lru_cache(maxsize=1024)
def _check(text: str) -> None:
    """A client sends the same tools with each request, and in Pyodide this takes milliseconds for each."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    schema = json.loads(text)
    checker = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    if fault := best_match(checker.iter_errors(schema)):
        place = ".".join(map(str, ["parameters", *fault.absolute_path]))
        raise ToolDefinitionError(f"{place} is not valid JSON Schema: {fault.message}. Correct that value.")
    if schema["type"] != "object":
        raise ToolDefinitionError(
            f"Arguments go by name, so 'parameters' cannot have the type {schema['type']!r}. "
            'Make it one of the "properties" of an object.'
        )
    rewrite(schema, _require_regular_expressions)


def _require_regular_expressions(schema: Schema) -> Schema:
    for pattern in schema.get("pattern", ""), *schema.get("patternProperties", ()):
        matcher(pattern)
    return schema
