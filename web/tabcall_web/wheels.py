"""Reading and writing wheels and zip files."""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from email import message_from_bytes
from pathlib import Path
from typing import Self
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from packaging.requirements import Requirement
from packaging.tags import Tag
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from tabcall.errors import TabcallError


@dataclass(frozen=True, slots=True)
class Wheel:
    path: Path
    name: str
    version: Version
    tags: frozenset[Tag]
    requires: tuple[Requirement, ...]
    imports: frozenset[str]
    is_core: bool = False
    """Whether tabcall itself needs it, whatever the app."""

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises `TabcallError`."""
        try:
            name, version, _, tags = parse_wheel_filename(path.name)
            with ZipFile(path) as archive:
                files = archive.namelist()
                [metadata] = (f for f in files if f.endswith(".dist-info/METADATA") and f.count("/") == 1)
                requires = message_from_bytes(archive.read(metadata)).get_all("Requires-Dist", [])
            modules = (file for file in files if file.endswith((".py", ".pyc", ".so")))
            imports = frozenset(file.partition("/")[0].partition(".")[0] for file in modules)
            return cls(
                path, name, version, tags, tuple(map(Requirement, requires)), imports - {"__pycache__"}
            )
        except (OSError, BadZipFile, ValueError) as error:
            raise TabcallError(
                f"{path} cannot be read as a wheel: {error}. Give a .whl file under its original name."
            ) from None


def read_zip(path: Path) -> dict[str, bytes]:
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_zip(path: Path, files: Mapping[str, bytes]) -> Path:
    """Its bytes depend on its contents alone, so that an unchanged one is never downloaded again."""
    with ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)
    return path


def write_wheel(
    folder: Path,
    name: str,
    release: str,
    files: Mapping[str, bytes],
    *,
    requires: Iterable[str] = (),
    entry_points: str = "",
) -> Path:
    """Write a pure wheel into `folder`."""
    info = f"{name}-{release}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {release}"]
    described = {
        "METADATA": "\n".join([*metadata, *(f"Requires-Dist: {wanted}" for wanted in requires), ""]),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: tabcall\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": entry_points,
    }
    files = {**files, **{f"{info}/{file}": text.encode() for file, text in described.items()}}
    record = "".join(f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    return write_zip(folder / f"{name}-{release}-py3-none-any.whl", files)


def _digest(data: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
