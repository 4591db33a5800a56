"""Pydantic's part: a schema for a class with named fields, and Python values for JSON ones."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from functools import cached_property
from typing import Any

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaWarningKind
from pydantic_core import SchemaError, SchemaValidator, core_schema, to_jsonable_python
from typing_extensions import is_typeddict

from tabcall.errors import ToolDefinitionError
from tabcall.tools.faults import fault_of_pydantic, refusal
from tabcall.tools.schemas import Schema, rewrite


def is_record(source: Any) -> bool:
    """Whether this is a Pydantic model, a dataclass or a TypedDict."""
    return isinstance(source, type) and (
        issubclass(source, BaseModel) or dataclasses.is_dataclass(source) or is_typeddict(source)
    )


def field_names(record: Any) -> list[str]:
    if dataclasses.is_dataclass(record):
        return [field.name for field in dataclasses.fields(record) if field.init]
    return list(record.model_fields if issubclass(record, BaseModel) else record.__annotations__)


def fields_of(instance: Any) -> dict[str, Any]:
    """The values in an instance of a record, by field name."""
    if dataclasses.is_dataclass(instance):
        return {name: getattr(instance, name) for name in field_names(instance)}
    return dict(instance)


class Record:
    """A type that a call's arguments are converted to."""

    def __init__(self, annotation: Any) -> None:
        self.type = annotation
        with _explaining_unusable_types(), _allowing_typing_typeddict():
            self._adapter: TypeAdapter[Any] = TypeAdapter(annotation)
            self._adapter.rebuild()  # An undefined name would otherwise surface at the first call.
            schema = _with_choices_as_json(self._adapter.core_schema)
            self._validator = SchemaValidator(schema, _use_prebuilt=False)  # Or a model would keep its own.

    @cached_property
    def schema(self) -> Schema:
        """A compact schema in declaration order, since every token of it is read at every start."""
        with _explaining_unusable_types():
            schema = self._adapter.json_schema(schema_generator=_Generator)
        compact: Schema = rewrite(_inline_single_uses(rewrite(schema, _without_labels)), tidy)
        return compact

    def convert(self, arguments: dict[str, Any]) -> Any:
        """The instance for arguments that fit the schema. Raises `InvalidArguments`."""
        try:
            # The schema has checked the JSON types, and even a strict model must take a date as text.
            instance = self._validator.validate_python(arguments, strict=False)
        except ValidationError as error:
            raise refusal(map(fault_of_pydantic, error.errors(include_url=False))) from None
        return _with_exact_integers(instance, arguments)


def tidy(schema: Schema) -> Schema:
    """The same schema in fewer words, with the type first and the description last."""
    branches = schema.get("anyOf", ())
    if branches and all(part.keys() == {"type"} and isinstance(part["type"], str) for part in branches):
        schema["type"] = [part["type"] for part in schema.pop("anyOf")]
    if {} in branches:
        del schema["anyOf"]
    if schema.get("items") == {}:
        del schema["items"]
    rank = {"type": -1, "description": 1, "$defs": 2}
    return dict(sorted(schema.items(), key=lambda item: rank.get(item[0], 0)))


class _Generator(GenerateJsonSchema):
    ignored_warning_kinds: set[JsonSchemaWarningKind] = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value

    def field_is_present(self, field: Any) -> bool:
        """A dataclass would ignore a value for a field that is not `init`."""
        return field.get("init") is not False and super().field_is_present(field)


def _with_choices_as_json(part: Any) -> Any:
    """Pydantic describes `Literal[Size.S]`, or a member that is a tuple, as JSON that it then refuses."""
    if type(part) is list:
        return list(map(_with_choices_as_json, part))
    if type(part) is not dict:
        return part
    match part:
        case {"type": "literal", "expected": list(choices)}:
            refused = [each for each in choices if isinstance(each, Enum) or not _is_json(each)]
        case {"type": "enum", "members": list(choices)}:
            refused = [each for each in choices if not _is_json(each.value)]
        case _:
            return {key: _with_choices_as_json(value) for key, value in part.items()}
    if not refused:
        return part
    forms = [(to_jsonable_python(each, serialize_unknown=True), each) for each in refused]
    return core_schema.no_info_before_validator_function(
        lambda given: next((choice for form, choice in forms if form == given), given),
        {key: value for key, value in part.items() if key != "ref"},
        ref=part.get("ref"),
    )


