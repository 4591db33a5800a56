"""What the formats share: calls as JSON objects, alone or several together, and the way past a broken one."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tabcall.formats.output import Call, Output
from tabcall.formats.reader import Reader, Reading, discard
from tabcall.formats.values import Unreadable, copy_value, decode, read_value, unexpected

NAME_KEYS = ("name", "function")
ARGUMENT_KEYS = ("arguments", "parameters", "args")
LABEL_KEYS = ("type", "id")
NAME = re.compile(r"[\w.:/-]*")
FENCE = "```"

ReadCall = Callable[[Reader, Call], Reading[None]]
Lookahead = Callable[[Reader], Reading[object]]

_BETWEEN_MEMBERS = re.compile(r"[\s,]*")
_BETWEEN_CALLS = re.compile(r"[]\s,;}]*")


@dataclass(frozen=True, slots=True)
class Block:
    """A stretch of calls: where it began, what would end it, and what would begin the next one."""

    reader: Reader
    output: Output
    start: int
    closings: tuple[str, ...]
    openings: tuple[str, ...]

    def read_json(self) -> Reading[None]:
        """Read one JSON call, a list of them, or several in a row."""
        yield from self.reader.space()
        if (yield from self.reader.take("[")):
            yield from self.reader.space()
            if (yield from self.reader.take("]")):
                yield from self._close()
                return
        yield from self.read(_read_object, lambda reader: reader.peek("{"))

    def read(self, read_call: ReadCall, another: Lookahead | None = None) -> Reading[None]:
        """Read a call with `read_call`, and more for as long as `another` sees one coming."""
        start, more = self.start, True
        while more:
            call = Call(self.output)
            try:
                yield from read_call(self.reader, call)
                more = yield from self._continues(another)
                if not more:
                    yield from self._close()
            except Unreadable as error:
                call.refuse(str(error))
                more = False
                yield from self._abandon()
            call.finish(self.reader.since(start))
            start = self.reader.position

    def _continues(self, another: Lookahead | None) -> Reading[bool]:
        start = self.reader.position
        gap = (yield from self.reader.run(_BETWEEN_CALLS)).rstrip()
        if gap.endswith(","):
            if (yield from self.reader.peek('"')):
                raise Unreadable("The call goes on after its closing brace. Check that its braces match.")
            if another and not (yield from self.reader.peek("<", FENCE)):
                return True  # A comma promises a call, even if what follows is cut off or unreadable.
        if another and (yield from self.reader.ahead(another(self.reader))):
            return True
        self.reader.rewind(start + len(gap))
        return False

    def _close(self) -> Reading[None]:
        """The call is complete, so a closing marker that is missing or cut off loses nothing."""
        for closing in self.closings:
            start = self.reader.position
            yield from self.reader.space()
            for character in closing:
                if not (yield from self.reader.take(character)):
                    if (yield from self.reader.upcoming()):
                        self.reader.rewind(start)
                    break

    def _abandon(self) -> Reading[None]:
        """Skip the rest of a broken block. A marker inside one of its strings ends and begins nothing."""
        stops = ('"', *self.closings[-1:], *self.openings)
        while (marker := (yield from self.reader.until(stops, discard))) == '"':
            self.reader.skip(marker)
            while (yield from self.reader.until(('"', "\n", "\\"), discard)) == "\\":
                self.reader.skip("\\")
                self.reader.skip((yield from self.reader.upcoming()))
            yield from self.reader.take('"')
        if marker in self.closings:
            self.reader.skip(marker)


def read_key(reader: Reader) -> Reading[str | None]:
    """Read up to the next member's value and return its key, or past the object's end and return None."""
    yield from reader.run(_BETWEEN_MEMBERS)
    if (yield from reader.take("}")):
        return None
    if not (yield from reader.peek('"')):
        yield from unexpected(reader, "a key in double quotes or a closing brace")
    key: str = decode((yield from read_value(reader)))
    yield from reader.space()
    if not (yield from reader.take(":")):
        yield from unexpected(reader, "a colon")
    yield from reader.space()
    return key


def _read_object(reader: Reader, call: Call) -> Reading[None]:
    if not (yield from reader.take("{")):
        yield from unexpected(reader, 'a JSON object with the tool\'s "name"')
    yield from reader.take("{")  # Qwen2.5's template shows its example with doubled braces.
    depth, has_arguments, strays = 1, False, []
    while depth:
        key = yield from read_key(reader)
        if key is None:
            depth -= 1
        elif key == "function" and (yield from reader.take("{")):  # OpenAI's wrapper.
            depth += 1
        elif key in NAME_KEYS:
            call.start(decode((yield from read_value(reader))))
        elif key in ARGUMENT_KEYS:
            if has_arguments:
                call.refuse("The call gives its arguments more than once.")
            has_arguments = True
            yield from _read_arguments(reader, call)
        else:
            yield from copy_value(reader, discard)
            strays.append(key)
    # Running the call without a value that the model meant for it would be a wrong call.
    parameters = call.schema.get("properties", {}) if strays else {}
    for key in strays:
        signs = (key in parameters, key not in LABEL_KEYS)
        if all(signs) if has_arguments else any(signs):
            call.refuse(f"{key!r} stands beside the tool's name. Put it inside the object of arguments.")


def _read_arguments(reader: Reader, call: Call) -> Reading[None]:
    if (yield from reader.peek("{")):
        yield from copy_value(reader, call.write)
        return
    text = yield from read_value(reader)
    if text.startswith('"'):  # JSON inside a string, as OpenAI's API sends it.
        call.write(decode(text).strip())
    elif text != "null":
        call.write(text)
