"""`pattern` and `format`, as automata over characters that grow as they are walked.

Python's parser reads the pattern, and each state is a set of partial derivatives (Antimirov): the
sequences of terms that could still be matched. No term is impossible, so no state is a dead end.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from tabcall.grammar.charsets import UNICODE, Charset, complement, intersection, overlap, union

_YEAR = r"(\d{3}[1-9]|\d\d[1-9]0|\d[1-9]00|[1-9]000)"
_FOURTH = r"(0[48]|[2468][048]|[13579][26])"
_DAY = r"((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
DATE = rf"({_YEAR}-{_DAY}|(\d\d{_FOURTH}|{_FOURTH}00)-02-29)"
CLOCK = r"([01]\d|2[0-3]):[0-5]\d"
SECOND = r":[0-5]\d(\.\d+)?"
OFFSET = f"Z|[+-]{CLOCK}"
_TIME = f"{CLOCK}{SECOND}({OFFSET})"
FORMATS = {
    "date": f"^{DATE}$",
    "time": f"^{_TIME}$",
    "date-time": f"^{DATE}T{_TIME}$",
    "uuid": "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
}

_ESCAPABLE: Charset = ((0, 0x1F), (0x22, 0x22), (0x5C, 0x5C), (0x7F, sys.maxunicode))
"""Other characters have one spelling here, so that the fixed parts of a pattern are forced."""
_LINE_BREAKS: Charset = ((0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029))
_CLASSES = {  # As ECMA-262 means them, and as Python does.
    "DIGIT": ("[0-9]", r"\d"),
    "WORD": ("[0-9A-Za-z_]", r"\w"),
    "SPACE": (r"[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]", r"\s"),
}


@dataclass(frozen=True, eq=False)
class _OneOf:
    characters: Charset


@dataclass(frozen=True, eq=False)
class _Group:
    options: tuple[_Terms, ...]


@dataclass(frozen=True)
class _Repeat:
    body: _Group
    least: int
    most: int | None


_Terms = tuple[_OneOf | _Group | _Repeat, ...]
_Parsed = list[tuple[Any, Any]]
_ANY_TEXT = _Repeat(_Group(((_OneOf(UNICODE),),)), 0, None)


class _Unsupported(Exception):
    """The pattern is left to validation."""


class Pattern:
    """The `Content` of a string that has to match a pattern."""

    def __init__(self, rests: frozenset[_Terms], known: dict[frozenset[_Terms], Pattern]) -> None:
        self._rests = rests
        self._known = known
        self._after: dict[int, frozenset[_Terms]] = {}  # Keys of `known`, so that states form no chain.
        self.may_end = any(map(_may_be_empty, rests))

    @cached_property
    def _moves(self) -> set[tuple[_OneOf, _Terms]]:
        return {move for rest in self._rests for move in _moves(rest)}

    @cached_property
    def _next(self) -> Charset:
        return union(span for first, _ in self._moves for span in first.characters)

    def allows(self, characters: Charset, escaped: bool) -> bool:
        return overlap(intersection(characters, _ESCAPABLE) if escaped else characters, self._next)

    def after(self, character: int) -> Pattern:
        if character not in self._after:
            written = ((character, character),)
            rests = frozenset(rest for first, rest in self._moves if overlap(written, first.characters))
            if (_ANY_TEXT,) in rests:  # It has matched, so other attempts no longer matter.
                rests = frozenset({(_ANY_TEXT,)})
            if rests not in self._known:
                self._known[rests] = Pattern(rests, self._known)
            self._after[character] = self._known[rests]._rests
        return self._known[self._after[character]]


def in_python_syntax(source: str) -> str:
    r"""Respell what JavaScript takes and Python refuses: `[\w-.]` and `(?<name>...)`."""

    def respell(match: re.Match[str]) -> str:
        if match["group"]:
            return "(?P<"
        return rf"{match['class']}\-" if match["class"] else match[0]

    return re.sub(r"(?P<group>\(\?<(?=\w+>))|(?P<class>\\[dswDSW])-|\\.", respell, source)


def compile_pattern(source: str) -> Pattern | None:
    """The strings in which `source` finds a match, or None if the pattern is beyond an automaton."""
    try:
        parsed = _parser.parse(in_python_syntax(source))
        if parsed.state.flags != re.UNICODE:
            return None
        return Pattern(frozenset({_terms(parsed, at_start=True, at_end=True)}), {})
    except (re.error, OverflowError, RecursionError, _Unsupported):
        return None


def _may_be_empty(terms: _Terms) -> bool:
    for term in terms:
        match term:
            case _OneOf():
                return False
            case _Group(options) if not any(map(_may_be_empty, options)):
                return False
            case _Repeat(body, least) if least and not _may_be_empty((body,)):
                return False
    return True


def _moves(terms: _Terms) -> Iterator[tuple[_OneOf, _Terms]]:
    """Each way to match one character, with the terms that then remain."""
    for index, term in enumerate(terms):
        later = terms[index + 1 :]
        match term:
            case _OneOf():
                yield term, later
            case _Group(options):
                yield from ((first, rest + later) for option in options for first, rest in _moves(option))
            case _Repeat(body, least, most) if most != 0:
                again = _Repeat(body, max(least - 1, 0), most and most - 1)
                yield from ((first, (*rest, again, *later)) for first, rest in _moves((body,)))
        if not _may_be_empty((term,)):
            return


def _terms(parsed: Iterable[tuple[Any, Any]], at_start: bool = False, at_end: bool = False) -> _Terms:
    """Translate the parser's output. An edge of the whole pattern takes any text unless it is anchored."""
    items = [(operator.name, argument) for operator, argument in parsed]
    if at_start and items and _is_anchor(items[0], "AT_BEGINNING"):
        items, at_start = items[1:], False
    if at_end and items and _is_anchor(items[-1], "AT_END"):
        items, at_end = items[:-1], False
    terms = [
        term
        for index, (operator, argument) in enumerate(items)
        for term in _item(operator, argument, at_start and index == 0, at_end and index == len(items) - 1)
    ]
    return tuple(terms) if items or not (at_start or at_end) else (_ANY_TEXT,)


