"""Reading bytes against a rule.

Where a text can still be read in several ways, each reading is a thread. Threads that enter the same rule
at the same byte share one frame (a graph-structured stack), so nested unions do not multiply them.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from tabcall.grammar.rules import EMPTY, Rule


@dataclass(eq=False, slots=True)
class _Frame:
    """Where to go on once a rule has ended. It changes only while the byte that opened it is read."""

    returns: list[_Thread] = field(default_factory=list)


_Thread = tuple[Rule, _Frame]
_OUTERMOST = _Frame()


class State:
    """A position in a text. It never changes, and some text always leads from it to the end."""

    __slots__ = ("_threads", "complete")

    def __init__(self, threads: list[_Thread], complete: bool) -> None:
        self._threads = threads
        self.complete = complete
        """Whether the text may end here."""

    @property
    def finished(self) -> bool:
        """Whether the text must end here."""
        return not self._threads

    @property
    def in_enum(self) -> bool:
        """Whether this is between the quotes of a string that only an `enum` or `const` allows."""
        return bool(self._threads) and all(rule.in_enum for rule, _ in self._threads)

    def advance(self, data: bytes) -> State | None:
        """The state after `data`, or None if no text goes on that way."""
        state: State | None = self
        at = 0
        while state and at < len(data):
            if len(state._threads) == 1:
                rule, frame = state._threads[0]
                rest, end = rule.skip(data, at)
                if end > at:
                    state, at = State([(rest, frame)], False) if rest else None, end
                    continue
            state, at = state.step(data[at]), at + 1
        return state

    def step(self, byte: int) -> State | None:
        """`advance` by one byte."""
        threads = []
        settled = True
        for rule, frame in self._threads:
            if rest := rule.step(byte):
                threads.append((rest, frame))
                if rest.may_end or rest.ways():
                    settled = False
        if not threads:
            return None
        return State(threads, False) if settled else _settle(threads)

    def forced(self) -> bytes:
        """The longest text that every continuation starts with. Empty if the text may end here."""
        text = bytearray()
        state: State | None = self
        while state and not state.complete and (byte := state._only_byte()) is not None:
            text.append(byte)
            state = state.step(byte)
        return bytes(text)

    def _only_byte(self) -> int | None:
        only = None
        for rule, _ in self._threads:
            for byte in rule.next_bytes:
                if byte != only and rule.step(byte):
                    if only is not None:
                        return None
                    only = byte
        return only


def start(rule: Rule) -> State:
    """The state before the first byte of `rule`."""
    return _settle([(rule, _OUTERMOST)])


def _settle(pending: list[_Thread]) -> State:
    """Follow every end and branch, until each thread waits for a byte."""
    waiting = []
    seen: set[_Thread] = set()
    opened: dict[Rule, _Frame] = {}
    ended: set[_Frame] = set()
    while pending:
        thread = pending.pop()
        if thread in seen:
            continue
        seen.add(thread)
        rule, frame = thread
        if rule.next_bytes:
            waiting.append(thread)
        if rule.may_end and frame not in ended:
            ended.add(frame)
            pending += frame.returns
        for head, tail in rule.ways():
            if tail is EMPTY:
                pending.append((head, frame))
                continue
            if head not in opened:
                opened[head] = _Frame()
                pending.append((head, opened[head]))
            opened[head].returns.append((tail, frame))
            if opened[head] in ended:  # It matched the empty text before this caller came.
                pending.append((tail, frame))
    return State(waiting, _OUTERMOST in ended)
