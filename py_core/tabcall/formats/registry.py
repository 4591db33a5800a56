"""The formats by name. A new one is a module with the two members of `Format`, and a line here."""

from collections.abc import Sequence
from typing import Protocol

from tabcall.errors import RequestError
from tabcall.events import ToolCall
from tabcall.formats import hermes, llama3, qwen_xml, smollm2
from tabcall.formats.output import Output
from tabcall.formats.reader import Reader, Reading
from tabcall.formats.syntax import Syntax
from tabcall.formats.values import encode


class Format(Protocol):
    SYNTAX: Syntax

    def read_answer(self, reader: Reader, output: Output) -> Reading[None]:
        """Read all of a reply that follows its reasoning."""


FORMATS: dict[str, Format] = {"hermes": hermes, "smollm2": smollm2, "llama3": llama3, "qwen-xml": qwen_xml}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise RequestError(f"There is no format named {name!r}. Use one of {', '.join(FORMATS)}.")
    return FORMATS[name]


def syntax_of(format: str) -> Syntax:
    """How this format spells calls in JSON. Raises `RequestError` for an unknown name."""
    return format_named(format).SYNTAX


def write_calls(syntax: Syntax, calls: Sequence[ToolCall]) -> str:
    """These calls as the model should write them; "" for none."""
    objects = [encode({"name": call.name, syntax.arguments_key: call.arguments}) for call in calls]
    return syntax.opening + syntax.separator.join(objects) + syntax.closing if calls else ""
