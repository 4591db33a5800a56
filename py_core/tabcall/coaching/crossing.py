"""Two lists in one query ask for every pair: "Find the tides at Cork and Brest on Monday and Friday"."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

from tabcall.coaching.evidence import Evidence
from tabcall.coaching.plan import LISTED
from tabcall.coaching.spot import LONGEST, Written

_READS = re.compile(
    r"(?:get|find|fetch|retrieve|search|look up|calculate|compute)s?\b(?!,| and\b| or\b)", re.IGNORECASE
)
"""How the purpose starts of a tool that changes nothing, so that a call too many does no harm."""
_IN_STEP = re.compile(r"\b(?:respective|corresponding|order|in turn|pair|only|just\b)", re.IGNORECASE)
_JOINT = re.compile(rf"""(?: [a-z]+)?{LISTED}['"“‘]?""")
_APART = re.compile(r"[,;.?!]|\band\b")
"""Between lists that stand side by side, as in "heights 180 and 160 and weights 90 and 55"."""
_MOST_PAIRS = 16

Span = tuple[int, int]


def missing_pair(evidence: Evidence, calls: Sequence[Written]) -> Written | None:
    """A call that is still due, where all the `calls` to one tool have gone through two lists in step."""
    first, question = calls[0], evidence.question
    if not _READS.match(evidence.purpose(first.tool)) or _IN_STEP.search(question):
        return None
    if any((call.tool, call.arguments.keys()) != (first.tool, first.arguments.keys()) for call in calls):
        return None
    taken = {key: [*dict.fromkeys(call.arguments[key] for call in calls)] for key in first.arguments}
    lists = {key: values for key, values in taken.items() if len(values) > 1}
    places = sorted(filter(None, (_place(question, values) for values in lists.values())))
    if not len(lists) == len(places) == 2:
        return None
    (_, end), (start, _) = places
    pairs = [first.arguments | dict(zip(lists, pair, strict=True)) for pair in product(*lists.values())]
    if start < end or _APART.search(question, end, start) or len(pairs) > _MOST_PAIRS:
        return None
    due = (call for pair in pairs if (call := Written(first.tool, pair)) not in calls)
    return next((call for call in due if len(call.text) < LONGEST), None)  # A longer value was cut.


def _place(question: str, values: Sequence[str]) -> Span | None:
    """Where `values` stand as a list, with "and" before the last."""
    spans = sorted(filter(None, (_span(question, value.strip('"')) for value in values)))
    joints = [question[one[1] : other[0]] for one, other in pairwise(spans)]
    is_list = len(spans) == len(values) and all(map(_JOINT.fullmatch, joints))
    return (spans[0][0], spans[-1][1]) if is_list and re.search(r" (?:and|&) ", joints[-1]) else None


def _span(question: str, value: str) -> Span | None:
    """Where the question has a value, or else its last word: a model writes "Thames" as "River Thames"."""
    texts = (re.escape(text) for text in (value, value.rpartition(" ")[2]) if text)
    found = (re.search(rf"(?<!\w){text}(?!\w)", question, re.IGNORECASE) for text in texts)
    return next((each.span() for each in found if each), None)
