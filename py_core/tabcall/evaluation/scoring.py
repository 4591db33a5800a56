"""Whether a reply's calls are the expected ones, and if not, what kind of mistake they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tabcall.evaluation.cases import Case, Expected
from tabcall.evaluation.patterns import misfits
from tabcall.events import ToolCall

Kind = Literal[
    "should_have_called", "should_not_have_called", "wrong_tool", "wrong_argument", "invalid", "error"
]


@dataclass(frozen=True, slots=True)
class Mistake:
    kind: Kind
    detail: str


def score(case: Case, calls: Sequence[ToolCall]) -> Mistake | None:
    """None if `calls` are right: the expected ones and no others, in any order. Nothing is validated."""
    if case.expected is None:
        return None if calls else Mistake("should_have_called", "It made no call.")
    wanted, made = Counter(call.name for call in case.expected), Counter(call.name for call in calls)
    missing, extra = (", ".join(names.elements()) for names in (wanted - made, made - wanted))
    if missing and extra:
        return Mistake("wrong_tool", f"It called {extra} in place of {missing}.")
    if missing:
        detail = f"It made {len(calls)} of {wanted.total()} calls, and left out {missing}."
        return Mistake("should_have_called", detail if calls else "It made no call.")
    if extra:
        return Mistake("should_not_have_called", f"It {'also ' if wanted else ''}called {extra}.")
    return _wrong_argument(case.expected, calls, first_fit=case.bfcl)


def _wrong_argument(
    expected: list[Expected], calls: Sequence[ToolCall], *, first_fit: bool
) -> Mistake | None:
    faults = [
        {
            at: misfits(call.arguments, each.arguments)
            for at, call in enumerate(calls)
            if call.name == each.name
        }
        for each in expected
    ]
    owners: dict[int, int] = {}

    def pair(index: int, tried: set[int]) -> bool:
        """Find this expectation a call, moving an earlier one to another call that fits it if need be."""
        for at, found in faults[index].items():
            if not found and at not in tried:
                tried.add(at)
                if at not in owners or (not first_fit and pair(owners[at], tried)):
                    owners[at] = index
                    return True
        return False

    unpaired = [index for index in range(len(expected)) if not pair(index, set())]
    if not unpaired:
        return None
    nearest = min((found for at, found in faults[unpaired[0]].items() if at not in owners), key=len)
    return Mistake("wrong_argument", f"In {expected[unpaired[0]].name}: {' '.join(nearest)}")
