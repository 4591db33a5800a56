"""JSON values: finding where one ends in a stream, and decoding it without losing anything."""

import json
import math
import re
from collections import Counter
from decimal import Decimal
from typing import Any, NoReturn

from tabcall.formats.reader import Reader, Reading, Sink, discard
from tabcall.limits import MAX_ARGUMENT_CHARACTERS, MAX_ARGUMENT_DEPTH

PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}

_PYTHON_WORD = re.compile("|".join(PYTHON_WORDS))
_END_OF_CALL = "\n</tool_call>"
"""No JSON string holds a raw line break, so one that reaches this has lost its closing quote."""
_WORD = re.compile(r"[\w.+-]*")
_WORDS_AND_PUNCTUATION = re.compile(r"[\w\s.+,:-]*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[][{}]', re.DOTALL)
_ESCAPES = {ord(raw): json.dumps(raw)[1:-1] for raw in ['"', *map(chr, range(0x20))]}
_MAX_DIGITS = 4_300  # Python refuses to convert longer integers.


class Unreadable(Exception):
    """A call cannot be read. The message is written for the model."""


class NotJson(Unreadable):
    """The text is no JSON at all, as opposed to JSON that is refused."""


def unexpected(reader: Reader, wanted: str) -> Reading[NoReturn]:
    found = yield from reader.upcoming()
    if not found:
        raise Unreadable("The call was cut off before its end.")
    raise Unreadable(f"The call has {found!r} where {wanted} should be.")


def read_value(reader: Reader) -> Reading[str]:
    pieces: list[str] = []
    yield from copy_value(reader, pieces.append)
    return "".join(pieces)


def copy_value(reader: Reader, sink: Sink, *, python: bool = False) -> Reading[None]:
    """Pass on one value as it comes. Only its extent is found here: `decode` judges it.

    Slips that have one possible meaning are mended: doubled braces, and raw line breaks or `\\'` in a string.
    With `python`, single quotes, `True`, `False` and `None` become JSON too.
    """
    doubled: list[bool] = []  # One entry for each bracket that is open.
    previous = ""
    while True:
        character = yield from reader.upcoming()
        if character == '"' or (python and character == "'"):
            yield from _copy_string(reader, sink, character)
        elif character in ("{", "["):
            reader.skip(character)
            doubled.append(character == previous == "{")
            if not doubled[-1]:
                sink(character)
        elif character in ("}", "]") and doubled:
            reader.skip(character)
            if not doubled.pop():
                sink(character)
        elif not (yield from _copy_words(reader, sink, _WORDS_AND_PUNCTUATION if doubled else _WORD, python)):
            yield from unexpected(reader, "more JSON or a closing bracket" if doubled else "a JSON value")
        if not doubled:
            return
        previous = character


def from_python(text: str) -> str:
    """`text` with the Python literal at its start spelled as JSON. Raises `Unreadable`."""
    reader = Reader()
    reader.add(text)
    reader.ended = True
    pieces: list[str] = []
    next(copy_value(reader, pieces.append, python=True), None)
    return "".join(pieces) + text[reader.position :]


def _copy_words(reader: Reader, sink: Sink, characters: re.Pattern[str], python: bool) -> Reading[str]:
    words = yield from reader.run(characters, discard if python else sink)
    if python:
        sink(_PYTHON_WORD.sub(lambda word: PYTHON_WORDS[word[0]], words))
    return words


def _copy_string(reader: Reader, sink: Sink, quote: str) -> Reading[None]:
    """Pass on the string that opens here with `quote`, as a JSON string."""
    reader.skip(quote)
    sink('"')
    stops = (quote, "\\", _END_OF_CALL)
    while (yield from reader.until(stops, lambda text: sink(text.translate(_ESCAPES)))) == "\\":
        reader.skip("\\")
        escaped = yield from reader.upcoming()
        reader.skip(escaped)
        sink("'" if escaped == "'" else f"\\{escaped}")
    if not (yield from reader.take(quote)):
        yield from unexpected(reader, "a closing quote")
    sink('"')


def encode(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def decode(text: str) -> Any:
    """The value of JSON text. Raises `Unreadable` where `json.loads` would guess, round off or overflow."""
    if len(text) > MAX_ARGUMENT_CHARACTERS:
        raise Unreadable(f"The arguments are longer than {MAX_ARGUMENT_CHARACTERS:,} characters.")
    _limit_depth(text)
    try:
        value = _DECODER.decode(text)
        encode(value).encode()
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise NotJson(f"The call is not valid JSON near {near!r}: {error.msg}.") from None
    except UnicodeEncodeError:
        raise Unreadable("A string has half of a surrogate pair. Write the character itself.") from None
    return value


def _limit_depth(text: str) -> None:
    """Checked before decoding, since running out of stack can end a whole Pyodide interpreter."""
    depth = 0
    for match in _STRING_OR_BRACKET.finditer(text):
        first = text[match.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > MAX_ARGUMENT_DEPTH:
            raise Unreadable(f"The arguments are nested more than {MAX_ARGUMENT_DEPTH} levels deep.")


def _object(members: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(members)
    if len(value) < len(members):
        [(key, _)] = Counter(key for key, _ in members).most_common(1)
        raise Unreadable(f"The key {key!r} is given more than once. Give it one value.")
    return value


def _integer(text: str) -> int:
    if len(text) > _MAX_DIGITS:
        raise Unreadable(f"A number has more than {_MAX_DIGITS:,} digits.")
    return int(text)


def _real(text: str) -> float | int:
    value = float(text)
    digits = text.lower().partition("e")[0]
    if math.isinf(value) or (value == 0 and digits.strip("-0.")):
        raise Unreadable(f"The number {text[:40]} is out of range.")
    if abs(value) >= 2**53:
        exact = Decimal(text)
        if exact != Decimal(repr(value)) and exact == int(exact):
            return int(exact)  # 7203948576102938471.0 keeps its last digits only as an integer.
    return value


def _constant(text: str) -> NoReturn:
    raise Unreadable(f"{text} is not a JSON number.")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_int=_integer, parse_float=_real, parse_constant=_constant
)
