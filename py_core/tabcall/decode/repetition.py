"""Telling a model that is stuck in a loop from one that was asked to repeat itself."""

import re

from tabcall.decode.lexicon import Lexicon

_LONGEST_UNIT = 64
_LEAST_TOKENS = 128
_LEAST_REPEATS = 16
_COUNT = re.compile(r"(?<![\d,.])\d{1,2},?\d{0,3}(?![\d,])|hundred|thousand|dozen|\b\w+(?:teen|ty)\b", re.I)
_AT_MOST = {"hundred": 999, "thousand": 9_999}


class LoopWatch:
    """Trips when a few tokens repeat more often than `request`, the current turn's text, accounts for."""

    def __init__(self, lexicon: Lexicon, request: str, room: int) -> None:
        self._lexicon, self._request = lexicon, request
        counts = [
            int(count.replace(",", "")) if count[0].isdigit() else _AT_MOST.get(count.lower(), 99)
            for count in _COUNT.findall(request)
        ]
        # A number beyond the room that is left is an operand, not a count that the reply could reach.
        asked = max((count for count in counts if count <= room), default=0)
        self._repeats = max(_LEAST_REPEATS, asked + asked // 4)

    def is_stuck(self, output: list[int]) -> bool:
        if len(output) < _LEAST_TOKENS or len(output) % 16:
            return False
        for unit in range(1, _LONGEST_UNIT + 1):
            run = max(_LEAST_TOKENS, unit * self._repeats)
            if run + unit <= len(output) and output[-run:] == output[-run - unit : -unit]:
                return self._lexicon.decode(output[-run:]) not in self._request
        return False
