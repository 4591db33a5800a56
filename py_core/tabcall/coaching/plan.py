"""Which call a question asks for next, if any. A small model seldom gets past the first by itself."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from tabcall.coaching.evidence import NUMERIC, Evidence, Left, members, types
from tabcall.coaching.matching import stems
from tabcall.coaching.mentions import Mention, is_fragment, numbers_in
from tabcall.coaching.spot import Written, spelt

ABOUT = 2
"""The score from which some words are about a tool: that of one word which only its purpose has."""
_JOINED = re.compile(r"[&;\n]|\b(?:and|also|then|or|plus|et|und|y|e|en)\b", re.IGNORECASE)
_REPEATS = re.compile(r"\b(?:also|then|both|respectively|each|another|second|finally|as well|compare|same)\b")
_CLAUSE = re.compile(
    r"[.?!;]\s|\b(?:then|also|finally|lastly)\b|,\s+(?=and\b|what\b|an? )|\band\s+(?=[a-z']+\s)",
    re.IGNORECASE,
)
LISTED = r"""['"”’]?(?:,? (?:and|or|&) |, )(?:the |an? )?[$€£]?"""
_LISTED_WORD = re.compile(rf"{LISTED}(?:\d+ )?([a-z]+)(?=[.,?!]|$| (?:to|in|for|from|at|and)\b)")


class Successor(NamedTuple):
    text: str
    starts_text: bool = True
    """Whether a text would start with it. A date does not start with its day."""
    is_whole: bool = True
    """False for a part of a number, unless the value before it was such a part too."""


class Plan:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        question = evidence.question
        ends = [0, *(found.start() for found in _CLAUSE.finditer(question)), len(question)]
        self._clauses = list(pairwise(ends))
        self.most_calls = len(evidence.mentions) + len(ends) + len(re.findall(LISTED, question))
        """More than the question has parts. The odds of more need not fall, as a word may stay unused."""

    def tools(self, calls: Sequence[Written]) -> Mapping[str, float]:
        """How well each tool matches the first part of the question that `calls` leave unanswered."""
        evidence = self._evidence
        if max(evidence.scores.values()) < ABOUT:
            return self._by_types()
        left, called = evidence.left(calls), {call.tool for call in calls}
        scores: Mapping[str, float] = {calls[-1].tool: ABOUT} if calls else evidence.scores
        following = {each.text for call in calls for each in self.successors(calls, call) if each}
        waiting = [each for each in left.mentions if calls and (each.is_figure or each.text in following)]
        used = [each for each in evidence.mentions if each not in left.mentions]
        stray: Mapping[str, float] = {}  # For a figure left over in an answered clause, which comes last.
        for start, end in self._clauses:
            own = evidence.matcher.scores(stems(evidence.question[start:end]))
            best = max(own, key=own.__getitem__)
            # A clause that names no task goes on with the last.
            is_task = own[best] >= ABOUT and (best in called or _stands_out(best, left))
            scores = own if is_task else scores
            here = [mention for mention in waiting if start <= mention.start < end]
            is_untouched = not any(start <= mention.start < end for mention in used)
            goes_on = any(mention.text in following for mention in here)
            if goes_on or (is_task and (best not in called or (here and is_untouched))):
                return scores
            stray = stray or (scores if here else {})
        return left.tools if not stray or max(left.tools.values()) >= ABOUT else stray

    def successor(self, calls: Sequence[Written], begun: Written, key: str) -> Successor | None:
        """What is to a `begun` call as its `key` was to the tool's last: the 7 of "for 5 and for 7"."""
        same = [call for call in calls if call.tool == begun.tool and key in call.arguments]
        if not same:
            return None
        question, value = self._evidence.question, same[-1].arguments[key]
        unused = self._evidence.left([*calls, begun]).mentions
        pairs = [
            (likeness, mention, other)
            for mention in self._evidence.mentions
            if mention.is_in(value)
            for other in unused
            if other.start > mention.start and (likeness := self._likeness(mention, other))
        ]
        if pairs:
            _, mention, other = max(pairs, key=lambda pair: (pair[0], -pair[2].start))
            return self._figure(mention, other, value) if other.readings else Successor(other.text)
        word = value.strip('"')
        found = word and (at := question.find(word)) >= 0 and _LISTED_WORD.match(question, at + len(word))
        taken = " ".join(value for call in calls for value in call.arguments.values())
        return Successor(found[1]) if found and word.islower() and found[1] not in taken else None

    def odds_of_more(self, calls: Sequence[Written]) -> float:
        """The log odds that the question needs a further call. The weights are a logistic fit."""
        evidence, left = self._evidence, self._evidence.left(calls)
        figures = {mention.text for mention in evidence.mentions if mention.is_figure}
        unused = len(figures & {mention.text for mention in left.mentions})
        in_last = len(figures - {mention.text for mention in evidence.left(calls[-1:]).mentions})
        return (
            2.9 * (0 < in_last <= unused)
            + 0.2 * min(unused, 3)
            + 0.9 * min(max(left.tools.values()), 6)
            + 3.9 * (any(self.successors(calls, calls[-1])) or self._has_next_member(calls))
            + 0.6 * bool(_REPEATS.search(evidence.question.lower()))
            + 2.7 * bool(_JOINED.search(evidence.question))
            - 5.3
        )

    def _has_next_member(self, calls: Sequence[Written]) -> bool:
        """Whether the question lists a member that no call had, right after one that the last call had."""
        evidence, last = self._evidence, calls[-1]
        taken = {value.encode() for call in calls for value in call.arguments.values()}
        question = evidence.question.replace("_", " ")
        for key, value in last.arguments.items():
            named = filter(evidence.names, members(evidence.properties(last.tool).get(key)))
            words = {spelt(member): re.escape(member.replace("_", " ")) for member in named}
            had, others = words.get(value.encode()), "|".join(words[each] for each in words.keys() - taken)
            listing = rf"\b{had}(?: [a-z]+)?{LISTED}(?:[a-z]+ )?(?:{others})\b"
            if had and others and re.search(listing, question, re.IGNORECASE):
                return True
        return False

    def successors(self, calls: Sequence[Written], call: Written) -> Iterator[Successor | None]:
        return (self.successor(calls, Written(call.tool, {}), key) for key in call.arguments)

    def _figure(self, one: Mention, other: Mention, value: str) -> Successor:
        """`other`, where `value` was written for `one`."""
        question, text = self._evidence.question, value.strip('"')
        is_like = bool(re.match(r"\W?\d", text) or text.lower().startswith(one.text.lower()))
        is_copy = text in question or numbers_in(text) <= {*one.readings}
        is_inside = bool(re.search(r"\d[-/:]$", question[: other.start]))
        is_whole = is_fragment(one, question) or not is_fragment(other, question)
        return Successor(question[other.start : other.end], is_like and is_copy and not is_inside, is_whole)

    def _by_types(self) -> Mapping[str, float]:
        """Where words hardly tell the tools apart, a figure speaks for those that take one."""
        evidence = self._evidence
        if not any(mention.is_figure for mention in evidence.mentions):
            return evidence.scores
        return {
            tool: score + ABOUT * any(types(each) & NUMERIC for each in evidence.properties(tool).values())
            for tool, score in evidence.scores.items()
        }

    def _likeness(self, one: Mention, other: Mention) -> int:
        """Above zero for two of a kind that are listed together, or that stand among the same words."""
        question = self._evidence.question
        if (bool(one.readings), one.firm) != (bool(other.readings), other.firm):
            return 0
        between = question[one.end : other.start]
        if between == ", " and not re.match(LISTED, question[other.end :]):  # As in "Paris, France".
            return 0
        if re.fullmatch(rf"(?: [a-z]+)?{LISTED}", between):
            return 4
        before = [re.findall(r"\w+", question[max(m.start - 40, 0) : m.start].lower()) for m in (one, other)]
        after = [re.findall(r"[^\W\d]+", question[m.end : m.end + 20].lower()) for m in (one, other)]
        return (
            (before[0][-1:] == before[1][-1:])
            + (before[0][-2:] == before[1][-2:])
            + (after[0][:1] == after[1][:1] != [])
        )


def _stands_out(tool: str, left: Left) -> bool:
    return left.tools[tool] >= max(ABOUT, 0.4 * max(left.tools.values()))
