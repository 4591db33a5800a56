"""A schema as it was written: its references, and the cases that its unions spell out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import unquote

from tabcall.errors import ToolDefinitionError
from tabcall.limits import MAX_SCHEMA_DEPTH

Schema = Mapping[str, Any] | bool
Case = tuple[Mapping[str, Any], ...]
"""Schemas that all hold at once. What they refer to or combine is among them already."""

MAPS_OF_SCHEMAS = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
HOLD_SCHEMAS = {
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}
_MOST_BRANCHES = 5_000
"""Unions that all hold at once multiply. Past this many branches, the rest are left to validation."""
_NULL = {"type": "null"}


def keyword(schema: Mapping[str, Any], name: str, kind: type | tuple[type, ...], default: Any = None) -> Any:
    """A keyword's value. One of the wrong type is as good as absent: reporting it is validation's job."""
    value = schema.get(name)
    return value if isinstance(value, kind) else default


def follow_pointer(root: Any, pointer: str) -> Any:
    """What a JSON pointer such as "#/$defs/Box" leads to, or None."""
    target = root
    for step in unquote(pointer).split("/")[1:]:
        if isinstance(target, list):
            target = {str(index): item for index, item in enumerate(target)}
        name = step.replace("~1", "/").replace("~0", "~")
        target = target.get(name) if isinstance(target, Mapping) else None
    return target


class Document:
    """Raises `ToolDefinitionError` for a schema that is nested too deeply or has an unusable `$ref`."""

    def __init__(self, root: Schema) -> None:
        self._named: dict[str, Schema] = {"": root}
        self._targets: dict[str, Schema] = {}
        references = self._survey(root, "#")
        while references:
            reference, path = references.pop()
            if reference not in self._targets:
                self._targets[reference] = self._resolve(reference, path)
                references += self._survey(self._targets[reference], reference)

    def cases(self, schemas: Sequence[Schema]) -> Iterator[Case]:
        """The ways to satisfy all of `schemas`: one case for each pick of a branch from every union."""
        branches = 0
        # Each schema that waits carries the ids of those that led to it, to tell a cycle from a repeat.
        stack: list[tuple[dict[int, Mapping[str, Any]], list[tuple[Any, frozenset[int]]]]]
        stack = [({}, [(schema, frozenset()) for schema in reversed(schemas)])]
        while stack:
            case, waiting = stack.pop()
            while waiting:
                schema, sources = waiting.pop()
                if schema is False or id(schema) in sources:
                    break
                if isinstance(schema, list) and branches < _MOST_BRANCHES:
                    branches += len(schema)
                    stack += ((dict(case), [*waiting, (branch, sources)]) for branch in reversed(schema))
                    break
                if isinstance(schema, Mapping) and id(schema) not in case:
                    if schema.get("nullable") is True:
                        stack.append((dict(case), [*waiting, (_NULL, sources)]))
                    case[id(schema)] = schema
                    sources |= {id(schema)}
                    waiting += ((part, sources) for part in reversed(self._parts(schema)))
            else:
                yield tuple(case.values())

    def _parts(self, schema: Mapping[str, Any]) -> list[Schema | list[Schema]]:
        """What else has to hold where `schema` does. A list is a union."""
        target = [self._targets[schema["$ref"]]] if keyword(schema, "$ref", str) is not None else []
        unions = [schema[name] for name in ("anyOf", "oneOf") if isinstance(schema.get(name), list)]
        return [*target, *keyword(schema, "allOf", list, []), *unions]

    def _survey(self, top: Schema, top_path: str) -> list[tuple[str, str]]:
        """Check the depth, note the named schemas, and return each `$ref` with its path."""
        references = []
        stack = [(top, top_path, 1)]
        while stack:
            schema, path, depth = stack.pop()
            if not isinstance(schema, Mapping):
                continue
            if depth > MAX_SCHEMA_DEPTH:
                raise ToolDefinitionError(
                    f"The schema is nested more than {MAX_SCHEMA_DEPTH} levels deep, at {path[:80]}... "
                    "Flatten it, or write a shape that repeats as a recursive `$ref`."
                )
            if name := keyword(schema, "$id", str):
                self._named[name.removesuffix("#")] = schema
            if name := keyword(schema, "$anchor", str):
                self._named[f"#{name}"] = schema
            if (reference := keyword(schema, "$ref", str)) is not None:
                references.append((reference, path))
            stack += ((child, f"{path}/{step}", depth + 1) for step, child in _children(schema))
        return references

    def _resolve(self, reference: str, path: str) -> Schema:
        if reference in self._named:
            return self._named[reference]
        address, _, pointer = reference.partition("#")
        if address not in self._named:
            raise ToolDefinitionError(
                f"The `$ref` at {path} points outside the schema, to {reference!r}, and a reference is "
                "never fetched. Copy that schema into `$defs` and refer to it as '#/$defs/Name'."
            )
        anchor = unquote(pointer).partition("/")[0]
        target = follow_pointer(self._named.get(f"#{anchor}" if anchor else address), pointer)
        if not isinstance(target, Mapping | bool):
            raise ToolDefinitionError(
                f"The `$ref` at {path} points to {reference!r}, where there is no schema. "
                "Define it there, or correct the reference."
            )
        return target


def _children(schema: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in schema.items():
        if name in MAPS_OF_SCHEMAS and isinstance(value, Mapping):
            yield from ((f"{name}/{key}", child) for key, child in value.items())
        elif name in HOLD_SCHEMAS and isinstance(value, list):
            yield from ((f"{name}/{index}", child) for index, child in enumerate(value))
        elif name in HOLD_SCHEMAS:
            yield name, value