def _is_json(value: Any) -> bool:
    return isinstance(value, str | int | float | None)


def _without_labels(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if keyword not in ("title", "discriminator")}


def _inline_single_uses(schema: Schema) -> Schema:
    """Put a definition where it is used, unless it is used twice, as a recursive one is."""
    uses: Counter[str] = Counter()

    def count(part: Schema) -> Schema:
        uses[part.get("$ref", "")] += 1
        return part

    def inline(part: Schema) -> Schema:
        if part.get("$ref") not in single:
            return part
        target: Schema = rewrite(single[part.pop("$ref")], inline)
        return target | part

    rewrite(schema, count)
    definitions = schema.pop("$defs", {})
    single = {f"#/$defs/{name}": part for name, part in definitions.items() if uses[f"#/$defs/{name}"] == 1}
    shared = {name: part for name, part in definitions.items() if f"#/$defs/{name}" not in single}
    if "$ref" in schema:  # A recursive class: its properties belong at the top all the same.
        schema = definitions[schema["$ref"].removeprefix("#/$defs/")]
    inlined: Schema = rewrite(schema | {"$defs": shared} if shared else schema, inline)
    return inlined


def _with_exact_integers(value: Any, given: Any) -> Any:
    """Undo Pydantic's rounding of integers into `float` fields. In Python an int serves as a float."""
    if isinstance(value, Enum):  # It may be a tuple too.
        return value
    if type(value) is float:
        return given if type(given) is int and float(given) == value else value
    if isinstance(given, list) and isinstance(value, list | tuple) and len(value) == len(given):
        rebuild = getattr(value, "_make", type(value))
        return rebuild(map(_with_exact_integers, value, given))
    if (
        isinstance(given, list)
        and type(value) in (set, frozenset)
        and all(type(item) is float for item in value)
    ):
        numbers = [item for item in given if type(item) in (int, float)]
        return type(value)(numbers) if set(map(float, numbers)) == value else value
    if isinstance(given, dict) and isinstance(value, dict):
        for key, part in value.items():
            value[key] = _with_exact_integers(part, given.get(key if isinstance(key, str) else str(key)))
    elif isinstance(given, dict) and is_record(type(value)):
        aliases = {
            name: field.alias for name, field in getattr(type(value), "__pydantic_fields__", {}).items()
        }
        for name, part in fields_of(value).items():
            if (exact := _with_exact_integers(part, given.get(aliases.get(name) or name))) is not part:
                object.__setattr__(value, name, exact)  # The class may be frozen.
    return value


@contextmanager
def _explaining_unusable_types() -> Iterator[None]:
    try:
        yield
    except (PydanticUserError, SchemaError, NameError, TypeError) as error:
        cause = str(error).split("\n\nFor further")[0].split(". ")[0].rstrip(".")
        raise ToolDefinitionError(
            f"{cause}. The model writes JSON, so use types such as str, int, float, bool, list, dict, "
            "Literal, Enum, a dataclass or a Pydantic model, defined at the top of the module."
        ) from None


@contextmanager
def _allowing_typing_typeddict() -> Iterator[None]:
    """Pydantic 2.14 refuses `typing.TypedDict` on Python 3.11, so a file that works in the page would not.

    Its reason is that such a class does not inherit Pydantic settings, which tools can do without.
    """
    from pydantic._internal import _generate_schema

    switches = vars(_generate_schema)
    before = switches.get("_SUPPORTS_TYPEDDICT")
    switches["_SUPPORTS_TYPEDDICT"] = True
    try:
        yield
    finally:
        switches["_SUPPORTS_TYPEDDICT"] = before
