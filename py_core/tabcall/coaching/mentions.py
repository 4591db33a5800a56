"""The numbers and names that a question spells out. Its calls should account for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve "
    "twenty thirty forty fifty sixty seventy eighty ninety hundred"
)
_SPELT = dict(zip(_WORDS.split(), map(Decimal, [*range(13), *range(20, 101, 10)]), strict=True))
_TEENS = "thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_SMALL = _SPELT | dict(zip(_TEENS.split(), map(Decimal, range(13, 20)), strict=True))
_SCALES = {"%": -2, "percent": -2, "k": 3, "thousand": 3, "million": 6, "billion": 9}
"""Powers of ten."""
_NUMBER_WORD = rf"(?ai:{'|'.join(_SMALL)}|thousand|million|billion)\b"
_IN_WORDS = re.compile(rf"\b{_NUMBER_WORD}(?:(?:[ -]|(?<=ed) and ){_NUMBER_WORD}){{0,15}}")
_IN_PARTS = re.compile(rf"(?<!\d)\d+(?:(?:[/^,:]|[eE]\+| (?=\d{{3}}\b))\d+)+|{_IN_WORDS.pattern}")
UNSPACED = r"\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
"""Thai, Lao, Japanese, Chinese and Korean, in which a figure may touch the word before it."""
_MENTION = re.compile(
    r"""(?<!\w)(?P<quote>['"“‘])(?P<quoted>[^'"”’\n]{1,60})['"”’](?!\w)"""
    rf"|(?:(?<![\w^.])|(?<=[{UNSPACED}]))"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE]-?\d{1,3}(?!\d))?)"
    rf"(?: ?(?P<scale>%|(?:{'|'.join(_SCALES)})\b))?"
    rf"|\b(?P<spelt>(?ai:{'|'.join(_SPELT)}))\b"
    r"|(?<=[\w,] )(?P<name>[A-Z][\w-]+(?: [A-Z][\w-]+)*)"
)


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    start: int
    end: int
    readings: tuple[Decimal, ...] = ()
    """What a number may stand for: 5% is 5 or 0.05. A name has none."""
    firm: bool = True
    """False for a number in words, which as often counts the requests as it is part of one."""

    @property
    def is_figure(self) -> bool:
        return bool(self.readings) and self.firm

    @property
    def is_percentage(self) -> bool:
        return bool(self.readings) and self.readings[-1] < self.readings[0]

    def is_in(self, value: str) -> bool:
        """Whether `value`, the text of an argument, accounts for this."""
        if self.readings:
            return not numbers_in(value).isdisjoint(self.readings)
        text, value = self.text.casefold(), value.casefold()
        return text in value or (len(value) > 2 and value in text)


def find(text: str) -> Iterator[Mention]:
    for found in _MENTION.finditer(text):
        if digits := found["digits"]:
            number = Decimal(digits.replace(",", ""))
            scaled = [number.scaleb(_SCALES[found["scale"]])] if found["scale"] else []
            yield Mention(digits, *found.span(), (number, *scaled))
        elif spelt := found["spelt"]:
            yield Mention(spelt, *found.span(), (_SPELT[spelt.lower()],), firm=False)
        else:
            yield Mention(found["quoted"] or found["name"], *found.span())


def find_numbers(text: str) -> list[Mention]:
    """Those within quotes too."""
    return [mention for mention in find(re.sub(r"""['"“‘]""", " ", text)) if mention.readings]


@lru_cache(maxsize=256)
def numbers_in(value: str) -> frozenset[Decimal]:
    return frozenset(reading for mention in find_numbers(value) for reading in mention.readings)


def possible_numbers(text: str) -> Iterator[Decimal]:
    """Every number that `text` may hold: also .5, 2,5, 2 500, 1/2 and twenty-five."""
    for mention in find_numbers(text):
        yield from mention.readings
    yield from (Decimal(found.replace(",", ".")) for found in re.findall(r"(?<!\w)(?:\d+,|\.)\d+", text))
    for found in re.findall(r"(?<!\w)\d{1,3}(?:\s\d{3})+", text):
        yield Decimal("".join(found.split()))
    for top, bottom in re.findall(r"(?<!\w)(\d+)/([1-9]\d*)", text):
        yield Decimal(top) / Decimal(bottom)
    for found in _IN_WORDS.findall(text):
        total = group = Decimal(0)
        for word in re.findall(_NUMBER_WORD, found.lower()):
            if word in _SCALES:
                total, group = total + (group or 1) * 10 ** _SCALES[word], Decimal(0)
            else:
                group = (group or Decimal(1)) * 100 if word == "hundred" else group + _SMALL[word]
        yield total + group


def is_fragment(mention: Mention, text: str) -> bool:
    """Whether a number is only a part of one, as in 1/2 and twenty-five."""
    spans = (found.span() for found in _IN_PARTS.finditer(text))
    return any(
        start < mention.end and mention.start < end and (start < mention.start or mention.end < end)
        for start, end in spans
    )
