"""The tools' working folder. The page holds its lasting copy."""

import os
import shutil
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from tabcall.errors import RequestError

Entries = list[tuple[str, bytes | None]]
"""Contents by relative path. `None` is a folder."""


class Workspace:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._shared: dict[str, bytes | None] = {}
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
            path = self._folder / name
            (path if data is None else path.parent).mkdir(parents=True, exist_ok=True)
            if data is not None:
                path.write_bytes(data)
        self.changed()

    def lend(self, source: Path) -> None:
        """Let tools open an app's own data by its relative path, without it counting as the user's."""
        for link in filter(Path.is_symlink, self._folder.iterdir()):
            link.unlink()
        for entry in source.glob("*"):
            if not (link := self._folder / entry.name).exists():
                link.symlink_to(entry)

    def changed(self) -> Entries | None:
        """All that the folder holds, if that differs from the last time."""
        entries: Entries = [
            (path.relative_to(self._folder).as_posix(), None if path.is_dir() else path.read_bytes())
            for path in sorted(self._folder.rglob("*"))
            if not path.is_symlink()
        ]
        # Not by size and time: the file system's clock cannot tell two quick writes apart.
        before, self._shared = self._shared, {name: data and sha256(data).digest() for name, data in entries}
        return entries if self._shared != before else None
