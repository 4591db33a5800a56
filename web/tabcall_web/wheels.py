"""The Python that runs in the page: Pyodide, the core's wheel, and what the core depends on."""

import hashlib
import json
import shutil
import subprocess
import sys
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import markupsafe
import tabcall
from tabcall.errors import TabcallError
from tabcall_export.progress import announce

from tabcall_web.cache import cached, files_under
from tabcall_web.node import MODULES, WEB, run_script

PYODIDE = MODULES / "pyodide"
CORE_DEPENDENCIES = ("pydantic", "jinja2", "jsonschema", "docstring-parser")
_HERE = Path(__file__).parent


def pyodide_lock() -> dict[str, Any]:
    lock: dict[str, Any] = json.loads((PYODIDE / "pyodide-lock.json").read_bytes())
    return lock


def pins() -> list[str]:
    """The versions that run natively, so that both hosts write the same schemas, prompts and errors."""
    return [f"{name}=={version(name)}" for name in CORE_DEPENDENCIES]


def python_runtime() -> Path:
    """A folder with `pyodide/` and `wheels/`, both precompiled."""
    recipe = [Path(__file__), WEB / "precompile.mjs", PYODIDE / "package.json"]
    return cached("python", [*pins(), version("markupsafe"), *map(Path.read_bytes, recipe)], _make_runtime)


def write_own_wheels(folder: Path) -> list[Path]:
    """The core's files as they are, and the packages that join them to the page."""
    ours = version("tabcall")
    core = _sources("tabcall", Path(tabcall.__file__).parent)
    glue = _sources("tabcall_worker", _HERE / "worker") | _sources("tabcall_sandbox", _HERE / "sandbox/page")
    entry_points = "[tabcall.host]\nsandbox = tabcall_sandbox.host:SANDBOX\n"
    return [
        write_wheel(folder, "tabcall", ours, core, requires=pins()),
        write_wheel(folder, "tabcall_worker", ours, glue, entry_points=entry_points),
    ]


def download_wheels(requirements: Iterable[str], folder: Path) -> None:
    """Fill `folder` with wheels that Pyodide can run. Those already in it are used too."""
    info = pyodide_lock()["info"]
    target = ["--python-version", info["python"], "--platform", f"pyemscripten_{info['abi_version']}_wasm32"]
    options = ["--only-binary", ":all:", "--dest", str(folder), "--find-links", str(folder), "--quiet"]
    command = [sys.executable, "-m", "pip", "download", *target, *options, *requirements]
    pip = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if pip.returncode:
        errors = "\n".join(line for line in pip.stderr.splitlines() if line.startswith("ERROR"))
        raise TabcallError(
            "pip could not download the page's Python packages. Check the network, then try again.\n"
            + (errors or pip.stderr.strip())
        )


def write_wheel(
    folder: Path,
    name: str,
    release: str,
    files: Mapping[str, bytes],
    *,
    requires: Iterable[str] = (),
    entry_points: str = "",
) -> Path:
    """A pure wheel whose bytes depend on its contents alone."""
    info = f"{name}-{release}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {release}"]
    described = {
        "METADATA": "\n".join([*metadata, *(f"Requires-Dist: {wanted}" for wanted in requires), ""]),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: tabcall\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": entry_points,
    }
    files = {**files, **{f"{info}/{file}": text.encode() for file, text in described.items()}}
    record = "".join(f"{path},sha256={_digest(data)},{len(data)}\n" for path, data in files.items())
    wheel = folder / f"{name}-{release}-py3-none-any.whl"
    with ZipFile(wheel, "w") as archive:
        for path, data in {**files, f"{info}/RECORD": f"{record}{info}/RECORD,,\n".encode()}.items():
            archive.writestr(ZipInfo(path), data, ZIP_DEFLATED)
    return wheel


def _make_runtime(folder: Path) -> None:
    announce("Preparing Python for the page")
    pyodide, wheels = folder / "pyodide", folder / "wheels"
    pyodide.mkdir()
    wheels.mkdir()
    for name in "pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip":
        shutil.copyfile(PYODIDE / name, pyodide / name)
    # PyPI has no wheel of MarkupSafe for WebAssembly, and it works without its C part.
    pure = _sources("markupsafe", Path(markupsafe.__file__).parent)
    write_wheel(wheels, "markupsafe", version("markupsafe"), pure)
    download_wheels([*pins(), f"micropip=={pyodide_lock()['packages']['micropip']['version']}"], wheels)
    run_script("precompile.mjs", pyodide / "python_stdlib.zip", *wheels.iterdir())


def _sources(package: str, folder: Path) -> dict[str, bytes]:
    found = files_under(folder).items()
    return {f"{package}/{name}": path.read_bytes() for name, path in found if name.endswith(".py")}


def _digest(data: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
