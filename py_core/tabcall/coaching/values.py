"""What a question gives for one argument: a member of its enum, the state of its flag, or its figure."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import Any

from tabcall.coaching.evidence import NUMERIC, Evidence, branches, members, types
from tabcall.coaching.matching import stems
from tabcall.coaching.mentions import Mention
from tabcall.coaching.spot import Spot, spelt

_DENIAL = re.compile(
    r"\b(?:no|not|non|never|without|off|disabl\w+|exclud\w+|ignor\w+|false)\b|n['’]t\b", re.I
)
_SWEEPING = re.compile(r"\b(?:all|every|but|except|apart|through|until|from|between)\b", re.I)
_UNIT = re.compile(r"[ -]?([^\W\d]+)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LARGER_UNIT = re.compile(r"\d ?[a-z]+(?:,| and)? $")
"""As "2 hours" stands before "30 minutes"."""


class Values:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._labels = {each: _label(each, evidence.question) for each in evidence.mentions if each.is_figure}

    def named(self, spot: Spot) -> list[str]:
        """The members of an enum that the question names. If any is new, only the new ones."""
        named = [*filter(self._evidence.names, members(self._schema(spot, spot.key)))]
        used = {call.arguments.get(spot.key, "").encode() for call in spot.calls if call.tool == spot.tool}
        return [member for member in named if spelt(member) not in used] or named

    def listed(self, spot: Spot) -> list[str]:
        """The members that a list is to hold, in the question's order. Only a member's own words count."""
        schema = self._schema(spot, spot.key)
        allowed = [member for branch in branches(schema) for member in members(branch.get("items"))]
        spread = Counter(stem for member in allowed for stem in stems(member))
        rest = self._evidence.question
        for _, value in spot.arguments:
            rest = rest.replace(value.strip('"'), "", 1)
        free, rest, places = stems(rest), rest.lower(), {}
        for member in allowed:
            own = {stem for stem in stems(member) & free if spread[stem] == 1}
            if own or (stems(member) <= free and self._evidence.names(member)):
                places[member] = max(map(rest.rfind, own or [member.lower()]))
        return sorted(places, key=places.__getitem__)

    def is_spelt_out(self, listed: list[str]) -> bool:
        """Whether the question names each member in full, and implies no others, as a range does."""
        question = self._evidence.question
        is_range = any(
            f"{joint}{each}".lower() in question.lower() for each in listed for joint in (" to ", "-")
        )
        is_plain = not (is_range or _DENIAL.search(question) or _SWEEPING.search(question))
        return is_plain and all(map(self._evidence.names, listed))

    def flag(self, spot: Spot) -> list[bool]:
        """What every clause that mentions a flag says of it. A flag that none mentions can only be denied."""
        if "boolean" not in types(self._schema(spot, spot.key)):
            return []
        clauses = re.split(r"[.,;?!]|\b(?:and|but)\b", self._evidence.question)
        about = [clause for clause in clauses if stems(spot.key) & stems(clause)]
        answers = {not _DENIAL.search(clause) for clause in about or filter(str.strip, clauses)}
        is_clear = len(answers) == 1 and (about or answers == {False})
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", spot.key)
        return [*answers] if is_clear and not _DENIAL.search(words) else []

    def figures(self, spot: Spot, key: str) -> list[Mention]:
        """The unused figures that are meant for `key`, in the sentences that the call has drawn on.

        A figure in another unit is the model's to convert. A required one it seldom overlooks, but it makes a
        percentage into a share even where only an integer will do.
        """
        evidence, schema = self._evidence, self._schema(spot, key)
        kinds = types(schema) - {"null"}
        if not kinds or not kinds <= NUMERIC:
            return []
        own, is_optional = (
            stems(f"{key} {schema.get('description', '')}"),
            key not in evidence.required(spot.tool),
        )
        meant = [
            figure
            for figure, label in self._labels.items()
            if label & own and (kinds == {"integer"} if figure.is_percentage else is_optional)
        ]
        return self._at_hand(spot, meant)

    def hinted(self, spot: Spot, keys: Iterable[str], later: Container[str]) -> Iterator[str]:
        """Each of `keys` whose name, enum's member or type of value the question has to spare.

        `later` holds what is meant for a further call.
        """
        evidence = self._evidence
        words = evidence.words - stems(" ".join(spot.call.arguments.values()))
        spare = [each for each in self._at_hand(spot, evidence.mentions) if each.text not in later]
        spare_types = {kind for each in spare for kind in (NUMERIC if each.readings else ("string", "array"))}
        for key in keys:
            at, is_said = replace(spot, key=key), set() < stems(key) <= words
            if is_said or types(self._schema(spot, key)) & spare_types or self.named(at) or self.listed(at):
                yield key

    def _at_hand(self, spot: Spot, mentions: list[Mention]) -> list[Mention]:
        """Those that no call has used, in the sentences that the open call has drawn on."""
        if not mentions:
            return []
        evidence = self._evidence
        given, unused = spot.call.arguments.values(), evidence.left([*spot.calls, spot.call]).mentions
        drawn = {self._sentence(each) for each in evidence.mentions if any(map(each.is_in, given))}
        return [each for each in mentions if each in unused and (not drawn or self._sentence(each) in drawn)]

    def _sentence(self, mention: Mention) -> int:
        return len(re.findall(r"[.?!]\s", self._evidence.question[: mention.start]))

    def _schema(self, spot: Spot, key: str) -> Any:
        return self._evidence.properties(spot.tool).get(key)


def _label(figure: Mention, question: str) -> set[str]:
    """The words that say what a figure measures: its unit, or those before a percentage."""
    before = question[: figure.start]
    if figure.is_percentage:
        return stems(" ".join(before.split()[-3:]))
    unit = _UNIT.match(question, figure.end)
    is_whole = not _YEAR.fullmatch(figure.text) and not _LARGER_UNIT.search(before[-30:])
    return stems(unit[1]) if unit and is_whole else set()
