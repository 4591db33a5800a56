"""Rules, and the ways to combine them.

A rule stands for a set of texts. What remains of a rule after a byte is again a rule, so a rule is also
a position in the grammar, and nothing has to be compiled before it is reached.

No rule may own a long chain of others. Python frees a chain by recursion, which in Pyodide 314 overflows
the JavaScript stack and ends the interpreter. So what is built on the way is kept in flat tables.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Self

_KEPT_TRIE_DEPTH = 32


class Rule:
    """A text can go on from here in three ways: by ending, by a byte, or by one of `ways`."""

    may_end = False
    next_bytes = b""
    """Every byte that `step` takes, and perhaps others."""
    in_enum = False

    def step(self, byte: int) -> Rule | None:
        """What remains after `byte`. It always has at least one text."""
        return None

    def ways(self) -> Sequence[tuple[Rule, Rule]]:
        """Pairs of a rule and the rule that follows it."""
        return ()

    def skip(self, data: bytes, at: int) -> tuple[Rule | None, int]:
        """Do many steps at once where that is quicker, stopping short of any end or branch."""
        return self, at

    def split(self) -> tuple[bytes, Rule]:
        """The literal that the rule opens with, and the rest."""
        return b"", self


class _Empty(Rule):
    may_end = True


EMPTY = _Empty()
"""The empty text."""
NOTHING = Rule()
"""No text at all."""


class Trie(Rule):
    """A choice of literals, each with a rule to follow. A node is built when it is first reached."""

    def __init__(self, entries: Iterable[tuple[bytes, Rule]], depth: int = 0) -> None:
        self._depth = depth
        self._ways: list[tuple[Rule, Rule]] = []
        self._entries: dict[int, list[tuple[bytes, Rule]]] = {}
        self._children: dict[int, Self] = {}
        for text, rest in entries:
            if len(text) > depth:
                self._entries.setdefault(text[depth], []).append((text, rest))
            else:
                self._ways.append((rest, EMPTY))
        self.next_bytes = bytes(self._entries)

    def step(self, byte: int) -> Self | None:
        child = self._children.get(byte)
        if child is None and byte in self._entries:
            child = type(self)(self._entries[byte], self._depth + 1)
            if self._depth < _KEPT_TRIE_DEPTH:
                self._children[byte] = child
        return child

    def ways(self) -> Sequence[tuple[Rule, Rule]]:
        return self._ways


class Lazy(Rule):
    """A rule that is looked up each time it is reached, so it can refer to itself."""

    def __init__(self, find: Callable[[], Rule]) -> None:
        self._find = find

    def ways(self) -> Sequence[tuple[Rule, Rule]]:
        return ((self._find(), EMPTY),)


class _Literal(Rule):
    def __init__(self, text: bytes) -> None:
        self._text = text

    @cached_property
    def _trie(self) -> Trie:
        return Trie([(self._text, EMPTY)])

    def ways(self) -> Sequence[tuple[Rule, Rule]]:
        return ((self._trie, EMPTY),)

    def split(self) -> tuple[bytes, Rule]:
        return self._text, EMPTY


class _Pair(Rule):
    def __init__(self, head: Rule, tail: Rule) -> None:
        self._head = head
        self._tail = tail

    def ways(self) -> Sequence[tuple[Rule, Rule]]:
        return ((self._head, self._tail),)

    def split(self) -> tuple[bytes, Rule]:
        text, rest = self._head.split()
        return text, sequence(rest, self._tail)


class _Repeat(Rule):
    may_end = True

    def __init__(self, rule: Rule) -> None:
        self._rule = rule

    def ways(self) -> Sequence[tuple[Rule, Rule]]:
        return ((self._rule, self),)


def literal(data: bytes) -> Rule:
    """Exactly these bytes."""
    return _Literal(data) if data else EMPTY


def sequence(*rules: Rule) -> Rule:
    """Each rule in turn."""
    if NOTHING in rules:
        return NOTHING
    tail: Rule = EMPTY
    for rule in reversed(rules):
        if rule is not EMPTY:
            tail = rule if tail is EMPTY else _Pair(rule, tail)
    return tail


def choice(*rules: Rule) -> Rule:
    """Any one of the rules. Those that open with a literal cost nothing until it has been written."""
    options = [rule for rule in rules if rule is not NOTHING]
    if len(options) > 1:
        return Trie(rule.split() for rule in options)
    return options[0] if options else NOTHING


def repeat(rule: Rule) -> Rule:
    """The rule, zero or more times."""
    return _Repeat(rule)
