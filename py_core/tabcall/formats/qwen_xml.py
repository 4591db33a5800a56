"""Qwen3-Coder's format. Inside the tags, Hermes' JSON is read too.

    <tool_call>
    <function=name>
    <parameter=key>
    value
    </parameter>
    </function>
    </tool_call>

Values are not quoted, so only the tool's schema can say whether `00870` or `false` is a string.
"""

import re
from collections.abc import Container
from dataclasses import replace

from tabcall.formats import hermes
from tabcall.formats.calls import NAME, Block
from tabcall.formats.output import Call, Output
from tabcall.formats.reader import Reader, Reading, Sink
from tabcall.formats.typed_text import as_json, parameter_types
from tabcall.formats.values import Unreadable, encode, unexpected

_FUNCTION, _END_FUNCTION = "<function=", "</function>"
_PARAMETER, _END_PARAMETER = "<parameter=", "</parameter>"
_FOLLOWING = {
    _END_PARAMETER: (_PARAMETER, _END_FUNCTION, hermes.CLOSE),
    _END_FUNCTION: (hermes.CLOSE,),
    hermes.CLOSE: (hermes.OPEN,),
}
_KEY = re.compile(r"[^<>\r\n]*")

SYNTAX = replace(hermes.SYNTAX, trigger=hermes.SYNTAX.opening + "{")


def read_answer(reader: Reader, output: Output) -> Reading[None]:
    while marker := (yield from hermes.read_text(reader, output, hermes.OPEN, _FUNCTION)):
        if marker == hermes.OPEN:
            block = yield from hermes.open_block(reader, output)
        else:
            block = yield from _open_without_tag(reader, output)
        if block and (yield from _is_function(reader)):
            yield from block.read(_read_function, _is_function)
        elif block:
            yield from block.read_json()


def _open_without_tag(reader: Reader, output: Output) -> Reading[Block | None]:
    """Qwen3-Coder often leaves out `<tool_call>`. The tag of a real tool still begins a call."""
    if (yield from reader.ahead(_begins_call(reader, output))):
        return Block(reader, output, reader.position, (hermes.CLOSE,), (hermes.OPEN,))
    reader.skip(_FUNCTION)
    output.content.write(_FUNCTION)
    return None


def _begins_call(reader: Reader, output: Output) -> Reading[bool]:
    """In the middle of a line the tag may be only spoken of, so there the call's next line must follow."""
    if (yield from _read_name(reader)) not in output.definitions:
        return False
    if not output.content.mid_line:
        return True
    yield from reader.take(">")
    return "\n" in (yield from reader.space()) and bool((yield from reader.peek(_PARAMETER, _END_FUNCTION)))


def _is_function(reader: Reader) -> Reading[str]:
    return reader.peek(_FUNCTION)


def _read_name(reader: Reader) -> Reading[str]:
    reader.skip(_FUNCTION)
    return (yield from reader.run(NAME))


def _read_function(reader: Reader, call: Call) -> Reading[None]:
    name = yield from _read_name(reader)
    if not (yield from reader.take(">")):
        yield from unexpected(reader, "'>' after the tool's name")
    call.start(name)
    schema = call.schema
    missing = set(schema.get("properties", ()))
    call.write("{")
    separator = ""
    yield from reader.space()
    while (yield from reader.peek(_PARAMETER)):
        key = yield from _read_key(reader)
        if not key:
            yield from unexpected(reader, "a parameter's name and '>'")
        missing.discard(key)
        call.write(f"{separator}{encode(key)}: ")
        separator = ", "
        yield from _read_value(reader, call, parameter_types(schema, key), missing)
        yield from reader.space()
    if not (yield from reader.take(_END_FUNCTION)) and not (yield from reader.peek(hermes.CLOSE)):
        yield from unexpected(reader, f"{_PARAMETER}...> or {_END_FUNCTION}")
    call.write("}")


def _read_key(reader: Reader) -> Reading[str]:
    reader.skip(_PARAMETER)
    key = yield from reader.run(_KEY)
    return key.strip() if (yield from reader.take(">")) else ""


def _read_value(reader: Reader, call: Call, types: set[str], missing: Container[str]) -> Reading[None]:
    if types == {"string"}:
        call.write('"')
        yield from _copy_text(reader, lambda text: call.write(encode(text)[1:-1]), missing)
        call.write('"')
        return
    pieces: list[str] = []
    yield from _copy_text(reader, pieces.append, missing)
    try:
        call.write(as_json("".join(pieces), types))
    except Unreadable as error:
        call.refuse(str(error))


def _copy_text(reader: Reader, sink: Sink, missing: Container[str]) -> Reading[None]:
    """Pass on a value, without the one line break on each side of it that belongs to the tags."""
    newline = (yield from reader.peek("\r\n", "\n")) or "\n"
    tags = (_END_PARAMETER, _PARAMETER, _END_FUNCTION, hermes.CLOSE)
    ends = (_END_PARAMETER, *(newline + tag for tag in tags))
    if not ((yield from reader.peek(*ends)) and (yield from reader.ahead(_ends_value(reader, missing)))):
        yield from reader.take(newline)
    while marker := (yield from reader.until(ends, sink)):
        if (yield from reader.ahead(_ends_value(reader, missing))):
            yield from reader.space()
            yield from reader.take(_END_PARAMETER)
            return
        reader.skip(marker)
        sink(marker)
    yield from unexpected(reader, _END_PARAMETER)


def _ends_value(reader: Reader, missing: Container[str]) -> Reading[bool]:
    """Nothing is escaped and models drop `</parameter>`, so a tag ends a value only if what follows fits."""
    yield from reader.space()
    if (yield from reader.peek(_PARAMETER)):
        return (yield from _read_key(reader)) in missing
    tag = yield from reader.take(*_FOLLOWING)
    yield from reader.space()
    return bool((yield from reader.peek(*_FOLLOWING[tag])))
