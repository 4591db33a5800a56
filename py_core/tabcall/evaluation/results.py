"""Trials added up: scores with their intervals, and two runs side by side."""

import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import Self, get_args

from tabcall.evaluation.cases import Case, CaseError
from tabcall.evaluation.scoring import Kind
from tabcall.evaluation.trial import Trial
from tabcall.events import Message
from tabcall.tools import Tool

_Z = 1.959964  # The normal distribution holds 95% within this many standard deviations.


@dataclass(frozen=True, slots=True)
class Share:
    """`count` out of `total`, which is at least 1."""

    count: int
    total: int

    @property
    def rate(self) -> float:
        return self.count / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays honest for few cases, and at none or all of them."""
        middle = self.count + _Z**2 / 2
        reach = _Z * sqrt(self.count * (1 - self.rate) + _Z**2 / 4)
        low, high = (round(end / (self.total + _Z**2), 6) for end in (middle - reach, middle + reach))
        return max(0.0, low), high


@dataclass(frozen=True, slots=True)
class Graded:
    """A case as plain data, with its trial."""

    id: str
    category: str
    messages: list[Message]
    tools: list[str]
    expected: list[str] | None
    trial: Trial

    @classmethod
    def of(cls, case: Case, trial: Trial) -> Self:
        tools = [tool.name if isinstance(tool, Tool) else tool["name"] for tool in case.tools]
        return cls(case.id, case.category, case.messages, tools, _spell_expected(case), trial)


@dataclass(frozen=True, slots=True)
class Report:
    """One model's results, of which there is at least one. `subject` says what ran, and how."""

    subject: dict[str, str | int]
    results: list[Graded]

    @property
    def right(self) -> Share:
        return Share(sum(not result.trial.mistake for result in self.results), len(self.results))

    @property
    def mistakes(self) -> dict[Kind, int]:
        counts = Counter(result.trial.mistake.kind for result in self.results if result.trial.mistake)
        return {kind: counts[kind] for kind in get_args(Kind)}

    @property
    def stopped(self) -> int:
        """The invalid calls, none of which an agent would have passed to a tool."""
        return sum(result.trial.stopped for result in self.results)

    @property
    def categories(self) -> dict[str, "Report"]:
        groups = defaultdict(list)
        for result in self.results:
            groups[result.category].append(result)
        return {name: Report(self.subject, groups[name]) for name in sorted(groups)}

    def narrowed_to(self, cases: Iterable[Case]) -> "Report":
        """The result of each case. Raises `CaseError` for one that this report lacks.

        A case is known by its words, not by its line or its tools, so either may have changed since.
        """
        waiting = defaultdict[str, deque[Graded]](deque)
        for result in self.results:
            waiting[_question(result.category, result.messages, result.expected)].append(result)
        results = []
        for case in cases:
            if not (alike := waiting[_question(case.category, case.messages, _spell_expected(case))]):
                raise CaseError(f"The other report lacks the case {case.id}. Make it again from these cases.")
            results.append(alike.popleft())
        return Report(self.subject, results)


@dataclass(frozen=True, slots=True)
class Comparison:
    other: Report
    differences: list[tuple[Graded, Graded]]
    """The cases whose calls differ: ours, then the other's."""

    @property
    def same_calls(self) -> Share:
        total = len(self.other.results)
        return Share(total - len(self.differences), total)

    @property
    def gained(self) -> int:
        """The cases that only we got right."""
        return sum(bool(theirs.trial.mistake and not ours.trial.mistake) for ours, theirs in self.differences)

    @property
    def lost(self) -> int:
        return sum(bool(ours.trial.mistake and not theirs.trial.mistake) for ours, theirs in self.differences)


def compare(report: Report, other: Report) -> Comparison:
    """Two reports on the same cases in the same order. The order of calls and of keys does not count."""
    pairs = zip(report.results, other.results, strict=True)
    return Comparison(
        other, [(ours, theirs) for ours, theirs in pairs if not _agree(ours.trial, theirs.trial)]
    )


def _agree(ours: Trial, theirs: Trial) -> bool:
    def calls(trial: Trial) -> Sequence[str]:
        return sorted(json.dumps([call.name, call.arguments], sort_keys=True) for call in trial.calls)

    return ours.replied and theirs.replied and ours.stopped == theirs.stopped and calls(ours) == calls(theirs)


def _spell_expected(case: Case) -> list[str] | None:
    return None if case.expected is None else [str(call) for call in case.expected]


def _question(category: str, messages: list[Message], expected: list[str] | None) -> str:
    return json.dumps([category, messages, expected], sort_keys=True)
