"""Which tool shares the most words with a question. Left alone, a small model favours the first."""

import re
from collections import Counter
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_]{3,}")
_EMPTY = re.compile(
    r"the|and|for|with|from|that|this|what|which|who|how|your?|are|was|has|have|can|get|into|all|any|its|one|two"
)
_STEM = 4


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.lower()) if not _EMPTY.fullmatch(word)}


class Matcher:
    """A word counts for less the more tools have it, and double in a tool's name."""

    def __init__(self, names: Sequence[str], descriptions: Sequence[str]) -> None:
        stems = [_stems(description) for description in descriptions]
        spread = Counter(stem for own in stems for stem in own)
        self._weights = {
            name: {stem: (1 + (stem in _stems(name))) / spread[stem] for stem in own}
            for name, own in zip(names, stems, strict=True)
        }

    def best(self, question: str) -> str | None:
        asked = _stems(question)
        scores = {
            name: sum(weights[stem] for stem in sorted(asked & weights.keys()))  # One order, so one sum.
            for name, weights in self._weights.items()
        }
        return max(scores, key=scores.__getitem__) if any(scores.values()) else None
