"""Definitions generated from Python: the types give the schema, and the docstring the words."""

import json
import re
from contextlib import suppress
from inspect import Parameter
from typing import Any

from pydantic_core import to_jsonable_python

from tabcall.errors import ToolDefinitionError
from tabcall.tools.docstrings import ParameterDoc, read_docstring
from tabcall.tools.records import Record, tidy
from tabcall.tools.schemas import Schema, or_null, schema_of_type_name, types_of
from tabcall.tools.signatures import Signature, has_plain_default, labels_of, split_annotation


def record_of(signature: Signature) -> Record:
    """The parameters as a record. An unusable type is reported with the name of its parameter."""
    try:
        return _described(signature.as_record())
    except ToolDefinitionError:
        for name in signature.named:
            try:
                _described(signature.as_record(only=[name]))
            except ToolDefinitionError as error:
                cure = "Or fix its value with `functools.partial`."
                raise ToolDefinitionError(f"The type of {name!r} is unusable. {error} {cure}") from None
        raise


def _described(annotation: Any) -> Record:
    record = Record(annotation)
    _ = record.schema
    return record


def define_function(signature: Signature, record: Record) -> dict[str, Any]:
    name, docstring = labels_of(signature.function)
    return _define(name, docstring, record.schema, signature.named)


def define_class(record: Record) -> dict[str, Any]:
    schema = dict(record.schema)
    if "properties" not in schema:
        raise ToolDefinitionError("Arguments go by name, and this class has no named fields. Give it some.")
    name = re.sub(r"[^\w.-]+", "_", record.type.__name__.rstrip("]"))  # A generic model is named `Page[int]`.
    return _define(name, schema.pop("description", None), schema, {})


def _define(name: str, text: str | None, schema: Schema, parameters: dict[str, Parameter]) -> dict[str, Any]:
    docstring = read_docstring(text)
    properties = {}
    for key, part in schema["properties"].items():
        doc = docstring.parameters.get(key, ParameterDoc())
        if key in parameters:
            part = _with_signature(part, parameters[key], doc)
        if doc.choices is not None:
            part = _with_choices(part, doc.choices)
        properties[key] = tidy({"description": doc.description} | part if doc.description else part)
    function = {
        "name": name,
        "description": docstring.description,
        "parameters": schema | {"properties": properties},
    }
    return {"type": "function", "function": function}


def _with_signature(schema: Schema, parameter: Parameter, doc: ParameterDoc) -> Schema:
    """Add what Pydantic is not told: the default, and the type that docstring or default suggests."""
    default = parameter.default
    for note in split_annotation(parameter)[1]:
        if isinstance(note, str):  # As in Annotated[int, "How many"].
            schema = {"description": note} | schema
    if parameter.annotation is parameter.empty:
        if default is None:
            schema = or_null(doc.type) | schema
        else:
            schema = (doc.type or schema_of_type_name(type(default).__name__)) | schema
    if has_plain_default(parameter):
        with suppress(ValueError):  # A sentinel, or infinity, is not JSON: the default then goes unmentioned.
            schema = schema | {
                "default": json.loads(json.dumps(to_jsonable_python(default), allow_nan=False))
            }
    return schema


def _with_choices(schema: Schema, choices: list[Any]) -> Schema:
    types = types_of(schema)
    if "anyOf" in schema:
        return schema | {"anyOf": [_with_choices(branch, choices) for branch in schema["anyOf"]]}
    if "array" in types:
        return schema | {"items": _with_choices(schema.get("items", {}), choices)}
    if types == ["null"]:
        return schema
    limited = schema | {"enum": choices}
    return or_null(limited) if "null" in types else limited
