"""Llama 3's format, in all the forms that the models write.

{"name": ..., "parameters": {...}}; {...}      bare at the start of a reply, or after <|python_tag|>
<function=name>{...}</function>
<|python_tag|>brave_search.call(query="...")

Bare code after the tag is malformed: it has no closing mark, so a cut-off program would look whole.
"""

from collections.abc import Container

from tabcall.formats.calls import ARGUMENT_KEYS, LABEL_KEYS, NAME, NAME_KEYS, Block, read_key
from tabcall.formats.output import Call, Output
from tabcall.formats.reader import Reader, Reading
from tabcall.formats.syntax import Syntax
from tabcall.formats.values import Unreadable, copy_value, decode, encode, read_value, unexpected

_PYTHON_TAG = "<|python_tag|>"
_OPEN, _CLOSE = "<function=", "</function>"
_OPENINGS = (_PYTHON_TAG, _OPEN)

SYNTAX = Syntax(
    opening="", separator="; ", closing="", arguments_key="parameters", trigger=None, lead_in=_PYTHON_TAG
)


def read_answer(reader: Reader, output: Output) -> Reading[None]:
    start = reader.position
    if (yield from reader.ahead(_is_bare_call(reader, output.definitions))):
        yield from Block(reader, output, start, (), _OPENINGS).read_json()
    while marker := (yield from output.content.read(reader, *_OPENINGS)):
        start = reader.position
        if marker == _PYTHON_TAG:
            yield from _read_after_tag(Block(reader, output, start, (), _OPENINGS))
        elif (yield from reader.ahead(_is_function(reader, output.definitions))):
            yield from Block(reader, output, start, (_CLOSE,), _OPENINGS).read(_read_function)
        else:
            reader.skip(marker)
            output.content.write(marker)


def _is_bare_call(reader: Reader, tools: Container[str]) -> Reading[bool]:
    """An answer may be JSON too, so this must name a real tool and have only the keys of a call."""
    yield from reader.take("[")
    yield from reader.space()
    if not (yield from reader.take("{")):
        return False
    named = False
    try:
        while (key := (yield from read_key(reader))) is not None:
            if named and key in ARGUMENT_KEYS:
                break
            if key not in NAME_KEYS + ARGUMENT_KEYS + LABEL_KEYS:
                return False
            if key == "function" and (yield from reader.take("{")):
                continue
            value = yield from read_value(reader)
            if key in NAME_KEYS:
                named = value.startswith('"') and decode(value) in tools
                if not named:
                    break
    except Unreadable:
        pass  # With a real tool named it is a broken call, and without one it is text.
    return named


def _is_function(reader: Reader, tools: Container[str]) -> Reading[bool]:
    """False where the tag is only spoken of in a sentence."""
    name = yield from _read_function_name(reader)
    return name in tools or bool((yield from reader.peek("{", _CLOSE))) or not (yield from reader.upcoming())


def _read_function_name(reader: Reader) -> Reading[str]:
    reader.skip(_OPEN)
    name = yield from reader.run(NAME)
    yield from reader.take(">")
    yield from reader.space()
    return name


def _read_function(reader: Reader, call: Call) -> Reading[None]:
    call.start((yield from _read_function_name(reader)))
    if (yield from reader.peek("{")):
        yield from copy_value(reader, call.write)
        yield from reader.take(">")  # As in `<function=name {...}></function>`.
        yield from reader.take("<function>")  # The closing tag without its slash.
    elif not (yield from reader.peek(_CLOSE)):
        yield from unexpected(reader, "a JSON object of arguments")


def _read_after_tag(block: Block) -> Reading[None]:
    reader = block.reader
    reader.skip(_PYTHON_TAG)
    yield from reader.space()
    if (yield from reader.peek(_OPEN)):
        return
    if (yield from reader.ahead(_is_built_in(reader))):
        yield from block.read(_read_built_in, _is_built_in)
    else:
        yield from block.read_json()


def _is_built_in(reader: Reader) -> Reading[bool]:
    name = yield from reader.run(NAME)
    # `subprocess.call(["ls"])` is code. A built-in tool takes keywords only.
    if not name.endswith(".call") or not (yield from reader.take("(")):
        return False
    yield from reader.space()
    yield from reader.run(NAME)
    yield from reader.space()
    return (yield from reader.upcoming()) in ("=", ")", "")


def _read_built_in(reader: Reader, call: Call) -> Reading[None]:
    call.start((yield from reader.run(NAME)).removesuffix(".call"))
    reader.skip("(")
    call.write("{")
    separator = ""
    yield from reader.space()
    while not (yield from reader.take(")")):
        key = yield from reader.run(NAME)
        yield from reader.space()
        if not key or not (yield from reader.take("=")):
            yield from unexpected(reader, 'name="value" or a closing parenthesis')
        call.write(f"{separator}{encode(key)}: ")
        separator = ", "
        yield from reader.space()
        yield from copy_value(reader, call.write, python=True)
        yield from reader.space()
        yield from reader.take(",")
        yield from reader.space()
    call.write("}")