def _is_anchor(item: tuple[str, Any], name: str) -> bool:
    return item[0] == "AT" and item[1].name.startswith(name)


def _item(operator: str, argument: Any, at_start: bool, at_end: bool) -> _Terms:
    term: _OneOf | _Repeat
    match operator, argument:
        case "SUBPATTERN", (_, 0, 0, body):  # The zeros are flags, set and cleared.
            return _terms(body, at_start, at_end)
        case "BRANCH", (_, options):
            return (_Group(tuple(_terms(option, at_start, at_end) for option in options)),)
        case "MAX_REPEAT" | "MIN_REPEAT", (least, most, body):
            term = _Repeat(_Group((_terms(body),)), least, None if most == _parser.MAXREPEAT else most)
        case _:
            term = _OneOf(intersection(_characters(operator, argument), UNICODE))
            if not term.characters:
                raise _Unsupported
    return (_ANY_TEXT,) * at_start + (term,) + (_ANY_TEXT,) * at_end


def _characters(operator: str, argument: Any) -> Charset:
    match operator:
        case "LITERAL":
            return ((argument, argument),)
        case "NOT_LITERAL":
            return complement(((argument, argument),))
        case "ANY":
            return complement(_LINE_BREAKS)
        case "IN":
            # Schemas mean ECMA-262's classes, but validation uses Python's. Write what both accept.
            return intersection(_bracket(argument, dialect=0), _bracket(argument, dialect=1))
    raise _Unsupported


def _bracket(members: _Parsed, dialect: int) -> Charset:
    ranges: list[tuple[int, int]] = []
    for operator, argument in members:
        match operator.name:
            case "LITERAL":
                ranges.append((argument, argument))
            case "RANGE":
                ranges.append(argument)
            case "CATEGORY":
                found = _matches(_CLASSES[argument.name.rpartition("_")[2]][dialect])
                ranges += complement(found) if "_NOT_" in argument.name else found
    return complement(union(ranges)) if members[0][0].name == "NEGATE" else union(ranges)


@cache
def _matches(character_class: str) -> Charset:
    return tuple((run.start(), run.end() - 1) for run in re.finditer(f"{character_class}+", _code_points()))


@cache
def _code_points() -> str:
    """Planes 0 to 3, past which Unicode has no letter, digit or space."""
    return "".join(map(chr, range(0x40000)))
