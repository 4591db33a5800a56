"""Telling a model that is stuck in a loop from one that was asked to repeat itself."""

import re

from tabcall.decode.lexicon import Lexicon
from tabcall.events import Message

_LONGEST_UNIT = 64
_LEAST_TOKENS = 128
_LEAST_REPEATS = 16
_SUM = re.compile(r"\b\d+(?: ?(?:[-+*/x×^]|times|plus|minus|and|(?:multiplied |divided )?by) ?\d+)+")
_NUMBER = re.compile(r"(?<![\d,.])\d{1,2},?\d{0,3}(?!,?\d)")
_NUMBER_WORD = re.compile(r"hundred|thousand|dozen|teen\b|\b(?:twen|thir|for|fif|six|seven|eigh|nine)ty")
_AT_MOST = {"hundred": 999, "thousand": 9_999}


class LoopWatch:
    """Trips when a few tokens repeat more often than the request asks for, and are no copy of the prompt."""

    def __init__(self, lexicon: Lexicon, messages: list[Message], room: int) -> None:
        self._lexicon = lexicon
        # What the model wrote itself is left out: a loop in an earlier reply excuses no other.
        self._given = [message["content"] for message in messages if message["role"] != "assistant"]
        request = next((m["content"] for m in reversed(messages) if m["role"] == "user"), "")
        text = _SUM.sub("", request.lower())
        numbers = (int(number.replace(",", "")) for number in _NUMBER.findall(text))
        counts = [number for number in numbers if number <= 4 * room]  # Larger ones are not meant as counts.
        counts += [_AT_MOST.get(word, 99) for word in _NUMBER_WORD.findall(text)]
        asked = max(counts, default=0)
        self._repeats = max(_LEAST_REPEATS, asked + asked // 4)

    def is_stuck(self, output: list[int]) -> bool:
        if len(output) < _LEAST_TOKENS or len(output) % 16:
            return False
        for unit in range(1, _LONGEST_UNIT + 1):
            run = max(_LEAST_TOKENS, unit * self._repeats)
            if run + unit <= len(output) and output[-run:] == output[-run - unit : -unit]:
                repeated = self._lexicon.decode(output[-run:]).strip("\ufffd")
                return not any(repeated in text for text in self._given)
        return False
