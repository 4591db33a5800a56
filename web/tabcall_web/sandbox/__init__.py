"""Writes the files that the page's Python sandbox loads into a site."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from tabcall.python_tool import PythonCall
from tabcall.tools import Tool
from tabcall_export.bundle import cache_folder
from tabcall_web.wheels import write_zip

from .packages import Package, Unreachable, from_distribution, from_pypi

CATALOGUE_VERSION = 1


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
        entries = {name: _add(package, folder) for name, package in packages.items()}
    catalogue = {"version": CATALOGUE_VERSION, "pyodide": locked["info"], "packages": entries}
    (folder / "catalogue.json").write_text(json.dumps(catalogue), "utf-8")
    return note


def _own_code(scratch: Path) -> Package:
    sources = sorted(Path(__file__).with_name("page").glob("*.py"))
    files = {f"tabcall_sandbox/{source.name}": source.read_bytes() for source in sources}
    return Package(write_zip(scratch / "tabcall_sandbox.zip", files), imports=(), depends=())


def _add(package: Package, folder: Path) -> dict[str, object]:
    """Copy its archive, and give its entry in the catalogue."""
    data = package.archive.read_bytes()
    (folder / package.archive.name).write_bytes(data)
    return {
        "file": package.archive.name,
        "integrity": f"sha256-{b64encode(hashlib.sha256(data).digest()).decode()}",
        "imports": package.imports,
        "depends": package.depends,
    }
