"""The values that a schema describes, as a graph, and which of them can be written at all."""

from __future__ import annotations

import math
from dataclasses import dataclass

from tabcall.grammar.document import Document, Schema
from tabcall.grammar.shapes import Array, Constant, Impossible, Object, Schemas, Shape, shapes
from tabcall.limits import MAX_ARGUMENT_DEPTH


@dataclass(eq=False)
class _Node:
    shapes: list[Shape]
    depth: float | None = None


class Graph:
    """A node is read when it is first asked for. A recursive schema leads back to the same nodes."""

    def __init__(self, root: Schema, relaxed: bool = False) -> None:
        self._document = Document(root)
        self._relaxed = relaxed
        self._nodes: dict[tuple[int, ...], _Node] = {}

    def shapes(self, schemas: Schemas, room: int) -> list[Shape]:
        """The shapes that have a value of at most `room` levels of arrays and objects."""
        self._measure(self._node(schemas))
        return [shape for shape in self._node(schemas).shapes if self._depth(shape) <= room]

    def obstacle(self, schemas: Schemas) -> tuple[str, Impossible]:
        """For schemas that nothing satisfies, the path of a value that is to blame, and why."""
        path, node, visited = "$", self._node(schemas), set()
        while node not in visited:
            visited.add(node)
            if not node.shapes:
                reason = "it is `false`, undeclared where no other key is allowed, or only a `$ref` to itself"
                return path, Impossible(reason, "Give it a schema, or make it optional")
            shape = min(node.shapes, key=self._depth)
            if isinstance(shape, Impossible):
                return path, shape
            if self._depth(shape) < math.inf:
                reason = f"its smallest value is more than {MAX_ARGUMENT_DEPTH} levels deep"
                return path, Impossible(reason, "Flatten it")
            step, node = next(need for need in self._needs(shape).items() if need[1].depth == math.inf)
            path += step
        return path, Impossible("it has to contain itself without end", "Make it optional, or allow null")

    def _node(self, schemas: Schemas) -> _Node:
        key = tuple(map(id, schemas))
        if key not in self._nodes:
            cases = self._document.cases(schemas)
            self._nodes[key] = _Node([shape for case in cases for shape in shapes(case, self._relaxed)])
        return self._nodes[key]

    def _needs(self, shape: Shape) -> dict[str, _Node]:
        """What every value of this shape contains, by the step that leads to it."""
        match shape:
            case Object(properties, required):
                return {f".{name}": self._node(properties[name]) for name in properties if name in required}
            case Array(first, _, least):
                return {f"[{at}]": self._node(shape.item(at)) for at in range(min(least, len(first) + 1))}
        return {}

    def _depth(self, shape: Shape) -> float:
        """The levels in the smallest value of this shape. Infinite if it has no value."""
        match shape:
            case Object() | Array():
                return 1 + max((node.depth or 0 for node in self._needs(shape).values()), default=0)
            case Constant():
                return shape.depth
        return math.inf if isinstance(shape, Impossible) else 0

    def _measure(self, top: _Node) -> None:
        """Set the depth of `top` and of all that it needs: assume no value, and lower until none changes."""
        if top.depth is not None:
            return
        top.depth = math.inf
        users: dict[_Node, dict[_Node, None]] = {}
        found = [top]
        for node in found:
            for need in (need for shape in node.shapes for need in self._needs(shape).values()):
                users.setdefault(need, {})[node] = None
                if need.depth is None:
                    need.depth = math.inf
                    found.append(need)
        stale = dict.fromkeys(found)
        while stale:
            node, _ = stale.popitem()
            depth = min(map(self._depth, node.shapes), default=math.inf)
            if depth != node.depth:
                node.depth = depth
                stale |= users.get(node, {})
