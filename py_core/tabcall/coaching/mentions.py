"""The numbers and names that a question spells out. Its calls should account for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve "
    "twenty thirty forty fifty sixty seventy eighty ninety hundred"
)
_SPELT = dict(zip(_WORDS.split(), map(float, [*range(13), *range(20, 101, 10)]), strict=True))
_SCALES = {"%": 1e-2, "percent": 1e-2, "k": 1e3, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_MENTION = re.compile(
    r"""(?<!\w)(?P<quote>['"“‘])(?P<quoted>[^'"”’\n]{1,60})['"”’](?!\w)"""
    r"|(?<![\w^.])(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE]-?\d+)?)"
    rf"(?: ?(?P<scale>%|(?:{'|'.join(_SCALES)})\b))?"
    rf"|\b(?P<spelt>(?i:{'|'.join(_SPELT)}))\b"
    r"|(?<=[\w,] )(?P<name>[A-Z][\w-]+(?: [A-Z][\w-]+)*)"
)


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    start: int
    end: int
    readings: tuple[float, ...] = ()
    """What a number may stand for: 5% is 5 or 0.05. A name has none."""
    firm: bool = True
    """False for a number in words, which as often counts the requests as it is part of one."""

    @property
    def is_figure(self) -> bool:
        return bool(self.readings) and self.firm

    def is_in(self, value: str) -> bool:
        """Whether `value`, the text of an argument, accounts for this."""
        if self.readings:
            return not _numbers_in(value).isdisjoint(self.readings)
        text, value = self.text.casefold(), value.casefold()
        return text in value or (len(value) > 2 and value in text)


def find(text: str) -> Iterator[Mention]:
    for found in _MENTION.finditer(text):
        if digits := found["digits"]:
            number = float(digits.replace(",", ""))
            scaled = [float(f"{number * _SCALES[found['scale']]:.12g}")] if found["scale"] else []
            yield Mention(digits, *found.span(), (number, *scaled))
        elif spelt := found["spelt"]:
            yield Mention(spelt, *found.span(), (_SPELT[spelt.lower()],), firm=False)
        else:
            yield Mention(found["quoted"] or found["name"], *found.span())


def find_numbers(text: str) -> list[Mention]:
    """Those within quotes too."""
    return [mention for mention in find(re.sub(r"""['"“‘]""", " ", text)) if mention.readings]


@lru_cache(maxsize=256)
def _numbers_in(value: str) -> frozenset[float]:
    return frozenset(reading for mention in find_numbers(value) for reading in mention.readings)
