"""Splits a prompt at the control tokens that its template wrote, and nowhere else.

Nothing in the conversation is escaped. Instead the template's own control tokens are bracketed, before it
is compiled, by two lone surrogates. Well-formed text has none, so a message cannot forge the brackets, and
a template that searches a message for `</think>` searches for the bracketed token and never finds it.
"""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import nodes

from tabcall.events import Message
from tabcall.prompt.template import compile_template, fill, parse_template, template_messages

_OPEN, _CLOSE = "\udc00", "\udc01"
_BRACKETED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_ROLE_TOKEN = re.compile(r"(\W+)(?:system|user|assistant|tool)(\W+)")


@dataclass(frozen=True, slots=True)
class Segment:
    """One control token, or all the plain text between two."""

    text: str
    control: bool


def render_segments(
    template: str,
    messages: Sequence[Message],
    definitions: Sequence[dict[str, Any]],
    controls: Collection[str],
    **variables: Any,
) -> list[Segment]:
    """The prompt for normalised messages and OpenAI tool definitions, ready to be tokenised.

    One of `controls` is a control segment only if it comes from the template or from a variable that is a
    string, such as `bos_token`. Lone surrogates, which no tokenizer takes, become U+FFFD.
    """
    tokens = frozenset(controls)
    variables = {name: _variable(value, tokens) for name, value in variables.items()}
    conversation, tools = _well_formed([template_messages(messages), list(definitions) or None])
    return _split(fill(_compile(template, tokens), conversation, tools, variables), tokens)


def _variable(value: object, tokens: frozenset[str]) -> object:
    if isinstance(value, str):
        return _bracket(_well_formed(value), tokens)
    return _well_formed(value) if isinstance(value, list | tuple | dict) else value


def _well_formed(data: object) -> Any:
    text = json.dumps(data, ensure_ascii=False, default=str)
    return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


@lru_cache(maxsize=16)
def _compile(template: str, tokens: frozenset[str]) -> jinja2.Template:
    tree = parse_template(template)
    for data in tree.find_all(nodes.TemplateData):
        data.data = _bracket_literal(data.data, tokens)
    for constant in tree.find_all(nodes.Const):
        if isinstance(constant.value, str):
            constant.value = _bracket_literal(constant.value, tokens)
    return compile_template(tree)


def _bracket_literal(text: str, tokens: frozenset[str]) -> str:
    """Some templates put a token together, as in `'<|' + role + '|>'`. Each half gets its one bracket."""
    text = _bracket(text, tokens)
    for head, tail in {match.groups() for token in tokens if (match := _ROLE_TOKEN.fullmatch(token))}:
        if text.endswith(head):
            text = text.removesuffix(head) + _OPEN + head
        if text.startswith(tail):
            text = tail + _CLOSE + text.removeprefix(tail)
    return text


def _bracket(text: str, tokens: frozenset[str]) -> str:
    return _any_of(tokens).sub(rf"{_OPEN}\g<0>{_CLOSE}", text) if tokens else text


@lru_cache(maxsize=16)
def _any_of(tokens: frozenset[str]) -> re.Pattern[str]:
    longest_first = sorted(tokens, key=len, reverse=True)
    return re.compile("|".join(re.escape(token) for token in longest_first))


def _split(prompt: str, tokens: frozenset[str]) -> list[Segment]:
    segments, start = [], 0
    for match in _BRACKETED.finditer(prompt):
        if match[1] in tokens:
            segments += [_plain(prompt[start : match.start()]), Segment(match[1], control=True)]
            start = match.end()
    return [segment for segment in [*segments, _plain(prompt[start:])] if segment.text]


def _plain(text: str) -> Segment:
    return Segment(text.replace(_OPEN, "").replace(_CLOSE, ""), control=False)
