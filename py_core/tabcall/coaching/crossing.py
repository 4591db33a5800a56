"""Two lists in one query ask for every pair: "Find the tides at Cork and Brest on Monday and Friday"."""

import re
from collections.abc import Sequence
from itertools import pairwise, product

from tabcall.coaching.plan import LISTED
from tabcall.coaching.spot import Written

_QUERY = re.compile(
    r"\W*(?:(?:can|could|would) you |please )*"
    r"(?:what|which|when|where|who|how|find|fetch|retrieve|(?:show|tell) me|look up|compare|calculate)"
    r"\b(?! and\b).*?(?=[.?!]\s|$)",
    re.IGNORECASE,
)
"""A first sentence that is no order, such as to book, where a call too many would do harm."""
_IN_STEP = re.compile(r"\b(?:respective|corresponding|in (?:that|this) order|in turn)", re.IGNORECASE)
_JOINT = re.compile(rf"""(?: [a-z]+)?{LISTED}['"“‘]?""")
_MOST_PAIRS = 16


def missing_pair(question: str, calls: Sequence[Written]) -> Written | None:
    """A call that is still due, where all the `calls` to one tool have gone through two lists in step."""
    first, query = calls[0], _QUERY.match(question)
    is_alike = all(
        (call.tool, call.arguments.keys()) == (first.tool, first.arguments.keys()) for call in calls
    )
    if not query or not is_alike or _IN_STEP.search(question):
        return None
    taken = {key: [*dict.fromkeys(call.arguments[key] for call in calls)] for key in first.arguments}
    lists = {key: values for key, values in taken.items() if len(values) > 1}
    if len(lists) != 2:
        return None
    one, other = sorted(_place(query[0], values) for values in lists.values())
    pairs = [first.arguments | dict(zip(lists, pair, strict=True)) for pair in product(*lists.values())]
    if not one or one[1] > other[0] or len(pairs) > _MOST_PAIRS:
        return None
    return next((call for pair in pairs if (call := Written(first.tool, pair)) not in calls), None)


def _place(query: str, values: Sequence[str]) -> tuple[int, ...]:
    """The span of the list that holds `values` and ends with them, if there is one."""
    spans = sorted(_span(query, value.strip('"')) for value in values)
    if not all(spans):
        return ()
    joints = [query[one[1] : other[0]] for one, other in pairwise(spans)]
    is_list = all(map(_JOINT.fullmatch, joints)) and re.search(r" (?:and|&) ", joints[-1])
    return (spans[0][0], spans[-1][1]) if is_list else ()


def _span(query: str, value: str) -> tuple[int, ...]:
    """Where the query has a value, or else its last word: a model writes "Thames" as "River Thames"."""
    texts = (re.escape(text) for text in (value, value.rpartition(" ")[2]) if text)
    found = (re.search(rf"(?<!\w){text}(?!\w)", query, re.IGNORECASE) for text in texts)
    return next((each.span() for each in found if each), ())
