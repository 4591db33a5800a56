"""Pairing a schema with the Python that receives its arguments."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, get_origin

from tabcall.errors import InvalidArguments, ToolDefinitionError
from tabcall.tools.faults import unknown_key
from tabcall.tools.records import Record, field_names, fields_of, is_record
from tabcall.tools.schemas import Schema
from tabcall.tools.signatures import Signature, is_required, labels_of


@dataclass(frozen=True, slots=True)
class Binding:
    """`convert` turns arguments that fit the schema into keywords for `signature`, or into the result."""

    convert: Callable[[dict[str, Any]], Any]
    signature: Signature | None = None


def bind_record(source: Any, record: Record, run: Signature) -> Binding:
    """`run` gets the instance if its one parameter asks for that, and otherwise the fields by name."""
    names = field_names(source)
    match list(run.named.values()):
        case [only] if only.annotation is source or (
            only.name not in names and only.annotation in (only.empty, Any, *source.__mro__)
        ):
            return Binding(lambda arguments: {only.name: record.convert(arguments)}, run)
    _require_same_names(run, names)
    return Binding(lambda arguments: _complete(run, fields_of(record.convert(arguments))), run)


def bind_schema(schema: Schema, run: Signature) -> Binding:
    """`run` gets the arguments by name, converted to its annotations where it has some."""
    properties = schema.get("properties", {})
    match list(run.named.values()):
        case [only] if only.name not in properties and _takes_record(only.annotation):
            whole = Record(only.annotation)
            return Binding(lambda arguments: {only.name: whole.convert(arguments)}, run)
    # Where the schema lists the arguments, the function's other parameters are not the model's to set.
    lists_all = "properties" in schema and not schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "if"}
    offered = list(properties if lists_all else run.named)
    if lists_all:
        _require_same_names(run, offered)
    record = Record(run.as_record(only=offered))
    defaults = {
        name: part["default"]
        for name, part in properties.items()
        if isinstance(part, dict) and "default" in part and name in run.named and is_required(run.named[name])
    }

    def convert(arguments: dict[str, Any]) -> Any:
        for name in arguments:
            if name not in offered and (run.rest is None or name in run.named):
                raise InvalidArguments(unknown_key([name], offered))
        return record.convert(deepcopy(defaults) | arguments)

    return Binding(convert, run)


def _takes_record(annotation: Any) -> bool:
    return is_record(annotation) or dict in (annotation, get_origin(annotation))


def _complete(run: Signature, fields: dict[str, Any]) -> dict[str, Any]:
    """A TypedDict's optional key may be one that the function cannot do without."""
    for name, parameter in run.named.items():
        if name not in fields and is_required(parameter):
            raise InvalidArguments(f"{name} is missing.")
    return fields


def _require_same_names(run: Signature, names: list[str]) -> None:
    function, _ = labels_of(run.function)
    for name in names:
        if name not in run.named and run.rest is None:
            raise ToolDefinitionError(
                f"The schema has {name!r}, but {function}() has no such parameter. Add it, or take **kwargs."
            )
    for name, parameter in run.named.items():
        if name not in names and is_required(parameter):
            raise ToolDefinitionError(
                f"{function}() needs {name!r}, which the schema lacks. Add it there, or give it a default."
            )
