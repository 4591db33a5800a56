"""Where bundles go: a folder of the user's choice, or the cache. A bundle appears whole or not at all."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from tabcall.errors import ModelError
from tabcall_export.manifest import DEFAULT_PRECISION, MANIFEST, Manifest, is_bundle
from tabcall_export.progress import announce

RECIPE = 6
"""Raise this whenever the exporter's output changes, so that cached bundles are made again."""


def export(model: str | Path, folder: str | Path, precision: str | None = None) -> Path:
    """Write a bundle of `model`, a hub id or a folder, to `folder`, and return that.

    `folder` must be new, empty or a bundle. On `ModelError` it is left as it was.
    The precision is int8 unless given. A `model` that is a bundle already is copied.
    """
    target, source = Path(folder).expanduser().resolve(), Path(model).expanduser()
    with _explaining_disk_errors(target, "choose another folder"):
        _require_replaceable(target)
        with _staged(target) as stage:
            if is_bundle(source):
                _copy(source, stage, precision)
            else:
                _write(model, stage, precision or DEFAULT_PRECISION)
            _require_replaceable(target)  # An export takes long enough for someone to save a file there.
    return target


def cached_bundle(model: str | Path, precision: str | None = None) -> Path:
    """The folder of a bundle of `model`, exported on first use and found without the network after that.

    A checkpoint folder is exported again when its files change. A bundle folder is returned as it is.
    """
    source = Path(model).expanduser()
    if is_bundle(source):
        Manifest.read(source).require_files(source)
        return source
    precision = precision or DEFAULT_PRECISION
    identity, state = (source.resolve(), listing(source)) if source.is_dir() else (model, [])
    label = re.sub(r"[^\w.-]+", "-", f"{Path(identity).name[:60]}-{precision[:10]}")
    home = cache_folder() / "bundles" / f"{label}-{_digest(str(identity), precision)}"
    folder = home / _digest(RECIPE, state)
    if not _is_whole(folder):
        with _explaining_disk_errors(home, "set TABCALL_CACHE to another folder"), _locked(home):
            if not _is_whole(folder):
                with _staged(folder) as stage:
                    _write(model, stage, precision)
                for other in home.iterdir():  # Older bundles, and what a killed export left.
                    if other.is_dir() and other != folder:
                        shutil.rmtree(other, ignore_errors=True)
    return folder


def cache_folder() -> Path:
    return Path(os.environ.get("TABCALL_CACHE") or user_cache_path("tabcall")).expanduser().resolve()


def _write(model: str | Path, folder: Path, precision: str) -> None:
    from tabcall_export.writer import write_bundle  # Slow to import, and a cached bundle does without it.

    write_bundle(model, folder, precision)


def _copy(bundle: Path, folder: Path, precision: str | None) -> None:
    manifest = Manifest.read(bundle)
    manifest.require_files(bundle)
    manifest.require_precision(precision)
    for name in _names(manifest):
        shutil.copyfile(bundle / name, folder / name)


def _names(manifest: Manifest) -> set[str]:
    return {MANIFEST, *(file.name for file in manifest.files)}


def listing(folder: Path) -> list[tuple[str, int, int]]:
    """What changes when the model in `folder` does."""
    files = (path for pattern in ("*", "*/*.jinja") for path in folder.glob(pattern) if path.is_file())
    return sorted((path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files)


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _is_whole(folder: Path) -> bool:
    try:
        Manifest.read(folder).require_files(folder)
    except ModelError:
        return False
    return True


def _require_replaceable(folder: Path) -> None:
    if folder == Path.cwd():
        raise ModelError(
            "A bundle replaces its folder, so that cannot be the current one. Name a new folder."
        )
    if not folder.exists():
        return
    strangers = {path.name for path in folder.iterdir()} - {".DS_Store"}
    with suppress(ModelError):
        strangers -= _names(Manifest.read(folder))
    if strangers:
        raise ModelError(
            f"{folder} holds {min(strangers)}, which is no part of a bundle and would be lost. "
            "Name a new or empty folder."
        )


@contextmanager
def _staged(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the place of `folder` if the block succeeds."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".tabcall-", dir=folder.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        try:
            with suppress(FileNotFoundError):
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


@contextmanager
def _locked(home: Path) -> Iterator[None]:
    home.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        announce("Waiting for another process that is exporting this model.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _explaining_disk_errors(folder: Path, cure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelError(
            f"Cannot write a bundle to {folder}: {error}. Check the free space and permissions, or {cure}."
        ) from error
