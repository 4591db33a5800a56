"""Pairing a schema with the Python that receives its arguments."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, get_origin

from tabcall.errors import InvalidArguments, ToolDefinitionError
from tabcall.tools.faults import unknown_key
from tabcall.tools.records import Record, field_names, fields_of, is_record
from tabcall.tools.schemas import Schema
from tabcall.tools.signatures import Signature, has_plain_default, is_required, labels_of


@dataclass(frozen=True, slots=True)
class Binding:
    """`convert` turns arguments that fit the schema into keywords for `signature`, or into the result."""

    convert: Callable[[dict[str, Any]], Any]
    signature: Signature | None = None


def bind_record(schema: Schema, record: Record, run: Signature) -> Binding:
    """`run` gets the instance if its one parameter asks for that, and otherwise the fields by name."""
    names = field_names(record.type)
    match list(run.named.values()):
        case [only] if only.annotation is record.type or (
            only.name not in names and only.annotation in (only.empty, Any, *record.type.__mro__)
        ):
            return Binding(lambda arguments: {only.name: record.convert(arguments)}, run)
    _require_same_names(run, names)

    def convert(arguments: dict[str, Any]) -> dict[str, Any]:
        fields = fields_of(record.convert(_with_defaults(arguments, schema, run)))
        return _fitted(fields, run, names)

    return Binding(convert, run)


def bind_schema(schema: Schema, run: Signature) -> Binding:
    """`run` gets the arguments by name, converted to its annotations where it has some."""
    properties = schema.get("properties", {})
    match list(run.named.values()):
        case [only] if only.name not in properties and _takes_record(only.annotation):
            whole = Record(only.annotation)
            return Binding(lambda arguments: {only.name: whole.convert(arguments)}, run)
    # Where the schema lists the arguments, the function's other parameters are not the model's to set.
    if "properties" in schema and not schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "if"}:
        names = list(dict.fromkeys([*properties, *schema.get("required", ())]))
        _require_same_names(run, names)
    else:
        names = list(run.named)
    record = Record(
        run.as_record(only=[n for n, p in run.named.items() if n in names or not has_plain_default(p)])
    )
    return Binding(
        lambda arguments: record.convert(_fitted(_with_defaults(arguments, schema, run), run, names)), run
    )


def _takes_record(annotation: Any) -> bool:
    return is_record(annotation) or dict in (annotation, get_origin(annotation))


def _with_defaults(arguments: dict[str, Any], schema: Schema, run: Signature) -> dict[str, Any]:
    """Fill in the schema's default where the function has none of its own."""
    for name, part in schema.get("properties", {}).items():
        if (
            isinstance(part, dict)
            and "default" in part
            and name in run.named
            and is_required(run.named[name])
        ):
            arguments.setdefault(name, deepcopy(part["default"]))
    return arguments


def _fitted(arguments: dict[str, Any], run: Signature, offered: list[str]) -> dict[str, Any]:
    """Refuse what the schema lets through but the function cannot take, or cannot do without."""
    for name in arguments:
        if name not in offered and (run.rest is None or name in run.named):
            raise InvalidArguments(unknown_key([name], offered))
    for name, parameter in run.named.items():
        if name not in arguments and is_required(parameter):
            raise InvalidArguments(f"{name} is missing.")
    return arguments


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
