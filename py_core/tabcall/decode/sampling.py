"""Penalties, temperature, top-k and top-p, over the candidates that a host reports."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from itertools import accumulate, islice
from math import exp
from operator import itemgetter
from random import Random

from tabcall.settings import Settings

Candidate = tuple[int, float]
"""A token and its logit."""


class Sampler:
    """Draws once for each token that it picks, so a seed gives the same text however passes fall."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._random = Random(settings.seed)
        self._counts: Counter[int] = Counter()

    def record(self, token: int) -> None:
        self._counts[token] += 1

    def forget(self, token: int) -> None:
        self._counts -= Counter([token])

    def penalise(self, candidates: Iterable[Candidate]) -> list[Candidate]:
        """The candidates in order, after OpenAI's penalties on tokens that this reply has used."""
        presence, frequency = self._settings.presence_penalty, self._settings.frequency_penalty
        if not (presence or frequency):
            return list(candidates)
        counts = self._counts
        lowered = ((t, logit - presence * (t in counts) - frequency * counts[t]) for t, logit in candidates)
        return sorted(lowered, key=itemgetter(1), reverse=True)

    def pick(self, ranked: Iterable[Candidate]) -> int | None:
        """One of `ranked`, best first, of which greedy decoding reads only one. None if there are none."""
        temperature = self._settings.temperature
        candidates = list(islice(ranked, self._settings.top_k if temperature else 1))
        if not candidates or not temperature:
            return candidates[0][0] if candidates else None
        totals = list(accumulate(exp((logit - candidates[0][1]) / temperature) for _, logit in candidates))
        nucleus = totals[bisect_left(totals, self._settings.top_p * totals[-1])]
        return candidates[bisect_left(totals, self._random.random() * nucleus)][0]
