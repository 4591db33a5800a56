"""tabcall's own format for cases."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from tabcall.app import App
from tabcall.errors import InvalidArguments
from tabcall.evaluation.cases import Case, CaseError, Expected, read_lines
from tabcall.evaluation.patterns import examples, require_known_rules
from tabcall.messages import normalize
from tabcall.tools import Tool

_MOST_CALLS = 100


class _Written(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class _Call(_Written):
    name: str
    arguments: dict[str, Any] = {}


class _Line(_Written):
    id: str | None = None
    category: str | None = None
    prompt: str | None = None
    messages: list[Any] | None = None
    tools: list[Any] | None = None
    app: str | None = None
    expected: list[_Call] = Field(max_length=_MOST_CALLS)
    note: Any = None


def read_cases(
    text: str, source: str = "cases", open_app: Callable[[str], App] | None = None, app: App | None = None
) -> list[Case]:
    """The cases in a JSON Lines text. Raises `CaseError`, which names `source` and the line.

    `open_app` loads the app file that a line names, and `app` serves the lines that name no tools.
    """
    app_of_tools = cache(lambda tools: App(json.loads(tools)))  # Lines repeat them, and checking is slow.

    def find_app(line: _Line) -> App:
        if line.tools is not None and line.app:
            raise CaseError("It has both `tools` and `app`. Keep one.")
        if line.tools is not None:
            return app_of_tools(json.dumps(line.tools))
        if line.app and open_app:
            return open_app(line.app)
        if app and not line.app:
            return app
        raise CaseError("It has no tools. Give `tools`, a list of definitions, or `app`, a Python file.")

    def read(fields: dict[str, Any], number: int) -> Case:
        line = _Line.model_validate(fields)
        messages = normalize(line.messages)
        messages += [{"role": "user", "content": line.prompt}] if line.prompt else []
        if not messages:
            raise CaseError("It has nothing to reply to. Give `prompt` or `messages`.")
        found = find_app(line)
        expected = [_expected(call, found.tools) for call in line.expected]
        return Case(
            line.id or f"{source}:{number}",
            line.category or {0: "no_call", 1: "one_call"}.get(len(expected), "several_calls"),
            messages,
            found.tools,
            expected,
            found.instructions,
            found.settings.model_dump(exclude_unset=True),
        )

    return list(read_lines(text, source, read))


def _expected(call: _Call, tools: list[Tool]) -> Expected:
    """A call that no model could make is the file's mistake, and must not count as the model's."""
    tool = next((tool for tool in tools if tool.name == call.name), None)
    if tool is None:
        names = ", ".join(tool.name for tool in tools) or "none"
        raise CaseError(f"It expects a call to {call.name!r}, which is not among its tools: {names}.")
    declared = tool.parameters.get("properties")
    is_open = tool.parameters.get("additionalProperties") or "patternProperties" in tool.parameters
    for name, pattern in call.arguments.items():
        if declared is not None and name not in declared and not is_open:
            raise CaseError(f"{call.name} has no argument {name!r}. It has: {', '.join(declared) or 'none'}.")
        require_known_rules(pattern)
    for name in tool.parameters.get("required", ()):
        if name not in call.arguments:
            raise CaseError(f'{call.name} requires {name!r}. Give its value, or {{"$any": true}}.')
    _require_one_valid(tool, examples(call.arguments))
    return Expected(call.name, call.arguments)


def _require_one_valid(tool: Tool, choices: list[dict[str, Any]]) -> None:
    refusals = []
    for arguments in choices:
        try:
            tool.validate(arguments)
        except InvalidArguments as error:
            refusals.append(error)
        else:
            return
    if refusals:
        raise CaseError(f"{tool.name} would refuse the expected call: {refusals[0]}")
