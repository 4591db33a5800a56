"""Writes the files that the page's Python sandbox loads into a site."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from tabcall.errors import TabcallError
from tabcall.python_tool import PythonCall
from tabcall.tools import Tool
from tabcall_export.bundle import cache_folder

from .packages import Package, Unreachable, from_distribution, from_pypi

CATALOGUE_VERSION = 1
MAX_FILE_BYTES = 24 * 2**20


def uses_python(tools: Iterable[Tool]) -> bool:
    """Whether one of these came from `python_tool`, under whatever name."""
    return any(isinstance(getattr(tool.function, "__self__", None), PythonCall) for tool in tools)


def add_sandbox(folder: Path, *, lock: Path, version: str) -> str | None:
    """Write the packages and their catalogue, given Pyodide's lock file and version.

    Returns a note for the user when Pyodide's distribution was out of reach.
    """
    locked, cache, note = json.loads(lock.read_bytes()), cache_folder() / "sandbox", None
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        try:
            packages = from_distribution(locked, version, cache)
        except Unreachable as error:
            packages = from_pypi(locked, Path(scratch), cache)
            note = (
                f"Pyodide's packages are out of reach ({error}), so the Python tool has no pandas, and its "
                "matplotlib draws SVG only. To have both whole, set TABCALL_PYODIDE_URL to a mirror."
            )
        packages["tabcall_sandbox"] = _own_code(Path(scratch))
        entries = {
            name: {
                "file": _copy(package.archive, folder),
                "imports": package.imports,
                "depends": package.depends,
            }
            for name, package in packages.items()
        }
    catalogue = {"version": CATALOGUE_VERSION, "pyodide": locked["info"], "packages": entries}
    (folder / "catalogue.json").write_text(json.dumps(catalogue), "utf-8")
    return note


def _own_code(scratch: Path) -> Package:
    target = scratch / "tabcall_sandbox.zip"
    with ZipFile(target, "w") as archive:
        for source in sorted(Path(__file__).with_name("page").glob("*.py")):
            archive.writestr(ZipInfo(f"tabcall_sandbox/{source.name}"), source.read_bytes(), ZIP_DEFLATED)
    return Package(target, imports=(), depends=())


def _copy(archive: Path, folder: Path) -> str:
    """Copy under a name that changes with the contents, so that no cache serves a stale one."""
    data = archive.read_bytes()
    if len(data) > MAX_FILE_BYTES:
        raise TabcallError(
            f"{archive.name} is over 24 MiB, which some static hosts refuse. Please report this."
        )
    name = f"{hashlib.sha256(data).hexdigest()[:12]}-{archive.name}"
    (folder / name).write_bytes(data)
    return name
