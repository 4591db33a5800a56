"""Which tokens a grammar allows next."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from tabcall.grammar.state import State


class Vocabulary:
    """The bytes of each token, by id. An empty piece marks an id that is never allowed."""

    def __init__(self, pieces: Sequence[bytes]) -> None:
        self._pieces = pieces

    @cached_property
    def _sorted(self) -> tuple[list[int], list[bytes]]:
        """Ids and pieces in byte order, where the tokens that share a prefix are neighbours."""
        ids = sorted(range(len(self._pieces)), key=self._pieces.__getitem__)
        return ids, [self._pieces[token] for token in ids]

    def allowed(self, state: State, prefix: bytes = b"") -> Iterator[int]:
        """Lazily, the ids of the tokens made of `prefix` and then one or more bytes that `state` accepts."""
        ids, pieces = self._sorted
        first = bisect_right(pieces, prefix)
        stop = bisect_right(pieces, prefix, first, key=itemgetter(slice(len(prefix))))
        # In each span, the pieces share their first `depth` bytes, which led to `before`, and are longer.
        spans = [(state, len(prefix), first, stop)]
        while spans:
            before, depth, first, stop = spans.pop()
            if first == stop:
                continue
            stem = pieces[first][: depth + 1]
            others = bisect_left(pieces, stem[-1] + 1, first, stop, key=itemgetter(depth))
            spans.append((before, depth, others, stop))
            if after := before.step(stem[-1]):
                longer = bisect_right(pieces, stem, first, others)
                yield from ids[first:longer]
                spans.append((after, depth + 1, longer, others))
