"""The rule for the JSON values that fit a schema."""

import math
from collections.abc import Iterable
from functools import cache, lru_cache, partial

from tabcall.errors import ToolDefinitionError
from tabcall.grammar.document import Schema
from tabcall.grammar.graph import Graph
from tabcall.grammar.rules import EMPTY, NOTHING, Lazy, Rule, Trie, choice, literal, repeat, sequence
from tabcall.grammar.shapes import Array, Constant, Object, Scalar, Schemas, spell
from tabcall.grammar.state import start
from tabcall.grammar.strings import Except, string
from tabcall.limits import MAX_ARGUMENT_DEPTH

_COMMA = literal(b", ")


def json_value(schema: Schema, *, relaxed: bool = False) -> Rule:
    """The JSON texts that fit `schema`, which `require_satisfiable` has passed.

    With `relaxed`, values need only have the right keys and types, and an optional property that was
    skipped may still come later: a superset of the strict texts.
    """
    return Lazy(cache(lambda: _Values(schema, relaxed).rule((schema,), MAX_ARGUMENT_DEPTH)))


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

    def __init__(self, schema: Schema, relaxed: bool) -> None:
        self._graph, self._relaxed = Graph(schema, relaxed), relaxed
        self._rules: dict[tuple[tuple[int, ...], int], Rule] = {}
        self._items = lru_cache(maxsize=1024)(self._build_items)
        self._members = cache(self._build_members)
        self._property = cache(self._build_property)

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
                        items = Lazy(partial(self._items, shape, 0, room - 1))
                        options.append(sequence(literal(b"["), items))
                    case Object():
                        members = Lazy(partial(self._members, shape, 0, room - 1))
                        options.append(sequence(literal(b"{"), members))
            self._rules[key] = choice(*options, _Constants(constants.items()) if constants else NOTHING)
        return self._rules[key]

    def _build_items(self, array: Array, count: int, room: int) -> Rule:
        """The rest of an array that has `count` items so far."""
        close = literal(b"]") if count >= array.least else NOTHING
        if count >= array.most:
            return close
        item = sequence(_COMMA if count else EMPTY, self.rule(array.item(count), room))
        if count >= max(1, array.least, len(array.first)) and array.most == math.inf:
            return sequence(repeat(item), close)
        return choice(close, sequence(item, Lazy(partial(self._items, array, count + 1, room))))

    def _build_members(self, shape: Object, gone: int, room: int) -> Rule:
        """The rest of an object: the properties that have no bit in `gone`, then any other keys."""
        comma = _COMMA if gone else EMPTY
        options = []
        for index, name in enumerate(shape.properties):
            if not gone & (bit := 1 << index):
                skipped = 0 if self._relaxed else bit - 1
                options.append(self._property(shape, name, gone | bit | skipped, room))
                if name in shape.required:
                    return sequence(comma, choice(*options))
        other = sequence(
            string(Except(list(shape.properties))), literal(b": "), self.rule(shape.others, room)
        )
        others = sequence(other, repeat(sequence(_COMMA, other)), literal(b"}"))
        return choice(literal(b"}"), sequence(comma, choice(*options, others)))

    def _build_property(self, shape: Object, name: str, gone: int, room: int) -> Rule:
        rest = Lazy(partial(self._members, shape, gone, room))
        return sequence(literal(spell(name) + b": "), self.rule(shape.properties[name], room), rest)
