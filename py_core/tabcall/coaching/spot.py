"""Where a reply is in its list of calls. The grammar has made sure that the list is well formed."""

import json
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

OPENING = b"<tool_call>["
LONGEST = 4096
"""The bytes of a value that are kept: enough to tell a repeated call from a new one."""
_LIST, _CALL, _ARGUMENTS = 1, 2, 3
_QUOTE, _BACKSLASH, _COLON, _COMMA, _SPACE = b'"\\:, '


Part = Literal["prose", "markup", "name", "key", "value", "between"]


def spelt(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


class Written(NamedTuple):
    tool: str
    arguments: dict[str, str]
    """Each as JSON text."""

    @property
    def text(self) -> bytes:
        arguments = b", ".join(spelt(key) + b": " + value.encode() for key, value in self.arguments.items())
        return b'{"name": %s, "arguments": {%s}}' % (spelt(self.tool), arguments)


@dataclass(slots=True)
class Spot:
    part: Part = "prose"
    text: bytes = b""
    """Of the part so far."""
    calls: tuple[Written, ...] = ()
    """Those that have closed."""
    tool: str = ""
    arguments: tuple[tuple[str, str], ...] = ()
    key: str = ""
    depth: int = 0
    in_string: bool = False
    escaped: bool = False
    last: int = 0

    @property
    def at_end_of_argument(self) -> bool:
        """Whether a comma or a brace here would end an argument."""
        return self.part == "value" and self.depth == _ARGUMENTS and not self.in_string

    @property
    def at_end_of_call(self) -> bool:
        """Whether the arguments have closed, and the call has not."""
        return self.part == "markup" and self.depth == _CALL and self.last == ord("}")

    @property
    def call(self) -> Written:
        """The open call, with the arguments that have closed."""
        return Written(self.tool, dict(self.arguments))

    @property
    def place(self) -> tuple[object, ...]:
        """Equal for all spots within one name, key or value."""
        calls = ((call.tool, *call.arguments.items()) for call in self.calls)
        return self.part, self.tool, self.key, self.arguments, *calls

    def after(self, data: bytes) -> Self:
        spot = copy(self)
        for byte in data:
            spot.step(byte)
        return spot

    def step(self, byte: int) -> None:
        self.last = byte
        if self.part == "prose":
            self.text = (self.text + bytes([byte]))[-len(OPENING) :]
            if self.text == OPENING:
                self.part, self.depth = "markup", _LIST
        elif self.in_string or byte == _QUOTE:
            self.in_string ^= byte == _QUOTE and not self.escaped
            self.escaped = byte == _BACKSLASH and not self.escaped
            self._keep(byte)
        elif self.at_end_of_argument and byte in b",}":
            self.arguments += ((self.key, self.text.decode(errors="replace")),)
            self._begin("key" if byte == _COMMA else "markup", byte)
        elif self.part == "value":
            self.depth += (byte in b"[{") - (byte in b"]}")
            self._keep(byte)
        elif byte != _SPACE:
            self._punctuate(byte)

    def _punctuate(self, byte: int) -> None:
        said = self.text[1:-1].decode(errors="replace")
        if byte == _COLON and self.part == "key":
            self.key = said
            self._begin("value", byte)
        elif byte == _COLON and not self.tool:
            self._begin("name", byte)
        elif self.part == "name":
            self.tool = said
            self._begin("markup", byte)
        elif byte == ord("{") and self.depth == _CALL:
            self._begin("key", byte)
        elif byte == ord("}") and self.depth == _CALL:
            self.calls += (self.call,)
            self.tool, self.arguments = "", ()
            self._begin("between", byte)
        else:
            self._begin("prose" if byte == ord("]") else "markup", byte)

    def _begin(self, part: Part, byte: int) -> None:
        self.part, self.text = part, b""
        self.depth += (byte == ord("{")) - (byte in b"]}")

    def _keep(self, byte: int) -> None:
        if len(self.text) < LONGEST and (self.text or byte != _SPACE):
            self.text += bytes([byte])
