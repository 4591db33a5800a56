"""What a question gives for one argument: a member of its enum, the state of its flag, or its figure."""

import re
from collections import Counter
from typing import Any

from tabcall.coaching.evidence import NUMERIC, Evidence, branches, members, types
from tabcall.coaching.matching import stems
from tabcall.coaching.mentions import Mention
from tabcall.coaching.spot import Spot

DENIAL = re.compile(
    r"\b(?:no|not|non|never|without|except|off|disabl\w+|exclud\w+|ignor\w+|false)\b|n['’]t\b", re.I
)
_ARTICLE = re.compile(r"The\b|An? ")
"""A description that opens otherwise may open with a value, as "USD or EUR" does."""
_UNIT = re.compile(r"[ -]?([^\W\d]+(?: [a-z]+)?)")
"""What follows a figure and says what it counts, as in "5 chess players"."""


class Values:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._clauses = re.split(r"[.,;?!]|\b(?:and|but)\b", evidence.question)

    def named(self, spot: Spot, key: str) -> list[str]:
        """The members of an enum that the question names. If any is new, only the new ones."""
        named = [*filter(self._evidence.names, members(self._schema(spot, key)))]
        used = {call.arguments.get(key, "").strip('"') for call in spot.calls if call.tool == spot.tool}
        return [member for member in named if member not in used] or named

    def listed(self, spot: Spot, key: str) -> list[str]:
        """The members that a list is to hold, in the question's order. Only a member's own words name it."""
        evidence, schema = self._evidence, self._schema(spot, key)
        allowed = [member for branch in branches(schema) for member in members(branch.get("items"))]
        spread = Counter(stem for member in allowed for stem in stems(member))
        free, question = evidence.words - self._taken(spot), evidence.question.lower()
        places = {}
        for member in allowed:
            own = {stem for stem in stems(member) & free if spread[stem] == 1}
            if own or (stems(member) <= free and evidence.names(member)):
                places[member] = max(map(question.rfind, own or [member.lower()]))
        return sorted(places, key=places.__getitem__)

    def flag(self, spot: Spot, key: str) -> list[bool]:
        """What every clause that mentions a flag says of it. A flag that none mentions can only be denied."""
        if "boolean" not in types(self._schema(spot, key)):
            return []
        about = [clause for clause in self._clauses if stems(key) & stems(clause)]
        answers = {not DENIAL.search(clause) for clause in about or filter(str.strip, self._clauses)}
        is_clear = len(answers) == 1 and (about or answers == {False})
        words = re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", key)
        return [*answers] if is_clear and not DENIAL.search(words) else []

    def figures(self, spot: Spot, key: str) -> list[Mention]:
        """The unused figures that are meant for `key`, in the sentences that the call has drawn on."""
        evidence = self._evidence
        kinds = types(self._schema(spot, key)) - {"null"}
        if not kinds or not kinds <= NUMERIC:
            return []
        meant = [each for each in evidence.mentions if each.is_figure and self._is_meant(each, spot, key)]
        if not meant:
            return []
        given, unused = spot.call.arguments.values(), evidence.left([*spot.calls, spot.call]).mentions
        drawn = {self._sentence(each) for each in evidence.mentions if any(map(each.is_in, given))}
        return [each for each in meant if each in unused and (not drawn or self._sentence(each) in drawn)]

    def echoes(self, spot: Spot) -> bool:
        """Whether a text begins as its argument's description does, with words that nobody said."""
        text = spot.text[1:].decode(errors="replace")
        if spot.part != "value" or not spot.in_string or not _ARTICLE.match(text):
            return False
        return self._description(spot, spot.key).startswith(text) and text not in self._evidence.said

    def is_given(self, spot: Spot, key: str) -> bool:
        """Whether the question has a member or a figure for `key` that the call has not used otherwise."""
        named = self.listed(spot, key) or self.named(spot, key)
        wanted = (clause for clause in self._clauses if not DENIAL.search(clause))
        free = stems(" ".join(wanted)) - self._taken(spot) if named else set()
        return any(stems(member) & free for member in named) or bool(self.figures(spot, key))

    def _is_meant(self, figure: Mention, spot: Spot, key: str) -> bool:
        """A figure in another unit is the model's to convert, and a required one it seldom overlooks."""
        question, own = self._evidence.question, stems(f"{key} {self._description(spot, key)}")
        if figure.readings[-1] < figure.readings[0]:  # A percentage, which no integer holds as a share.
            before = " ".join(question[: figure.start].split()[-3:])
            return "number" not in types(self._schema(spot, key)) and bool(own & stems(before))
        unit = _UNIT.match(question, figure.end)
        return key not in self._evidence.required(spot.tool) and bool(unit and own & stems(unit[1]))

    def _sentence(self, mention: Mention) -> int:
        return len(re.findall(r"[.?!]\s", self._evidence.question[: mention.start]))

    def _description(self, spot: Spot, key: str) -> str:
        schema = self._schema(spot, key)
        return str(schema.get("description", "")) if isinstance(schema, dict) else ""

    def _schema(self, spot: Spot, key: str) -> Any:
        return self._evidence.properties(spot.tool).get(key)

    def _taken(self, spot: Spot) -> set[str]:
        """The words that the call so far accounts for."""
        return stems(" ".join(part for argument in spot.arguments for part in argument))
