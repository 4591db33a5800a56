"""Who is asked what, and when. The sides take turns at each question, and each goes first in its turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from time import sleep
from typing import Literal

from peers.contender import LONGEST_REPLY, Contender, Timing
from peers.questions import ESSAYS, Question

Measure = Literal["warm_call", "first_call", "whole_turn", "prose", "native_call"]
_SETTLE = 0.2
"""Seconds in which the side before finishes a pass that was cut short, and its threads go idle."""


@dataclass(frozen=True)
class Sample:
    measure: Measure
    side: str
    question: Question
    replies: list[Timing]

    @property
    def seconds(self) -> float:
        return sum(reply.seconds for reply in self.replies)

    @property
    def right(self) -> bool:
        if self.measure == "prose":
            return self.replies[0].written_tokens == LONGEST_REPLY
        return self.question.answered_by(self.replies[0].call)


def prose(sides: Sequence[Contender], essays: Sequence[Question]) -> Iterator[Sample]:
    for number, essay in enumerate(essays):
        for side in _in_turn(sides, number):
            yield Sample("prose", side.name, essay, _warm(side, essay))


def cold_call(sides: Sequence[Contender], question: Question, number: int) -> Iterator[Sample]:
    for side in _in_turn(sides, number):
        side.forget()
        sleep(_SETTLE)
        [reply] = side.reply(question)
        if reply.cached_tokens:
            raise RuntimeError(f"{side.name} kept {reply.cached_tokens} tokens in a cache that it emptied.")
        yield Sample("first_call", side.name, question, [reply])


def warm_call(
    sides: Sequence[Contender], question: Question, number: int, *, whole: Sequence[Contender]
) -> Iterator[Sample]:
    """The sides in `whole` go on to the answer. A whole turn begins with a warm call, so it gives both."""
    for side in _in_turn(sides, number):
        replies = _warm(side, question, steps=2 if side in whole else 1)
        yield Sample("warm_call", side.name, question, replies[:1])
        if side in whole:
            yield Sample("whole_turn", side.name, question, replies)


def native_call(sides: Sequence[Contender], question: Question, number: int) -> Iterator[Sample]:
    for side in _in_turn(sides, number):
        yield Sample("native_call", side.name, question, _warm(side, question))


def exercise(sides: Sequence[Contender]) -> None:
    """Untimed, so that no side's clock includes compiling its code."""
    for side in sides:
        side.reply(ESSAYS[-1], max_tokens=8)


def _warm(side: Contender, question: Question, steps: int = 1) -> list[Timing]:
    side.prepare(question)
    sleep(_SETTLE)
    return side.reply(question, steps=steps)


def _in_turn(sides: Sequence[Contender], number: int) -> list[Contender]:
    first = number % len(sides)
    return [*sides[first:], *sides[:first]]
