"""JSON numbers. A digit is allowed only if some number within the bounds starts that way."""

from __future__ import annotations

import math
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from tabcall.grammar.rules import Rule

Bound = tuple[float, bool]
"""A limit, and whether it is exclusive."""

_PART_OF_NUMBER = re.compile(r"-?(?:(0|[1-9][0-9]*)(?:\.([0-9]*))?(?:(?<=[0-9])([eE][+-]?[0-9]*))?)?")
_NUMBER_BYTES = b"0123456789-+.eE"
_LONGEST = 400
"""Room for any float without an exponent. A bounded number stops here, which caps the cost of a digit."""
_MANTISSA = re.compile(r"-?([1-9])(?:\.([0-9]{0,16}))?")
_EXPONENTS = (*range(-307, -4), *range(16, 308))
"""The powers of ten at which Python prints a float with an exponent, such as 2.5e-05."""


@dataclass(frozen=True)
class _Interval:
    """Both ends are included. An end is a float only when it is infinite."""

    low: Fraction | float
    high: Fraction | float

    def __bool__(self) -> bool:
        return self.low <= self.high

    def __contains__(self, value: Fraction | float) -> bool:
        return self.low <= value <= self.high

    def magnitudes(self, negative: bool) -> _Interval:
        """The part on one side of zero, without the sign."""
        if not negative:
            return _Interval(max(self.low, 0), self.high)
        # Were "-0" the only way on from a minus sign, it would turn every negative number into zero.
        return _Interval(max(-self.high, 0), -self.low) if self.low < 0 else _NO_NUMBERS

    def meets(self, start: Fraction | int, width: Fraction | int) -> bool:
        """Whether it holds a number from `start` up to, but without, `start + width`."""
        return bool(self) and start <= self.high and start + width > self.low

    def has_whole_part_starting(self, digits: int) -> bool:
        scale = 1
        while digits and self and (digits + 1) * scale <= self.low:
            scale *= 10
        return self.meets(digits * scale, scale)

    def has_mantissa_starting(self, start: Fraction, width: Fraction) -> bool:
        at = bisect_right(_EXPONENTS, self.low, key=lambda exponent: (start + width) * _power(exponent))
        return any(self.meets(start * scale, width * scale) for scale in map(_power, _EXPONENTS[at : at + 1]))

    def exponents(self, mantissa: Fraction) -> tuple[int, ...]:
        """Those that bring `mantissa` into the interval."""

        def scaled(exponent: int) -> Fraction:
            return mantissa * _power(exponent)

        first = bisect_left(_EXPONENTS, self.low, key=scaled)
        return _EXPONENTS[first : bisect_right(_EXPONENTS, self.high, key=scaled)]


_NO_NUMBERS = _Interval(1, 0)


