"""What may come next in a reply: reasoning, prose, or calls under the grammar.

A cursor is an immutable place in a reply, so drafts can branch from it freely.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from json import dumps
from typing import Any

from tabcall.decode.lexicon import Lexicon
from tabcall.formats.syntax import Syntax
from tabcall.grammar import Rule, State, choice, json_value, literal, repeat, sequence, start
from tabcall.tools import parameters_of

THINK, END_THINK = b"<think>", b"</think>"


class Cursor:
    """A place where anything goes. The others narrow it."""

    @property
    def may_stop(self) -> bool:
        return True

    def push(self, piece: bytes, plain: bytes) -> "Cursor | None":
        """The place after a token, given marked and as it reads. None if the token is not allowed."""
        return self


class Done(Cursor):
    """Only the end of the turn is left."""

    def push(self, piece: bytes, plain: bytes) -> None:
        return None


@dataclass(frozen=True, slots=True)
class Call(Cursor):
    """Inside calls, where two grammars run side by side.

    `shape` holds the model to real tools, keys and JSON types. `strict` adds the constraints on values, and
    the order of keys. It is None once the model has insisted on breaking one: validation then decides.
    """

    shape: State
    strict: State | None
    then: Cursor
    tail: bytes = b""

    @property
    def may_stop(self) -> bool:
        return self.shape.complete

    def push(self, piece: bytes, plain: bytes) -> Cursor | None:
        if (shape := self.shape.advance(piece)) is None:
            return None
        if shape.finished:
            return self.then
        return Call(shape, self.strict and self.strict.advance(piece), self.then, (self.tail + piece)[-2:])

    @property
    def last(self) -> bytes:
        return self.tail[-1:]

    @property
    def in_string(self) -> bool:
        return self.last == b"\\" or self.shape.advance(b"~") is not None

    @property
    def after_digit_and_comma(self) -> bool:
        """Whether the last comma may have been one that groups thousands."""
        return self.tail[:1].isdigit() and self.last == b","

    @property
    def after_value(self) -> bool:
        """Whether a number or a string may have ended with the last byte."""
        return (
            (self.last.isdigit() or self.last == b'"')
            and self.shape.advance(b"a") is None
            and any(self.shape.advance(end) for end in (b",", b"}", b"]"))
        )


@dataclass(frozen=True, slots=True)
class Reasoning(Cursor):
    """Inside `<think>`, where a call is only a thought."""

    then: Cursor
    tail: bytes = b""

    @property
    def may_stop(self) -> bool:
        return False

    def push(self, piece: bytes, plain: bytes) -> Cursor | None:
        _, end, rest = (text := self.tail + plain).partition(END_THINK)
        return self.then.push(rest, rest) if end else replace(self, tail=text[-len(END_THINK) :])


@dataclass(frozen=True, slots=True)
class Prose(Cursor):
    """Free text, watched for the start of a call."""

    calls: "CallGrammar"
    may_call: bool
    head: bytes | None = b""
    """The text so far, while it is short enough to be the start of reasoning or of a bare call."""
    tail: bytes = b""

    def push(self, piece: bytes, plain: bytes) -> Cursor | None:
        calls, text = self.calls, self.tail + plain
        head = None if self.head is None else (self.head + plain).lstrip()
        if head:
            if head.startswith(THINK):
                return Reasoning(Prose(calls, self.may_call))
            if not self.may_call and calls.tools and calls.may_begin(head):
                return None  # Struck out any later, half a marker would be left in the answer.
            if (bare := calls.bare_call(head)) is not None:
                return calls.resume(b"", bare) if self.may_call else None
        if not self.may_call and calls.marker and calls.marker in text:
            return None
        if calls.trigger and calls.trigger in text:
            return calls.resume(calls.marked_trigger, text.partition(calls.trigger)[2])
        return Prose(calls, self.may_call, head if head is None or len(head) < 256 else None, text[-32:])


class CallGrammar:
    """The calls that one reply may make, in one format's spelling. It compiles on first use."""

    def __init__(
        self,
        lexicon: Lexicon,
        syntax: Syntax,
        tools: Sequence[dict[str, Any]],
        *,
        several: bool,
        answer: dict[str, Any] | None = None,
    ) -> None:
        """With `answer`, a reply that makes no call is JSON of that schema."""
        self.tools, self._lexicon, self._syntax, self._several = tools, lexicon, syntax, several
        self._answer = answer
        self.trigger = (syntax.trigger or "").encode()
        self.opening = f'{syntax.opening}{{"name":'.encode()
        self.marked_trigger = lexicon.mark(syntax.trigger or "")
        self.marker = self.trigger.partition(b"\n")[0] or syntax.lead_in.encode()
        self._marked_marker = lexicon.mark(self.marker.decode())
        tagged_singly = bool(syntax.closing) and syntax.separator.startswith(syntax.closing)
        # A line break after a call is no promise of another, so the grammar lets go between tags.
        self._lets_go = several and tagged_singly and answer is None

    def first(self, tool_choice: str, *, think: bool, thinking: bool) -> Cursor:
        """Where a reply starts. `think`: the model is to reason first. `thinking`: it has begun to."""
        may_answer, may_call = tool_choice in ("auto", "none"), tool_choice != "none" and bool(self.tools)
        if may_answer and self._answer is None:
            return Reasoning(Prose(self, may_call)) if thinking else Prose(self, may_call)
        enter = partial(self._enter, may_call=may_call, answer=self._answer if may_answer else None)
        if not (think or thinking):
            return enter()
        reasoning = Reasoning(enter(before=b"\n\n"))
        return reasoning if thinking else _text(self._lexicon.mark(THINK.decode()), reasoning)

    def unchecked(self, tool_choice: str) -> Cursor:
        """Where a reply starts with the grammar off: a call can be opened for the model, and no more."""
        if tool_choice == "none":
            return Prose(self, may_call=False)
        return (
            Cursor() if tool_choice == "auto" else _text(self._lexicon.mark(self.opening.decode()), Cursor())
        )

    @cached_property
    def optional(self) -> Call:
        """The start of calls that the model opens itself."""
        return self._enter()

    def resume(self, trigger: bytes, rest: bytes) -> Cursor | None:
        return self.optional.push(trigger + rest, trigger + rest)

    def may_begin(self, head: bytes) -> bool:
        """Whether `head` starts a call. A marker that is a control token is never written in parts."""
        return self._marked_marker.startswith(head) or (not self.trigger and head == b'{"')

    def bare_call(self, head: bytes) -> bytes | None:
        """The call in `head`, if calls are bare JSON and it names a real tool. Other JSON is an answer."""
        if self.trigger:
            return None
        call = head.removeprefix(self._syntax.lead_in.encode())
        led_in = call != head and call.startswith(b"{")
        return call if led_in or call.startswith(self._namings) else None

    @cached_property
    def _namings(self) -> tuple[bytes, ...]:
        names = (dumps(tool["function"]["name"], ensure_ascii=False) for tool in self.tools)
        return tuple(f'{{"name": {name}, "{self._syntax.arguments_key}":'.encode() for name in names)

    def _enter(
        self, *, before: bytes = b"", may_call: bool = True, answer: dict[str, Any] | None = None
    ) -> Call:
        def state(*, relaxed: bool) -> State:
            options = [self._calls(relaxed)] if may_call else []
            options += [] if answer is None else [json_value(answer, relaxed=relaxed)]
            return start(sequence(literal(before), choice(*options)))

        then = Prose(self, may_call=True, head=None) if self._lets_go else Done()
        return Call(state(relaxed=True), state(relaxed=False), then)

    def _calls(self, relaxed: bool) -> Rule:
        call = choice(
            *(
                sequence(
                    literal(naming + b" "), json_value(parameters_of(tool), relaxed=relaxed), literal(b"}")
                )
                for naming, tool in zip(self._namings, self.tools, strict=True)
            )
        )
        texts = self._syntax.opening, self._syntax.separator, self._syntax.closing
        opening, separator, closing = (literal(self._lexicon.mark(text)) for text in texts)
        more = [repeat(sequence(separator, call))] if self._several and not self._lets_go else []
        return sequence(opening, call, *more, closing)


def _text(data: bytes, then: Cursor) -> Call:
    state = start(literal(data))
    return Call(state, state, then)
