"""Sets of code points, as sorted tuples of inclusive ranges."""

import sys
from collections.abc import Iterable

Charset = tuple[tuple[int, int], ...]

UNICODE: Charset = ((0, 0xD7FF), (0xE000, sys.maxunicode))
"""All that UTF-8 can spell, which leaves out the surrogates."""


def union(ranges: Iterable[tuple[int, int]]) -> Charset:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(merged[-1][1], high)
        else:
            merged.append((low, high))
    return tuple(merged)


def complement(charset: Charset) -> Charset:
    lows = [0, *(high + 1 for _, high in charset)]
    highs = [*(low - 1 for low, _ in charset), sys.maxunicode]
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


def intersection(one: Charset, other: Charset) -> Charset:
    return complement(union(complement(one) + complement(other)))


def overlap(one: Charset, other: Charset) -> bool:
    return any(low <= end and begin <= high for low, high in one for begin, end in other)
