"""What a question's own words say of the calls that it needs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

from tabcall.coaching.matching import Matcher, stems
from tabcall.coaching.mentions import Mention, find, numbers_in, possible_numbers
from tabcall.coaching.spot import Written
from tabcall.events import Message
from tabcall.tools import parameters_of

NUMERIC = frozenset({"integer", "number"})
_READ = 4000
"""The characters of a question that count. The rest is a document, which asks for no calls."""
_MOST_MENTIONS = 64
_CODE = re.compile(r'"([A-Z])[A-Z]{2,4}"')
"""Such as JPY, which may stand for any name with its initial."""


@dataclass(frozen=True, slots=True)
class Left:
    """What of a question some calls leave unanswered."""

    mentions: list[Mention]
    tools: Mapping[str, float]
    """How well each tool matches the words that the called tools and their arguments do not explain."""


def branches(schema: Any) -> list[dict[str, Any]]:
    """A property's schema, or those of its union, as with `int | None`."""
    listed = schema.get("anyOf", [schema]) if isinstance(schema, dict) else []
    return [branch for branch in listed if isinstance(branch, dict)]


def types(schema: Any) -> set[str]:
    kinds = (branch.get("type", ()) for branch in branches(schema))
    return {name for kind in kinds for name in ([kind] if isinstance(kind, str) else kind)}


def members(schema: Any) -> list[str]:
    """The texts that an enum allows."""
    allowed = (member for branch in branches(schema) for member in branch.get("enum", ()))
    return [member for member in allowed if isinstance(member, str)]


class Evidence:
    def __init__(self, messages: Sequence[Message], tools: list[dict[str, Any]]) -> None:
        """`messages` are those in the prompt, so the context bounds their size."""
        asked = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=-1)
        self.question: str = (messages[asked]["content"] or "")[:_READ]
        self.fresh = asked == len(messages) - 1
        """Whether this is the first reply to the question."""
        self.mentions = list(islice(find(self.question), _MOST_MENTIONS))
        self.words = stems(self.question)
        self.matcher = Matcher(tools)
        self.scores = self.matcher.scores(self.words)
        self._messages = messages
        self._purposes = {tool["function"]["name"]: tool["function"].get("description") for tool in tools}
        self._schemas = {tool["function"]["name"]: parameters_of(tool) for tool in tools}

    def purpose(self, tool: str) -> str:
        return self._purposes.get(tool) or ""

    def properties(self, tool: str) -> dict[str, Any]:
        return dict(self._schemas.get(tool, {}).get("properties", {}))

    def required(self, tool: str) -> list[str]:
        return list(self._schemas.get(tool, {}).get("required", ()))

    def is_closed(self, tool: str) -> bool:
        """Whether the tool takes only the arguments that it names."""
        schema = self._schemas.get(tool, {})
        others = ("additionalProperties", "patternProperties", "anyOf", "oneOf", "allOf", "$ref")
        return "properties" in schema and not any(schema.get(key) not in (None, False) for key in others)

    @cached_property
    def said(self) -> str:
        """All that a value may have been taken from."""
        messages = self._messages
        calls = [call["function"]["arguments"] for each in messages for call in each.get("tool_calls", ())]
        return "\n".join([*(each["content"] or "" for each in messages), *calls])

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return set(possible_numbers(self.said))

    def supports(self, value: str) -> bool:
        """Whether any word or number of `value` has been said."""
        if not self._numbers.isdisjoint(numbers_in(value)):
            return True
        if (code := _CODE.fullmatch(value)) and any(each.text[0] == code[1] for each in self.mentions):
            return True
        words = re.findall(r"[^\W\d_]+", value)
        telling = [word for word in words if stems(word)]
        # Not `\b`, which scripts without spaces lack. A word that says little must be there whole.
        patterns = [word[:4] for word in telling] or [f"{word}(?![a-z])" for word in words]
        return any(re.search(f"(?<![a-z]){pattern}", self.said, re.IGNORECASE) for pattern in patterns)

    def names(self, member: str) -> bool:
        """Whether the question has an enum's member as whole words."""
        words, question = member.replace("_", " "), self.question.replace("_", " ")
        if len(words) > 2:  # "a" is no grade.
            words, question = words.lower(), question.lower()
        is_there = words and words in question  # Quick, for enums of thousands.
        return bool(is_there and re.search(rf"(?<![\w']){re.escape(words)}s?(?!\w)", question))

    def left(self, calls: Iterable[Written]) -> Left:
        calls = list(calls)
        values = [value for call in calls for value in call.arguments.values()]
        known = set[str]().union(*(self.matcher.words.get(call.tool, ()) for call in calls))
        mentions = [
            mention
            for mention in self.mentions
            if not any(mention.is_in(value) for value in values)
            and (mention.readings or not set() < stems(mention.text) <= known)
        ]
        return Left(mentions, self.matcher.scores(self.words - known - stems(" ".join(values))))
