"""What a question speaks for at each place in a list of calls, and how strongly."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Any

from tabcall.coaching.crossing import missing_pair
from tabcall.coaching.evidence import NUMERIC, Evidence, types
from tabcall.coaching.matching import stems
from tabcall.coaching.mentions import find_numbers
from tabcall.coaching.plan import Plan, Successor
from tabcall.coaching.spot import Spot, spelt
from tabcall.coaching.values import Values
from tabcall.coaching.weights import Weights

Struck = Mapping[str | None, str]
"""Why some keys of a call were taken back, or under None why all of it was."""

_CLEAR = 8
"""The score past which shared words say no more."""


@dataclass(frozen=True, slots=True)
class Menu:
    options: tuple[bytes, ...]
    """Each as far as it is known, the likeliest first."""
    weight: float
    reason: str


class Menus:
    def __init__(self, evidence: Evidence, weights: Weights) -> None:
        self._evidence, self._plan, self._weights = evidence, Plan(evidence), weights
        self._values = Values(evidence)

    def name(self, spot: Spot) -> Menu | None:
        scores = self._plan.tools(spot.calls)
        if not self._evidence.fresh or not (best := max(scores.values())):
            return None
        names = [name for name, score in scores.items() if score == best]
        reason = f"The question best fits {' and '.join(names[:3])}."
        return Menu(tuple(map(spelt, names)), self._weights.name * min(best, _CLEAR), reason)

    def between(self, spot: Spot) -> Menu | None:
        if not self._evidence.fresh:
            return Menu((b"]",), self._weights.more, "After a result, calls come one at a time.")
        odds = self._plan.odds_of_more(spot.calls) if len(spot.calls) < self._plan.most_calls else -inf
        if odds <= 0 and self._weights.crossed and (due := missing_pair(self._evidence, spot.calls)):
            return Menu((b", " + due.text,), self._weights.crossed, "The question asks for every pair.")
        if abs(odds) < self._weights.clear:
            return None
        if odds > 0:
            return Menu((b",",), self._weights.more, "The calls so far leave part of the question open.")
        return Menu((b"]",), self._weights.more, "The calls so far cover what the question asks.")

    def value(self, spot: Spot) -> Menu | None:
        evidence, values, weights, key = self._evidence, self._values, self._weights, spot.key
        if listed := values.listed(spot):
            return _speaking_for([listed], weights.listed if values.is_spelt_out(listed) else weights.named)
        if named := values.named(spot) or values.flag(spot):
            return _speaking_for(named, weights.named)
        kinds = types(evidence.properties(spot.tool).get(key))
        following = self._plan.successor(spot.calls, spot.call, key)
        if following and (options := tuple(_ways_to_write(following, kinds))):
            return Menu(options, weights.successor, f"The question goes on to {following.text}.")
        figures = [evidence.question[each.start : each.end] for each in values.figures(spot, key)]
        if options := tuple(way for figure in figures for way in _ways_to_write(Successor(figure), kinds)):
            return Menu(options, weights.figure, f"The question gives {key} as {figures[0]}.")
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
        if not struck and (given := self._forgotten(spot, keys)):
            reason = f"The question also gives {given[0]}."
            return Menu(tuple(map(spelt, given)), self._weights.forgotten, reason)
        return self._keeping_to((*map(spelt, keys), b"}"), spot, struck) if keys or struck else None

    def separator(self, spot: Spot, struck: Struck) -> Menu | None:
        """Goes on to an argument that the question gives. Closes once there is nothing left to give."""
        evidence = self._evidence
        keys = {*self._open_keys(spot, struck)} - {spot.key}
        if given := self._forgotten(spot.after(b","), keys):
            return Menu((b",",), self._weights.forgotten, f"The question also gives {given[0]}.")
        if hint := self.hint(spot, struck):
            return hint
        if keys and (not any(struck) or keys & {*evidence.required(spot.tool)}):
            return None
        if keys and evidence.left([*spot.calls, spot.after(b",").call]).mentions:
            return None
        if re.search(rf"{re.escape(spot.text.decode(errors='replace'))},\d{{3}}", evidence.said):
            return None  # A brace would make 1,000 into 1.
        return self._keeping_to((b"}",), spot, struck)

    def hint(self, spot: Spot, struck: Struck) -> Menu | None:
        """Tries one more argument, which is taken back unless the question bears it out."""
        if keys := self.hinted(spot, struck):
            return Menu((b",",), self._weights.hinted, f"The question may also give {keys[0]}.")
        return None

    def hinted(self, spot: Spot, struck: Struck) -> list[str]:
        """At the end of an argument, the optional ones that the question may give as well."""
        if struck or not self._weights.hinted or not self._evidence.fresh:
            return []
        spot, required = spot.after(b","), self._evidence.required(spot.tool)
        later = {each.text for each in self._plan.successors([*spot.calls, spot.call], spot.call) if each}
        keys = (key for key in self._open_keys(spot, struck) if key not in required)
        return [*self._values.hinted(spot, keys, later)]

    def _forgotten(self, spot: Spot, keys: Iterable[str]) -> list[str]:
        """Once the required arguments are in, those of `keys` that the question has a figure for."""
        if not spot.arguments or not {*self._evidence.required(spot.tool)}.isdisjoint(keys):
            return []
        return [key for key in sorted(keys) if self._values.figures(spot, key)]

    def _open_keys(self, spot: Spot, struck: Struck) -> list[str]:
        given = dict(spot.arguments)
        return [key for key in self._evidence.properties(spot.tool) if key not in given and key not in struck]

    def _keeping_to(self, options: tuple[bytes, ...], spot: Spot, struck: Struck) -> Menu | None:
        if reasons := [reason for key, reason in struck.items() if key]:
            return Menu(options, inf, reasons[-1])
        if self._evidence.is_closed(spot.tool):
            return Menu(options, self._weights.key, f"{spot.tool} has no other argument.")
        return None


def _speaking_for(values: Sequence[Any], weight: float) -> Menu:
    options = tuple(map(spelt, values))
    return Menu(options, weight, f"The question speaks for {options[0].decode()}.")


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
