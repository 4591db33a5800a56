"""Writing a site into a folder of the user's, so that neither a failure nor a success loses anything."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from tabcall.errors import TabcallError
from tabcall_web.cache import files_under

RECORD = "tabcall-build.json"
_STAGE = ".tabcall-stage"
_ENTRIES = ("index.html", "site.json")
"""They lead to all the rest, so they go in last."""


class _Record(BaseModel):
    """The files that a build wrote, and which the next may therefore remove."""

    version: Literal[1] = 1
    files: list[str]


def require_ours(folder: Path) -> list[str]:
    """The files that earlier builds left in `folder`. Raises `TabcallError` if it is someone else's."""
    with suppress(OSError, ValidationError):
        return _Record.model_validate_json((folder / RECORD).read_bytes()).files
    with _explaining_disk_errors(folder):
        names = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if strangers := names - {".DS_Store", _STAGE}:
        raise TabcallError(
            f"{folder} is not empty (it holds {min(strangers)}), and tabcall did not build it. "
            "Name a new or empty folder."
        )
    return []


@contextmanager
def publishing(folder: Path, defaults: Mapping[str, str]) -> Iterator[Path]:
    """An empty folder whose files take the place of the old site's, if the block succeeds.

    What the user has added stays, such as `.git` or `CNAME`. `defaults` are written only where they are
    missing, so that they can be edited.
    """
    old, stage, is_new = require_ours(folder), folder / _STAGE, not folder.exists()
    try:
        with _explaining_disk_errors(folder):
            shutil.rmtree(stage, ignore_errors=True)
            stage.mkdir(parents=True)
            yield stage
            require_ours(folder)
            _move_in(stage, folder, old)
            for name, text in defaults.items():
                if not (folder / name).exists():
                    (folder / name).write_bytes(text.encode())
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        if is_new:
            with suppress(OSError):  # Only an empty one goes.
                folder.rmdir()


def _move_in(stage: Path, folder: Path, old: list[str]) -> None:
    new = files_under(stage)
    _write_record(stage, folder, sorted({*old, *new}))  # Should this be cut short, the next build tidies up.
    for name in sorted(new, key=lambda name: (name in _ENTRIES, name)):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        new[name].replace(folder / name)
    for name in set(old) - new.keys():
        if (path := folder / name).resolve().is_relative_to(folder.resolve()):
            path.unlink(missing_ok=True)
            with suppress(OSError):
                path.parent.rmdir()
    _write_record(stage, folder, list(new))


def _write_record(stage: Path, folder: Path, files: list[str]) -> None:
    (stage / RECORD).write_bytes(_Record(files=files).model_dump_json(indent=1).encode())
    (stage / RECORD).replace(folder / RECORD)


@contextmanager
def _explaining_disk_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TabcallError(
            f"Cannot write a site to {folder}: {error}. "
            "Check the free space and permissions, or name another folder."
        ) from error
