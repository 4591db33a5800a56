"""What a question speaks for at each place in a list of calls, and how strongly."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from tabcall.coaching.evidence import NUMERIC, Evidence, branches, types
from tabcall.coaching.matching import stems
from tabcall.coaching.mentions import find_numbers
from tabcall.coaching.plan import Plan, Successor
from tabcall.coaching.spot import Spot
from tabcall.coaching.weights import Weights

Struck = Mapping[str | None, str]
"""Why some keys of a call were taken back, or under None why all of it was."""

_CLEAR = 8
"""The score past which shared words say no more."""
_DENIAL = re.compile(
    r"\b(?:no|not|non|never|without|off|disabl\w+|exclud\w+|ignor\w+|false)\b|n['’]t\b", re.I
)


@dataclass(frozen=True, slots=True)
class Menu:
    options: tuple[bytes, ...]
    """Each as far as it is known, the likeliest first."""
    weight: float
    reason: str


def spelt(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


class Menus:
    def __init__(self, evidence: Evidence, weights: Weights) -> None:
        self._evidence, self._plan, self._weights = evidence, Plan(evidence), weights

    def name(self, spot: Spot) -> Menu | None:
        scores = self._plan.tools(spot.calls)
        if not self._evidence.fresh or not (best := max(scores.values())):
            return None
        names = [name for name, score in scores.items() if score == best]
        reason = f"The question best fits {' and '.join(names[:3])}."
        return Menu(tuple(map(spelt, names)), self._weights.name * min(best, _CLEAR), reason)

    def between(self, spot: Spot) -> Menu:
        if not self._evidence.fresh:
            return Menu((b"]",), self._weights.more, "After a result, calls come one at a time.")
        if len(spot.calls) < self._plan.most_calls and self._plan.odds_of_more(spot.calls) > 0:
            return Menu((b",",), self._weights.more, "The calls so far leave part of the question open.")
        return Menu((b"]",), self._weights.more, "The calls so far cover what the question asks.")

    def value(self, spot: Spot) -> Menu | None:
        schema = self._evidence.properties(spot.tool).get(spot.key)
        if named := self._named(spot, schema):
            options = tuple(map(spelt, named))
            return Menu(options, self._weights.named, f"The question speaks for {options[0].decode()}.")
        following = self._plan.successor(spot.calls, spot.call, spot.key)
        if following and (options := tuple(_ways_to_write(following, types(schema)))):
            return Menu(options, self._weights.successor, f"The question goes on to {following.text}.")
        return None

    def guesses(self, spot: Spot) -> Iterator[bytes]:
        """For drafts alone: the first tool, or for a text the question's unused names and then its words."""
        evidence = self._evidence
        if spot.part == "name":
            yield from map(spelt, evidence.scores)
        elif spot.text[:1] == b'"':
            calls = [*spot.calls, spot.call]
            yield from (spelt(each.text) for each in evidence.left(calls).mentions if not each.readings)
            known = evidence.matcher.words[spot.tool] | stems(" ".join(spot.call.arguments.values()))
            words = evidence.question.split()[1:] if spot.text == b'"' else ()
            yield from (spelt(word.rstrip(".,?!"))[:-1] for word in words if stems(word) - known)

    def key(self, spot: Spot, struck: Struck) -> Menu | None:
        keys = self._open_keys(spot, struck)
        return self._keeping_to((*map(spelt, keys), b"}"), spot, struck) if keys or struck else None

    def separator(self, spot: Spot, struck: Struck) -> Menu | None:
        """Closes the arguments once there is no other to give, or nothing left to give them."""
        evidence = self._evidence
        keys = {*self._open_keys(spot, struck)} - {spot.key}
        if keys and (not any(struck) or keys & {*evidence.required(spot.tool)}):
            return None
        if keys and evidence.left([*spot.calls, spot.after(b",").call]).mentions:
            return None
        if re.search(rf"{re.escape(spot.text.decode(errors='replace'))},\d{{3}}", evidence.said):
            return None  # A brace would make 1,000 into 1.
        return self._keeping_to((b"}",), spot, struck)

    def _open_keys(self, spot: Spot, struck: Struck) -> list[str]:
        given = dict(spot.arguments)
        return [key for key in self._evidence.properties(spot.tool) if key not in given and key not in struck]

    def _keeping_to(self, options: tuple[bytes, ...], spot: Spot, struck: Struck) -> Menu | None:
        if reasons := [reason for key, reason in struck.items() if key]:
            return Menu(options, inf, reasons[-1])
        if self._evidence.is_closed(spot.tool):
            return Menu(options, self._weights.key, f"{spot.tool} has no other argument.")
        return None

    def _named(self, spot: Spot, schema: Any) -> list[Any]:
        """What is asked for, of the few values that an enum, a list of its members or a flag allows."""
        evidence = self._evidence
        if members := [member for member in _members(schema) if evidence.names(member)]:
            used = {
                call.arguments.get(spot.key, "").encode() for call in spot.calls if call.tool == spot.tool
            }
            return [member for member in members if spelt(member) not in used] or members
        listed = (member for branch in branches(schema) for member in _members(branch.get("items")))
        if items := [member for member in listed if stems(member) & evidence.words]:
            return [items]
        return self._yes_or_no(spot.key) if "boolean" in types(schema) else []

    def _yes_or_no(self, key: str) -> list[bool]:
        """What every clause that mentions a flag says of it. A flag that none mentions can only be denied."""
        clauses = re.split(r"[.,;?!]|\b(?:and|but)\b", self._evidence.question)
        about = [clause for clause in clauses if stems(key) & stems(clause)]
        answers = {not _DENIAL.search(clause) for clause in about or filter(str.strip, clauses)}
        is_clear = len(answers) == 1 and (about or answers == {False})
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", key)
        return [*answers] if is_clear and not _DENIAL.search(words) else []


def _members(schema: Any) -> Iterator[str]:
    members = (member for branch in branches(schema) for member in branch.get("enum", ()))
    return (member for member in members if isinstance(member, str))


def _ways_to_write(following: Successor, kinds: set[str]) -> Iterator[bytes]:
    """A number comes with the byte after it, which tells 5 from 50."""
    if "string" in kinds and following.starts_text:
        yield spelt(following.text)[:-1]
    for number in find_numbers(following.text)[:1] if kinds & NUMERIC and following.is_whole else ():
        for reading in number.readings:
            whole, _, fraction = f"{reading:f}".partition(".")
            digits = f"{whole}.{fraction}".rstrip("0").rstrip(".")
            if "number" in kinds or digits == whole:
                yield from (f"{sign}{digits}{end}".encode() for sign in ("", "-") for end in (",", "}", ".0"))
