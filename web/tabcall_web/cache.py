"""Folders that take seconds to make, kept under a hash of all that they are made from."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from tabcall.errors import TabcallError
from tabcall_export.bundle import cache_folder


def fingerprint(parts: Iterable[bytes | str]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return digest.hexdigest()[:16]


def files_under(folder: Path) -> dict[str, Path]:
    """Every file, in order, by its path from `folder` with `/` between names."""
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in paths))


def fingerprint_of(folder: Path) -> str:
    return fingerprint(
        part for name, path in files_under(folder).items() for part in (name, path.read_bytes())
    )


def cached(name: str, inputs: Iterable[bytes | str], make: Callable[[Path], None]) -> Path:
    """A folder that `make` has filled, now or earlier. It appears whole or not at all."""
    folder = cache_folder() / "web" / f"{name}-{fingerprint(inputs)}"
    if folder.exists():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{name}.lock")), TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                (stage := Path(scratch, name)).mkdir()
                make(stage)
                stage.rename(folder)
    except OSError as error:
        raise TabcallError(
            f"Cannot prepare {folder}: {error}. "
            "Check the free space and permissions, or set TABCALL_CACHE to another folder."
        ) from error
    return folder
