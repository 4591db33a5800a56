"""Lets a format be written as straight-line code over text that arrives in pieces.

A format is a generator. Each method here yields while the text so far cannot settle its answer, so what a
format sees never depends on where the pieces were cut.
"""

import re
from collections.abc import Callable, Generator
from functools import cache
from io import StringIO
from typing import TypeVar

T = TypeVar("T")
Reading = Generator[None, None, T]
"""Yields to wait for more text, and returns what it has read."""
Sink = Callable[[str], object]

_SPACE = re.compile(r"\s*")


def discard(text: str) -> None:
    """The sink for text that nobody needs."""


class Reader:
    def __init__(self) -> None:
        self.ended = False
        self._all = StringIO(newline="")
        # Scanning is done on a window, which each new piece moves on, so old text is never copied.
        self._window = ""
        self._offset = 0
        self._at = 0

    def add(self, text: str) -> None:
        self._all.seek(self._offset + len(self._window))
        self._all.write(text)
        self._window, self._offset, self._at = self._window[self._at :] + text, self.position, 0

    @property
    def position(self) -> int:
        return self._offset + self._at

    def since(self, position: int) -> str:
        self._all.seek(position)
        return self._all.read(self.position - position)

    def rewind(self, position: int) -> None:
        if position < self._offset:
            self._window, self._offset = self.since(position) + self._window[self._at :], position
        self._at = position - self._offset

    def ahead(self, reading: Reading[T]) -> Reading[T]:
        """What `reading` finds, with all that it read left unread."""
        start = self.position
        found = yield from reading
        self.rewind(start)
        return found

    def skip(self, text: str) -> None:
        """Step over `text`, which is known to come next."""
        self._at += len(text)

    def upcoming(self) -> Reading[str]:
        """The next character, left unread; "" at the end."""
        while self._at == len(self._window) and not self.ended:
            yield
        return self._window[self._at : self._at + 1]

    def peek(self, *markers: str) -> Reading[str]:
        """Whichever of `markers` comes next, left unread; "" if none does."""
        whole, begun = _patterns(markers)
        while not (match := whole.match(self._window, self._at)):
            if self.ended or not begun.match(self._window, self._at):
                return ""
            yield
        return match[0]

    def take(self, *markers: str) -> Reading[str]:
        """Read whichever of `markers` comes next; "" if none does."""
        marker = yield from self.peek(*markers)
        self.skip(marker)
        return marker

    def run(self, characters: re.Pattern[str], sink: Sink = discard) -> Reading[str]:
        """Read the longest run of a character class, written as `[...]*`, passing it on as it comes."""
        start = self.position
        while True:
            if match := characters.match(self._window, self._at):
                self._pass(match.end(), sink)
            if self.ended or self._at < len(self._window):
                return self.since(start)
            yield

    def space(self) -> Reading[str]:
        return self.run(_SPACE)

    def until(self, markers: tuple[str, ...], sink: Sink) -> Reading[str]:
        """Pass on text up to the first of `markers`, and return that one unread; "" at the end."""
        whole, begun = _patterns(markers)
        while not (match := whole.search(self._window, self._at)):
            partial = None if self.ended else begun.search(self._window, self._at)
            self._pass(partial.start() if partial else len(self._window), sink)
            if self.ended:
                return ""
            yield
        self._pass(match.start(), sink)
        return match[0]

    def _pass(self, end: int, sink: Sink) -> None:
        if end > self._at:
            start, self._at = self._at, end
            sink(self._window[start:end])


@cache
def _patterns(markers: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """One pattern for a whole marker, and one for the start of a marker where the text so far ends."""
    starts = sorted({marker[:length] for marker in markers for length in range(len(marker))})
    whole, begun = ("|".join(map(re.escape, texts)) for texts in (markers, starts))
    return re.compile(whole), re.compile(rf"(?:{begun})\Z")
