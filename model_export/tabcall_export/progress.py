"""Progress, on stderr, because stdout may be carrying JSON."""

from collections.abc import Iterable

from rich.console import Console
from rich.progress import track

_console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def announce(text: str) -> None:
    _console.print(text)


def draws_bars() -> bool:
    return _console.is_terminal


def count_up(total: int, description: str) -> Iterable[int]:
    """`range(total)`, with a bar where there is a terminal to draw it."""
    return track(range(total), description, console=_console, transient=True, disable=not draws_bars())