class Numbers:
    """The numbers within some bounds.

    Validation reads "3" as an exact integer and "3.0" as the nearest float, so each spelling has its own
    interval.
    """

    def __init__(self, integer: bool, lower: Iterable[Bound] = (), upper: Iterable[Bound] = ()) -> None:
        lower, mirrored = list(lower), [(-limit, exclusive) for limit, exclusive in upper]
        self._integer = integer
        self._bounded = bool(lower or mirrored)
        self._integers, self._floats = (
            _Interval(
                max(map(least, lower), default=-math.inf), -max(map(least, mirrored), default=-math.inf)
            )
            for least in (_least_integer, _least_float)
        )
        if integer:
            self._floats = _NO_NUMBERS

    def __bool__(self) -> bool:
        return bool(self._integers or self._floats)

    def __contains__(self, value: float) -> bool:
        if value == int(value):
            return int(value) in self._integers
        return Fraction(repr(value)) in self._floats

    def rule(self) -> Rule:
        return _Bounded(self, "") if self._bounded else _unbounded(self._integer, "")

    def has(self, text: str) -> bool:
        """Whether `text`, which `can_start` let through, is a whole number text within the bounds."""
        if not text[-1:].isdigit():
            return False
        if text.lstrip("-").isdigit():
            return int(text) in self._integers
        return (Fraction(repr(float(text))) if "e" in text.lower() else Fraction(text)) in self._floats

    def can_start(self, text: str) -> bool:
        if not (match := _PART_OF_NUMBER.fullmatch(text)):
            return False
        return self._starts_in_bounds(text, *match.groups()) or self._starts_scientific(text)

    def _starts_scientific(self, text: str) -> bool:
        """A very small or large float, whose digits alone may be out of bounds."""
        digits, marker, written = text.partition("e")
        if not (self._floats and (match := _MANTISSA.fullmatch(digits))):
            return False
        whole, fraction = match.groups("")
        last_place = _power(-len(fraction))
        mantissa = int(whole + fraction) * last_place
        floats = self._floats.magnitudes(text.startswith("-"))
        if not marker:
            return floats.has_mantissa_starting(mantissa, last_place)
        spellings = (form for power in floats.exponents(mantissa) for form in (f"{power:+03}", str(power)))
        return any(spelling.startswith(written) for spelling in spellings)

    def _starts_in_bounds(
        self, text: str, whole: str | None, fraction: str | None, exponent: str | None
    ) -> bool:
        integers = self._integers.magnitudes(text.startswith("-"))
        floats = self._floats.magnitudes(text.startswith("-"))
        if whole is None:
            return bool(integers or floats)
        if exponent:
            # The number has to be in bounds before its exponent too. Otherwise 150 would be a fine start
            # under a maximum of 120, to be finished as 150e-1.
            value = float(text if text[-1].isdigit() else text + "0")
            return math.isfinite(value) and Fraction(repr(value)) in self._floats
        if fraction is None:
            return any(interval.has_whole_part_starting(int(whole)) for interval in (integers, floats))
        last_place = _power(-len(fraction))
        return floats.meets(int(whole + fraction) * last_place, last_place)


@cache
def _power(exponent: int) -> Fraction:
    return Fraction(10) ** exponent


def _least_integer(bound: Bound) -> Fraction | float:
    limit, exclusive = bound
    return math.floor(limit) + 1 if exclusive else math.ceil(limit)


def _least_float(bound: Bound) -> Fraction | float:
    """As the decimal that it prints as: any decimal from there up is read as that float or a larger one."""
    limit, exclusive = bound
    least = float(min(max(limit, -sys.float_info.max), sys.float_info.max))
    if least < limit or (exclusive and least == limit):
        least = math.nextafter(least, math.inf)
    return Fraction(repr(least)) if math.isfinite(least) else least


class _Bounded(Rule):
    next_bytes = _NUMBER_BYTES

    def __init__(self, numbers: Numbers, text: str) -> None:
        self._numbers = numbers
        self._text = text
        self.may_end = numbers.has(text)

    def step(self, byte: int) -> Rule | None:
        if byte not in _NUMBER_BYTES or (self.may_end and len(self._text) >= _LONGEST):
            return None
        text = self._text + chr(byte)
        return _Bounded(self._numbers, text) if self._numbers.can_start(text) else None


class _Unbounded(Rule):
    """Only the form of the text matters, so any digits but a lone 0 are kept as 1: a finite automaton."""

    def __init__(self, integer: bool, form: str) -> None:
        self._integer = integer
        self._forms = {
            byte: re.sub("[0-9]{2}|[2-9]", "1", form + chr(byte))
            for byte in _NUMBER_BYTES
            if _PART_OF_NUMBER.fullmatch(form + chr(byte)) and not (integer and byte in b".eE")
        }
        self.next_bytes = bytes(self._forms)
        self.may_end = form[-1:].isdigit()

    def step(self, byte: int) -> Rule | None:
        return _unbounded(self._integer, self._forms[byte]) if byte in self._forms else None


_unbounded = cache(_Unbounded)
