"""JSON strings: bytes and escapes become characters, which a `Content` then judges."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from tabcall.grammar.charsets import UNICODE, Charset, intersection
from tabcall.grammar.rules import EMPTY, Rule, literal, sequence

_QUOTE = ord('"')
_PLAIN_RUN = re.compile(rb'[^"\\\x00-\x1f\x80-\xff]+')
_SHORT_ESCAPE = re.compile(rb'\\["\\/bfnrt]')
_PART_OF_UNIT = re.compile(rb"(?:\\(?:u([0-9a-fA-F]{0,4}))?)?")
_UTF8_RANGES = {2: (0x80, 0x7FF), 3: (0x800, 0xFFFF), 4: (0x10000, 0x10FFFF)}


class Content(Protocol):
    """What the rest of a string may hold. Some text always leads from it to an end."""

    @property
    def may_end(self) -> bool: ...

    def allows(self, characters: Charset, escaped: bool) -> bool:
        """Whether one of `characters` may come next, as an escape or as it is."""

    def after(self, character: int) -> Content:
        """What may follow a character that `allows` let through."""


@dataclass(frozen=True, slots=True)
class Length:
    """Any characters, so long as their number is within bounds."""

    least: float = 0
    most: float = math.inf

    @property
    def may_end(self) -> bool:
        return self.least <= 0

    def allows(self, characters: Charset, escaped: bool) -> bool:
        return self.most > 0

    def after(self, character: int) -> Length:
        return self.less(1)

    def less(self, count: int) -> Length:
        if self.least <= 0 and self.most == math.inf:
            return self
        return Length(self.least - count, self.most - count)


@dataclass(frozen=True, slots=True)
class Except:
    """Any text but these."""

    texts: Collection[str]

    @property
    def may_end(self) -> bool:
        return "" not in self.texts

    def allows(self, characters: Charset, escaped: bool) -> bool:
        return True

    def after(self, character: int) -> Content:
        rests = [text[1:] for text in self.texts if text.startswith(chr(character))]
        return Except(rests) if rests else Length()


def string(content: Content) -> Rule:
    """A JSON string, quotes included."""
    return sequence(literal(b'"'), _Inside(content))


class _Inside(Rule):
    next_bytes = bytes(range(0x20, 0xF5))

    def __init__(self, content: Content, unfinished: bytes = b"") -> None:
        self._content = content
        self._unfinished = unfinished

    def step(self, byte: int) -> Rule | None:
        if byte == _QUOTE and not self._unfinished:
            return EMPTY if self._content.may_end else None
        spelling = self._unfinished + bytes((byte,))
        characters, finished = _read(spelling)
        if not characters or not self._content.allows(characters, spelling.startswith(b"\\")):
            return None
        if finished:
            return _Inside(self._content.after(characters[0][0]))
        return _Inside(self._content, spelling)

    def skip(self, data: bytes, at: int) -> tuple[Rule | None, int]:
        if self._unfinished or not isinstance(self._content, Length):
            return self, at
        if not (run := _PLAIN_RUN.match(data, at)):
            return self, at
        rest = self._content.less(run.end() - at)
        return _Inside(rest) if rest.most >= 0 else None, run.end()


@lru_cache(maxsize=8192)
def _read(spelling: bytes) -> tuple[Charset, bool]:
    """The characters that can be spelled with these first bytes, and whether the spelling is finished."""
    if _SHORT_ESCAPE.fullmatch(spelling):
        character = ord(json.loads(b'"%b"' % spelling))
        return ((character, character),), True
    if spelling.startswith(b"\\"):
        return _read_unicode_escape(spelling)
    return _read_utf8(spelling)


def _read_utf8(spelling: bytes) -> tuple[Charset, bool]:
    lead, *continuation = spelling
    if 0x20 <= lead < 0x80:
        return ((lead, lead),), True
    size = 8 - (lead ^ 0xFF).bit_length()  # The number of leading ones.
    if size not in _UTF8_RANGES or any(byte >> 6 != 0b10 for byte in continuation):
        return (), False
    bits = lead & (0x7F >> size)
    for byte in continuation:
        bits = bits << 6 | byte & 0x3F
    missing = 6 * (size - len(spelling))
    least, most = _UTF8_RANGES[size]
    low, high = max(bits << missing, least), min(((bits + 1) << missing) - 1, most)
    return intersection(((low, high),), UNICODE) if low <= high else (), not missing


def _read_unicode_escape(spelling: bytes) -> tuple[Charset, bool]:
    """A surrogate counts only as half of a pair: alone, it could not be encoded again."""
    first, second = _units(spelling[:6]), _units(spelling[6:])
    single = intersection(first, UNICODE)
    paired = tuple(
        (_join_surrogates(high[0], low[0]), _join_surrogates(high[1], low[1]))
        for high in intersection(first, ((0xD800, 0xDBFF),))
        for low in intersection(second, ((0xDC00, 0xDFFF),))
    )
    return single + paired, len(spelling) == (6 if single else 12)


def _units(spelling: bytes) -> Charset:
    """The UTF-16 code units whose escape starts with `spelling`."""
    if not (match := _PART_OF_UNIT.fullmatch(spelling)):
        return ()
    digits = match[1] or b""
    return ((int(digits.ljust(4, b"0"), 16), int(digits.ljust(4, b"f"), 16)),)


def _join_surrogates(high: int, low: int) -> int:
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00)
