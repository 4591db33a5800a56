"""Runs a chat template as transformers does."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tabcall.errors import RequestError
from tabcall.events import Message
from tabcall.messages import normalize
from tabcall.tools import as_tools


def render(
    template: str, messages: Iterable[object], tools: Iterable[Any] | None = None, **variables: Any
) -> str:
    """The prompt that transformers' `apply_chat_template` writes for this template.

    Takes every history shape and tool source. Raises `RequestError` if the template fails or refuses.
    """
    definitions = None if tools is None else [tool.definition for tool in as_tools(tools)]
    return fill(_compile(template), template_messages(normalize(messages)), definitions, variables)


def template_messages(messages: Sequence[Message]) -> list[Message]:
    """Normalised messages as templates expect them: arguments are objects, and content is never null."""
    return [_template_message(message) for message in messages]


def parse_template(template: str) -> nodes.Template:
    with _reporting_faults():
        return _ENVIRONMENT.parse(template)


def compile_template(tree: nodes.Template) -> jinja2.Template:
    with _reporting_faults():
        return _ENVIRONMENT.from_string(tree)


def fill(
    template: jinja2.Template,
    messages: list[Message],
    tools: list[dict[str, Any]] | None,
    variables: Mapping[str, Any],
) -> str:
    context = {"documents": None, "add_generation_prompt": False, **variables, "tools": tools}
    if variables.get("continue_final_message"):
        return _continued(template, messages, context)
    with _reporting_faults():
        return template.render(context, messages=messages)


def _continued(template: jinja2.Template, messages: list[Message], context: dict[str, Any]) -> str:
    """The prompt up to the end of the last message's content, left open for the model to go on."""
    if not messages or context["add_generation_prompt"]:
        raise RequestError("continue_final_message needs a message to continue, and no generation prompt.")
    end = "END_OF_THE_OPEN_MESSAGE"
    last = {**messages[-1], "content": f"{messages[-1]['content']}{end} "}
    with _reporting_faults():
        before, found, after = template.render(context, messages=[*messages[:-1], last]).rpartition(end)
    if not found:
        raise RequestError("The chat template leaves out the last message, so it cannot be continued.")
    return before if after.startswith(" ") else before.rstrip()  # The template trims what it is given.


def _template_message(message: Message) -> Message:
    message = {**message, "content": message.get("content") or ""}
    if "reasoning_content" in message:
        message["thinking"] = message["reasoning_content"]  # The name that some templates read.
    if "tool_calls" in message:
        message["tool_calls"] = [
            {**call, "function": {**call["function"], "arguments": _decoded(call["function"]["arguments"])}}
            for call in message["tool_calls"]
        ]
    return message


def _decoded(arguments: str) -> Any:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments  # Another model's broken call is shown as that model wrote it.


@lru_cache(maxsize=16)
def _compile(template: str) -> jinja2.Template:
    return compile_template(parse_template(template))


@contextmanager
def _reporting_faults() -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise RequestError(
            f"The chat template is not valid Jinja at line {error.lineno}: {error.message}"
        ) from error
    except Exception as error:  # A template is a program, so it can raise anything.
        raise RequestError(
            f"The model's chat template cannot write this conversation: {str(error).rstrip('.')}. "
            "Change the messages to a form that this model takes."
        ) from error


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for training. In a prompt it is just its body."""

    tags = {"generation"}  # noqa: RUF012  (Jinja declares it so)

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        return nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter sorts keys and escapes HTML, which no model saw in training."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


_ENVIRONMENT = ImmutableSandboxedEnvironment(
    trim_blocks=True, lstrip_blocks=True, extensions=[_Generation, loopcontrols]
)
_ENVIRONMENT.filters["tojson"] = _to_json
_ENVIRONMENT.globals["raise_exception"] = _refuse
_ENVIRONMENT.globals["strftime_now"] = lambda pattern: datetime.now().strftime(pattern)
