"""The rule for the JSON values that fit a schema."""

import math
from collections.abc import Iterable
from functools import cache

from tabcall.errors import ToolDefinitionError
from tabcall.grammar.document import Schema
from tabcall.grammar.graph import Graph
from tabcall.grammar.rules import EMPTY, NOTHING, Lazy, Rule, Trie, choice, literal, repeat, sequence
from tabcall.grammar.shapes import Array, Constant, Object, Scalar, Schemas, spell
from tabcall.grammar.state import start
from tabcall.grammar.strings import Except, string
from tabcall.limits import MAX_ARGUMENT_DEPTH


def json_value(schema: Schema, *, relaxed: bool = False) -> Rule:
    """The JSON texts that fit `schema`, which `require_satisfiable` has passed.

    With `relaxed`, values need only have the right keys and types: a superset of the strict texts.
    """
    return Lazy(lambda: _Values(Graph(schema, relaxed)).rule((schema,), MAX_ARGUMENT_DEPTH))


def accepts(schema: Schema, text: str) -> bool:
    """Whether the grammar could write exactly this JSON text."""
    state = start(json_value(schema)).advance(text.encode(errors="surrogatepass"))
    return state is not None and state.complete


def require_satisfiable(schema: Schema) -> None:
    """Raise `ToolDefinitionError` if nothing fits `schema`, it is too deep, or a `$ref` leads nowhere."""
    graph = Graph(schema)
    if not graph.shapes((schema,), MAX_ARGUMENT_DEPTH):
        path, obstacle = graph.obstacle((schema,))
        raise ToolDefinitionError(
            f"No value can satisfy the schema at {path}: {obstacle.reason}. {obstacle.cure}."
        )


class _Constants(Trie):
    def __init__(self, entries: Iterable[tuple[bytes, Rule]], depth: int = 0) -> None:
        entries = list(entries)
        super().__init__(entries, depth)
        self.in_enum = depth > 0 and entries[0][0].startswith(b'"')


class _Values:
    """Builds rules. `room` is how many more arrays and objects may be opened."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._rules: dict[tuple[tuple[int, ...], int], Rule] = {}

    def rule(self, schemas: Schemas, room: int) -> Rule:
        """`NOTHING` if no value fits, which drops the key or comma before it from the grammar too."""
        key = tuple(map(id, schemas)), room
        if key not in self._rules:
            options, constants = [], {}
            for shape in self._graph.shapes(schemas, room):
                match shape:
                    case Constant(text):
                        constants[text] = EMPTY
                    case Scalar(rule):
                        options.append(rule)
                    case Array():
                        options.append(sequence(literal(b"["), self._items(shape, 0, room - 1)))
                    case Object():
                        options.append(sequence(literal(b"{"), self._members(shape, room - 1)))
            self._rules[key] = choice(*options, _Constants(constants.items()) if constants else NOTHING)
        return self._rules[key]

    def _items(self, array: Array, count: int, room: int) -> Rule:
        """The rest of an array that has `count` items so far."""

        def build() -> Rule:
            close = literal(b"]") if count >= array.least else NOTHING
            if count >= array.most:
                return close
            item = sequence(literal(b", " if count else b""), self.rule(array.item(count), room))
            if count >= max(1, array.least, len(array.first)) and array.most == math.inf:
                return sequence(repeat(item), close)
            return choice(close, sequence(item, self._items(array, count + 1, room)))

        return Lazy(build)

    def _members(self, shape: Object, room: int) -> Rule:
        """All of an object after its brace: the properties in order, then any other keys."""
        names = list(shape.properties)
        close = literal(b"}")

        @cache
        def member(index: int) -> Rule:
            value = self.rule(shape.properties[names[index]], room)
            rest = Lazy(lambda: following(index + 1, b", "))
            return sequence(literal(spell(names[index]) + b": "), value, rest)

        def following(first: int, comma: bytes) -> Rule:
            options = []
            for index in range(first, len(names)):
                options.append(member(index))
                if names[index] in shape.required:
                    return sequence(literal(comma), choice(*options))
            other = sequence(string(Except(names)), literal(b": "), self.rule(shape.others, room))
            others = sequence(other, repeat(sequence(literal(b", "), other)), close)
            return choice(close, sequence(literal(comma), choice(*options, others)))

        return Lazy(lambda: following(0, b""))
