"""Writing, with errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tabcall.errors import TabcallError


@contextmanager
def writing(folder: Path, cure: str) -> Iterator[None]:
    """Make `folder`, and explain whatever keeps the block from writing in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise TabcallError(
            f"Cannot write in {folder}: {error.strerror}. Free some space, or {cure}."
        ) from None
