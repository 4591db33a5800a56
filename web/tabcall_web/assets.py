"""A site's `files/`: everything there is under a hash of its contents, so browsers may keep it for ever."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NotRequired, TypedDict
from urllib.parse import quote

from tabcall.errors import TabcallError
from tabcall_export.manifest import MAX_FILE_BYTES, File
from tabcall_web.cache import files_under, fingerprint_of


class Asset(TypedDict):
    path: str
    size: int
    sha256: str
    url: NotRequired[str]


@dataclass(frozen=True)
class Assets:
    site: Path
    link: bool
    """Hard-link where that is possible. Editing such a file would change its original too."""

    def add(self, source: Path, sha256: str | None = None) -> Asset:
        sha256 = sha256 or _sha256(source)
        return self._place(source, _path(source.name, sha256), sha256)

    def add_in_ranges(self, source: Path) -> list[Asset]:
        """For a file of any size. Whoever reads it joins these, in order."""
        with source.open("rb") as file, TemporaryDirectory() as scratch:
            parts: list[Asset] = []
            while data := file.read(MAX_FILE_BYTES):
                (part := Path(scratch, f"{source.name}.{len(parts)}")).write_bytes(data)
                parts.append(self.add(part))
        return parts

    def add_folder(self, source: Path) -> tuple[str, dict[str, Asset]]:
        """For files that find each other by name. Gives their folder's path, and each by that name."""
        folder = f"files/{fingerprint_of(source)}/"
        files = files_under(source).items()
        return folder, {name: self._place(path, folder + name, _sha256(path)) for name, path in files}

    def _place(self, source: Path, path: str, sha256: str) -> Asset:
        if (size := source.stat().st_size) > MAX_FILE_BYTES:
            raise TabcallError(
                f"{source.name} is {size / 2**20:.1f} MiB, and a site takes no file over 24 MiB, since some "
                "hosts refuse those. Make it smaller, or have a tool fetch large data over HTTP."
            )
        target = self.site / path
        target.parent.mkdir(parents=True, exist_ok=True)
        if self.link:
            with suppress(OSError):  # It is there already, or on another disk, or another user's.
                target.hardlink_to(source)
        if not target.exists():
            shutil.copyfile(source, target)
        return {"path": quote(path, safe="/+"), "size": size, "sha256": sha256}


def remote_asset(file: File, folder_url: str) -> Asset:
    """A file that the site does not hold. Browsers store it under the same path as if it did."""
    path, url = _path(file.name, file.sha256), f"{folder_url.rstrip('/')}/{file.name}"
    return {"path": path, "size": file.size, "sha256": file.sha256, "url": url}


def _path(name: str, sha256: str) -> str:
    return f"files/{sha256[:16]}/{name}"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
