"""What a Google, NumPy or Sphinx docstring says about a tool."""

import ast
import inspect
import json
import re
import textwrap
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tabcall.errors import ToolDefinitionError
from tabcall.tools.schemas import Schema, schema_of_type_name

_PARAMETERS = {
    *("args", "arguments", "params", "parameters", "attributes", "other parameters"),
    *("keyword args", "keyword arguments", "param", "parameter", "arg", "argument", "keyword", "type"),
}
_RETURNS = {"returns", "return", "yields", "yield"}
_LEFT_OUT = {"raises", "raise", "rtype"}

_INDENTED = r"(?:\n*[ \t].*\n)"
_UNDERLINE = r"[ \t]*\n-{3,}[ \t]*\n"
_GOOGLE = re.compile(rf"^(?P<title>\w[\w ]*):[ \t]*\n(?P<body>{_INDENTED}+)", re.MULTILINE)
_GOOGLE_FIRST = re.compile(r"\A(Args|Arguments):[ \t]*\n((?:(?!Returns:).+\n)+)")
_NO_ENTRY = re.compile(r"(?<=\n)(?=\S)(?!(?:[-*] )?[\w*\\`]+(?:, ?\w+)* *(?:\(.*\))? *:)")
"""The start of a line that continues an entry, though its author did not indent it."""
_NUMPY = re.compile(
    rf"^(?P<title>\w[\w ]*?):?{_UNDERLINE}(?P<body>(?:(?!.+{_UNDERLINE}).*\n)*)", re.MULTILINE
)
_SPHINX_OTHER = re.compile(
    rf"^:(?P<title>returns?|yields?|raises?|rtype)\b.*?:(?P<body>.*\n{_INDENTED}*)", re.MULTILINE
)
_SPHINX_PARAMETERS = re.compile(
    rf"^(?=:(?P<title>\w+) )(?P<body>(?:\n*:\w+ .*\n{_INDENTED}*)+)", re.MULTILINE
)
_CHOICES = re.compile(r"\s*\(choices:\s*(\[.*?\])\s*\)", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, slots=True)
class ParameterDoc:
    description: str = ""
    type: Schema = field(default_factory=dict)
    choices: list[Any] | None = None


@dataclass(frozen=True, slots=True)
class Docstring:
    description: str = ""
    """All that is not about one parameter, with what the tool returns."""
    parameters: dict[str, ParameterDoc] = field(default_factory=dict)


def read_docstring(text: str | None) -> Docstring:
    """Take out what is said of each parameter. The rest stays, but for exceptions and doctests.

    The parser is given one section at a time: over a whole docstring it drops any notes and prose that
    follow the first section, and an author wrote those for the model.
    """
    parameters: dict[str, ParameterDoc] = {}

    def take(section: re.Match[str]) -> str:
        title, body = section["title"].lower(), section["body"]
        if title in _RETURNS:
            if section.re is _NUMPY:  # A type, and beneath it the meaning.
                body = re.sub(r"^(\S.*)\n(?=[ \t])", r"\1:", body, flags=re.MULTILINE)
            return f"\nReturns: {_one_line(body)}\n\n"
        if title in _LEFT_OUT or (title.startswith("example") and ">>>" in body):
            return ""
        found = _read_parameters(section) if title in _PARAMETERS else {}
        parameters.update(found)
        return "" if found else section[0]

    text = inspect.cleandoc((text or "").replace("\r\n", "\n")) + "\n"
    # Under a title on the docstring's very first line, the entries have lost their indentation.
    text = _GOOGLE_FIRST.sub(lambda section: f"Args:\n{textwrap.indent(section[2], ' ')}", text)
    text = _SPHINX_PARAMETERS.sub(take, _SPHINX_OTHER.sub(take, text))
    text = _GOOGLE.sub(take, _NUMPY.sub(take, text))
    return Docstring(re.sub(r"\n\s*\n", "\n\n", text).strip(), parameters)


def _read_parameters(section: re.Match[str]) -> dict[str, ParameterDoc]:
    from docstring_parser import ParseError, google, numpydoc, rest

    try:
        if section.re is _GOOGLE:
            body = _NO_ENTRY.sub("  ", textwrap.dedent(section["body"]))
            parsed = google.parse(f"\nArgs:\n{textwrap.indent(body, ' ')}")
        elif section.re is _NUMPY:
            parsed = numpydoc.parse(f"\nParameters\n----------\n{section['body']}")
        else:
            parsed = rest.parse(f"\n{section[0]}")
    except ParseError:
        return {}
    return {
        name.strip(" *\\`-"): _parameter(entry.description or "", entry.type_name or "")
        for entry in parsed.params
        for name in entry.arg_name.split(",")
    }


def _parameter(description: str, type_name: str) -> ParameterDoc:
    choices = None
    if listed := _CHOICES.search(description):
        choices = _read_choices(listed[1])
        description = description.replace(listed[0], "")
    elif listed := re.fullmatch(r"\{(['\"\d][^:]*)\}", type_name):  # NumPy's way to list them.
        choices = _read_choices(f"[{listed[1]}]")
    return ParameterDoc(_one_line(description), schema_of_type_name(type_name), choices)


def _read_choices(text: str) -> list[Any]:
    with suppress(ValueError):
        return list(json.loads(text))
    try:
        return list(ast.literal_eval(text))
    except (SyntaxError, ValueError):
        raise ToolDefinitionError(
            f'The choices {text} in the docstring cannot be read. Write them like (choices: ["a", "b"]).'
        ) from None


def _one_line(text: str) -> str:
    return " ".join(text.split())
