"""Qwen's and Hermes' format: one `<tool_call>{"name": ..., "arguments": {...}}</tool_call>` for each call."""

from tabcall.formats.calls import FENCE, NAME, Block
from tabcall.formats.output import Output
from tabcall.formats.reader import Reader, Reading
from tabcall.formats.syntax import Syntax

OPEN, CLOSE = "<tool_call>", "</tool_call>"
SYNTAX = Syntax(opening=f"{OPEN}\n", separator=f"\n{CLOSE}\n{OPEN}\n", closing=f"\n{CLOSE}", trigger=OPEN)


def read_answer(reader: Reader, output: Output) -> Reading[None]:
    while (yield from read_text(reader, output, OPEN)):
        if block := (yield from open_block(reader, output)):
            yield from block.read_json()


def read_text(reader: Reader, output: Output, *markers: str) -> Reading[str]:
    """Read text up to one of `markers`. After a call, a last closing tag too many is not text."""
    yield from output.read_reasoning(reader)
    return (
        yield from output.content.read(reader, *markers, trailing=(CLOSE,) if output.calls_started else ())
    )


def open_block(reader: Reader, output: Output) -> Reading[Block | None]:
    """Read from `<tool_call>` to the first call. None where the tag is only spoken of in a sentence."""
    start = reader.position
    reader.skip(OPEN)
    if output.content.mid_line and (yield from _sentence_goes_on(reader)):
        reader.rewind(start + len(OPEN))
        output.content.write(OPEN)
        return None
    yield from reader.space()
    while (yield from reader.take(OPEN)):
        yield from reader.space()
    if fenced := (yield from reader.take(FENCE)):
        yield from reader.run(NAME)
        yield from reader.space()
    return Block(reader, output, start, closings=(FENCE, CLOSE) if fenced else (CLOSE,), openings=(OPEN,))


def _sentence_goes_on(reader: Reader) -> Reading[bool]:
    gap = yield from reader.space()
    upcoming = yield from reader.upcoming()
    if "\n" in gap or not upcoming or (yield from reader.peek("{", "[", FENCE, "<function=")):
        return False
    return bool(gap) or not upcoming.isalnum()
