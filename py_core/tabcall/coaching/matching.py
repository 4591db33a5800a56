"""Which tools a text is about, by the words that they share. Left alone, a small model favours the first."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from tabcall.coaching.signatures import describe

_WORD = re.compile(r"[A-Z][a-z]{2,}|[a-z]{3,}|[^\W\d_]{3,}")
_EMPTY = re.compile(
    "the|and|for|with|from|that|this|what|which|who|how|you|your|are|was|has|have|can|get|into|all|any|its|"
    "one|two|also|then|could|would|please|want|like|need|help|find|give|tell|about|there|their|given|string|"
    "integer|number|boolean|list|default|optional|specified|specific"
)
_STEM = 4


def stems(text: str) -> set[str]:
    """The starts of the words that say something, those in `snake_case` and `camelCase` included."""
    words = (word.lower() for word in _WORD.findall(text))
    return {word.removesuffix("s")[:_STEM] for word in words if not _EMPTY.fullmatch(word)}


class Matcher:
    """A word counts for less the more tools have it, and for more in a tool's purpose and its name."""

    def __init__(self, tools: list[dict[str, Any]]) -> None:
        self.words = {tool["function"]["name"]: stems(describe(tool)) for tool in tools}
        spread = Counter(stem for own in self.words.values() for stem in own)
        self._weights: dict[str, dict[str, float]] = {}
        for function in (tool["function"] for tool in tools):
            name, purpose = stems(function["name"]), stems(function.get("description") or "")
            own = self.words[function["name"]]
            self._weights[function["name"]] = {s: (1 + (s in purpose) + (s in name)) / spread[s] for s in own}

    def scores(self, asked: set[str]) -> Mapping[str, float]:
        return {
            name: sum(weights[stem] for stem in sorted(asked & weights.keys()))  # One order, so one sum.
            for name, weights in self._weights.items()
        }
