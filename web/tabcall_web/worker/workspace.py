"""The tools' working folder. The page holds its lasting copy."""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from tabcall.errors import RequestError

Entries = list[tuple[str, bytes | None]]
"""Contents by relative path. `None` is a folder."""


class Workspace:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._shared: dict[str, bytes] = {}
        self._lent: dict[str, bytes] = {}
        self.replace([])

    def replace(self, entries: Iterable[tuple[str, bytes | None]]) -> None:
        """Make these all that the folder holds. Raises `RequestError`, and then changes nothing."""
        wanted = dict(entries)
        for name in wanted:
            parts = name.split("/")
            parents = ("/".join(parts[:depth]) for depth in range(1, len(parts)))
            if (
                {"", ".", ".."} & set(parts)
                or "\0" in name
                or any(wanted.get(p) is not None for p in parents)
            ):
                raise RequestError(
                    f"{name!r} cannot be a file's path. Use a relative one, such as 'data/a.csv'."
                )
        os.chdir(self._folder.parent)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        os.chdir(self._folder)
        for name, data in wanted.items():
            _write(self._folder / name, data)
        self._lent.clear()
        self.changed()

    def lend(self, source: Path) -> None:
        """Copy in an app's own data, for its tools to open. A file joins the user's once it is changed."""
        for name, data in _read(source):
            path = self._folder / name
            ours = path.is_file() and self._lent.get(name) == _digest(path.read_bytes())
            if not name.endswith((".py", ".pyc", "__pycache__")) and (ours or not path.exists()):
                with suppress(FileExistsError, NotADirectoryError):  # A user's file has its folder's name.
                    _write(path, data)
                    self._lent[name] = _digest(data)

    def changed(self) -> Entries | None:
        """All of the user's files, if they differ from the last time."""
        entries = _read(self._folder)
        # Not by size and time: the file system's clock cannot tell two quick writes apart.
        digests = {name: _digest(data) for name, data in entries}
        before, self._shared = self._shared, dict(digests.items() - self._lent.items())
        return [entry for entry in entries if entry[0] in self._shared] if self._shared != before else None


def _read(folder: Path) -> Entries:
    paths = (path for path in sorted(folder.rglob("*")) if not path.is_symlink())
    return [
        (path.relative_to(folder).as_posix(), None if path.is_dir() else path.read_bytes()) for path in paths
    ]


def _write(path: Path, data: bytes | None) -> None:
    (path if data is None else path.parent).mkdir(parents=True, exist_ok=True)
    if data is not None:
        path.write_bytes(data)


def _digest(data: bytes | None) -> bytes:
    return b"" if data is None else sha256(data).digest()
