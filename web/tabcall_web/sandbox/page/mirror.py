"""Keeps a folder in step with its copy on the other side of the sandbox's wall."""

import shutil
from base64 import b64decode, b64encode
from hashlib import file_digest
from pathlib import Path

MAX_BYTES = 100_000_000
MAX_ENTRIES = 2_000
MAX_NAME_CHARACTERS = 255

Changes = dict[str, str | None]
"""Base64 contents by relative path, or None for what was deleted. A folder's path ends in a slash."""


class MirrorError(ValueError):
    """The folder cannot be copied across. Nothing was changed."""


class Mirror:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._shared: dict[str, bytes] = {}

    def changes(self) -> Changes:
        """What has changed here since the last exchange."""
        sizes = self._sizes()
        _require_fit(sizes)
        before, self._shared = self._shared, {name: self._digest(name) for name in sizes}
        deleted: Changes = dict.fromkeys(before.keys() - sizes.keys())
        written = [name for name, digest in self._shared.items() if before.get(name) != digest]
        return deleted | {name: self._encode(name) for name in written}

    def apply(self, changes: Changes) -> None:
        """Make the other side's changes here. They may be forged, so all are checked before any is made."""
        try:
            written = {
                name: b64decode(data, validate=True) for name, data in changes.items() if data is not None
            }
        except ValueError as error:
            raise MirrorError("A file's contents were damaged.") from error
        sizes = self._sizes()
        deleted = (changes.keys() - written.keys()) & sizes.keys()
        _require_fit(
            {name: size for name, size in sizes.items() if name not in deleted}
            | {name: len(data) for name, data in written.items()}
        )
        for name in {name.partition("/")[0] for name in (*deleted, *written)}:
            _make_own(self._folder / name)
        for name in sorted(deleted, reverse=True):
            remove = shutil.rmtree if name.endswith("/") else Path.unlink
            remove(self._folder / name)
            self._shared.pop(name, None)
        for name, data in sorted(written.items()):
            if (path := self._folder / name).is_symlink():
                path.unlink()
            if name.endswith("/"):
                path.mkdir(exist_ok=True)
            else:
                path.write_bytes(data)
            self._shared[name] = self._digest(name)

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        # An app's own data is linked into the top of the folder. Links further down are left out.
        tops = sorted(self._folder.iterdir())
        for path in tops + [path for top in tops for path in sorted(top.rglob("*")) if not path.is_symlink()]:
            name = path.relative_to(self._folder).as_posix()
            if path.is_dir():
                sizes[f"{name}/"] = 0
            elif path.is_file():
                sizes[name] = path.stat().st_size
        return sizes

    def _digest(self, name: str) -> bytes:
        if name.endswith("/"):
            return b""
        with (self._folder / name).open("rb") as file:
            return file_digest(file, "sha256").digest()

    def _encode(self, name: str) -> str:
        return "" if name.endswith("/") else b64encode((self._folder / name).read_bytes()).decode()


def _make_own(path: Path) -> None:
    """Put a copy in a link's place. It may lead to the app's code, which runs outside the sandbox."""
    if path.is_symlink() and path.exists():
        target = path.resolve()
        path.unlink()
        if target.is_dir():
            shutil.copytree(target, path, symlinks=True)
        else:
            shutil.copyfile(target, path)


def _require_fit(sizes: dict[str, int]) -> None:
    """Refuse a listing that is too large, or that is not a tree of plain names inside the folder."""
    if len(sizes) > MAX_ENTRIES or sum(sizes.values()) > MAX_BYTES:
        raise MirrorError(
            f"The working folder can hold {MAX_ENTRIES:,} files and {MAX_BYTES // 10**6} MB in all."
        )
    for name in sizes:
        *parents, last = name.removesuffix("/").split("/")
        plain = last not in ("", ".", "..") and "\\" not in last and _is_text(last)
        placed = not parents or "/".join(parents) + "/" in sizes
        if not plain or not placed or len(name) > MAX_NAME_CHARACTERS or f"{name}/" in sizes:
            raise MirrorError(f"{name[:MAX_NAME_CHARACTERS]!r} is not a usable file name.")


def _is_text(name: str) -> bool:
    # Not str.isprintable, which refuses the narrow space in the name of every macOS screenshot.
    return not any(character < " " or "\ud800" <= character <= "\udfff" for character in name)
