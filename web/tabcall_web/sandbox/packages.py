"""Finds matplotlib, NumPy and pandas for the sandbox, and keeps them in the user's cache."""

import hashlib
import os
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import urlopen

from tabcall.errors import TabcallError
from tabcall_web.pip import pip

from . import svg_matplotlib

WANTED = ("matplotlib", "numpy", "pandas", "tzdata")
DISTRIBUTION = "https://cdn.jsdelivr.net/pyodide/v{version}/full/"
TIMEOUT_SECONDS = 5

_PYPI = {
    "numpy": ("2.6.0", "numpy", ()),
    "contourpy": ("1.4.0", "contourpy", ("numpy",)),
    "cycler": ("0.12.1", "cycler", ()),
    "fonttools": ("4.69.1", "fontTools", ()),
    "packaging": ("26.4", "packaging", ()),
    "pyparsing": ("3.3.4", "pyparsing", ()),
    "python-dateutil": ("2.9.0.post0", "dateutil", ("six",)),
    "six": ("1.17.0", "six", ()),
    "tzdata": ("2026.6", "tzdata", ()),
}
"""The version, module and dependencies of each wheel on PyPI that goes with the SVG-only matplotlib."""


@dataclass(frozen=True, slots=True)
class Package:
    archive: Path
    imports: tuple[str, ...]
    depends: tuple[str, ...]


class Unreachable(Exception):
    """Pyodide's distribution did not answer."""


def from_distribution(lock: dict[str, Any], version: str, cache: Path) -> dict[str, Package]:
    """Pyodide's own builds, checked against its lock file. Raises `Unreachable`."""
    packages: dict[str, Package] = {}
    queue = list(WANTED)
    for name in queue:
        if name not in packages:
            entry = lock["packages"][name]
            # pandas imports these only as it needs them, too late for them to be fetched.
            depends = (*entry["depends"], *(("matplotlib", "tzdata") if name == "pandas" else ()))
            archive = distribution_file(entry, version, cache)
            packages[name] = Package(archive, tuple(entry["imports"]), depends)
            queue += depends
    return packages


def from_pypi(lock: dict[str, Any], scratch: Path, cache: Path) -> dict[str, Package]:
    """PyPI's WebAssembly wheels, and the SVG-only matplotlib, which is written into `scratch`."""
    python = lock["info"]["python"]
    platform = f"pyemscripten_{lock['info']['abi_version']}_wasm32"
    packages = {
        name: Package(_wheel(name, version, python, platform, cache), (module,), depends)
        for name, (version, module, depends) in _PYPI.items()
    }
    archive = scratch / f"matplotlib-{svg_matplotlib.VERSION}-svg-only.zip"
    svg_matplotlib.repack(
        _wheel("matplotlib", svg_matplotlib.VERSION, python, "manylinux_2_28_x86_64", cache), archive
    )
    return packages | {"matplotlib": Package(archive, ("matplotlib", "mpl_toolkits", "pylab"), tuple(_PYPI))}


def distribution_file(entry: dict[str, Any], version: str, cache: Path) -> Path:
    """The file of one entry of Pyodide's lock file. Raises `Unreachable`."""
    address = (os.environ.get("TABCALL_PYODIDE_URL") or DISTRIBUTION.format(version=version)).rstrip("/")
    return _download(f"{address}/{entry['file_name']}", entry["sha256"], cache)


def _download(address: str, sha256: str, cache: Path) -> Path:
    target = cache / sha256 / address.rpartition("/")[2]
    if target.exists():
        return target
    try:
        with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
            data = response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise Unreachable(f"{address}: {error}") from error
    if hashlib.sha256(data).hexdigest() != sha256:
        raise TabcallError(
            f"{address} does not have the hash in Pyodide's lock file. "
            "Set TABCALL_PYODIDE_URL to an unchanged copy of this Pyodide release."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as scratch:
        (whole := Path(scratch, target.name)).write_bytes(data)
        whole.replace(target)
    return target


def _wheel(name: str, version: str, python: str, platform: str, cache: Path) -> Path:
    folder = cache / f"{name}-{version}-{python}-{platform}"
    if not any(folder.glob("*.whl")):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=cache) as scratch:
            target = ["--python-version", python, "--platform", platform, "--only-binary", ":all:"]
            if fault := pip("download", "--no-deps", "-d", scratch, *target, f"{name}=={version}"):
                raise TabcallError(f"pip could not download {name} for the Python tool:\n{fault}")
            for wheel in Path(scratch).iterdir():
                wheel.replace(folder / wheel.name)
    return next(folder.glob("*.whl"))
