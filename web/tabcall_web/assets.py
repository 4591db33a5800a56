"""A site's `files/`: everything there is under a hash of its contents, so browsers may keep it for ever."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

from tabcall_web.cache import files_under, fingerprint_of


class Asset(TypedDict):
    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Assets:
    site: Path
    link: bool
    """Hard-link where that is possible. Editing such a file would change its original too."""

    def add(self, source: Path, sha256: str | None = None) -> Asset:
        sha256 = sha256 or _sha256(source)
        return self._place(source, f"files/{sha256[:16]}/{source.name}", sha256)

    def add_folder(self, source: Path) -> tuple[str, dict[str, Asset]]:
        """For files that find each other by name. Gives their folder's path, and each by that name."""
        folder = f"files/{fingerprint_of(source)}/"
        files = files_under(source).items()
        return folder, {name: self._place(path, folder + name, _sha256(path)) for name, path in files}

    def _place(self, source: Path, path: str, sha256: str) -> Asset:
        target = self.site / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        if self.link and source.stat().st_dev == target.parent.stat().st_dev:
            target.hardlink_to(source)
        else:
            shutil.copyfile(source, target)
        return {"path": quote(path, safe="/+"), "size": source.stat().st_size, "sha256": sha256}


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
