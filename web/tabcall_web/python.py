"""The wheels that the page installs: the core, what it depends on, and the apps' packages."""

import json
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import distribution, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import markupsafe
from packaging.utils import canonicalize_name
from pyodide_lock.spec import InfoSpec, PackageSpec, PyodideLockSpec

import tabcall
from tabcall_export.manifest import MAX_FILE_BYTES
from tabcall_web import kit
from tabcall_web.assets import Asset
from tabcall_web.cache import cached, files_under
from tabcall_web.node import has_node
from tabcall_web.packages import Resolver
from tabcall_web.wheels import Wheel, read_zip, write_wheel, write_zip

CORE_DEPENDENCIES = ("pydantic", "jinja2", "jsonschema", "docstring-parser")
_HERE = Path(__file__).parent
_OWN = {
    "tabcall": Path(tabcall.__file__).parent,
    "tabcall_worker": _HERE / "worker",
    "tabcall_sandbox": _HERE / "sandbox/page",
}


def pins() -> list[str]:
    """The versions that run natively, so that both hosts write the same schemas, prompts and errors."""
    return [f"{name}=={version(name)}" for name in CORE_DEPENDENCIES]


def page_wheels(wanted: Sequence[tuple[str, str]] = (), added: Sequence[Wheel] = ()) -> list[Wheel]:
    """All but tabcall's own, for requirements as `Resolver` takes them, and the user's own wheels."""
    lock, pyodide = kit.pyodide_lock(), kit.pyodide_version()
    ours = [(pin, "tabcall") for pin in (*pins(), f"micropip=={lock['packages']['micropip']['version']}")]
    packed = [Wheel.read(path) for path in kit.PACKED.glob("dependencies/*.whl")]
    core = Resolver(lock | {"packages": {}}, pyodide, [*packed, _pure_markupsafe()]).resolve(ours)
    exact = [(f"{wheel.name}=={wheel.version}", "--wheel") for wheel in added]
    chosen = Resolver(lock, pyodide, [*core.values(), *added]).resolve([*ours, *exact, *wanted])
    lean = [replace(wheel, is_core=True) for wheel in chosen.values() if wheel.name in core]
    # Others' packages may read their own sources, so they keep them.
    whole = [wheel for wheel in chosen.values() if wheel.name not in core]
    return _precompiled(lean, keep_sources=False) + _precompiled(whole, keep_sources=True)


def own_wheels() -> list[Wheel]:
    """The core's files as they are, with their bytecode, and the packages that join them to the page."""
    compiled, ours = own_code() / "own.whl", version("tabcall")

    def write(folder: Path) -> None:
        files = read_zip(compiled)
        core = {name: data for name, data in files.items() if name.startswith("tabcall/")}
        glue = {name: data for name, data in files.items() if name not in core}
        entry_points = "[tabcall.host]\nsandbox = tabcall_sandbox.host:SANDBOX\n"
        write_wheel(folder, "tabcall", ours, core, requires=pins())
        write_wheel(folder, "tabcall_worker", ours, glue, entry_points=entry_points)

    folder = cached("core", [compiled.read_bytes(), ours, *pins()], write)
    return [replace(Wheel.read(path), is_core=True) for path in sorted(folder.iterdir())]


def own_code() -> Path:
    """A folder with one archive of our sources and their bytecode."""
    if kit.PACKED.exists():
        return kit.PACKED / "own"
    files = {name: data for package, home in _OWN.items() for name, data in _sources(package, home).items()}
    pyodide = kit.pyodide()

    def make(folder: Path) -> None:
        kit.precompile(pyodide, [write_zip(folder / "own.whl", files)], "beside")

    return cached("own", [pyodide.name, *files, *files.values()], make)


def write_lock(placed: Iterable[tuple[Wheel, Asset]]) -> dict[str, Any]:
    """The site's lock file, which tells Pyodide and the reader exactly what is installed."""
    packages = {
        wheel.name: PackageSpec(
            name=wheel.name,
            version=str(wheel.version),
            file_name=f"../../{asset['path']}",
            sha256=asset["sha256"],
            install_dir="site",
            imports=sorted(wheel.imports),
            depends=sorted({canonicalize_name(need.name) for need in wheel.requires}),
        )
        for wheel, asset in placed
    }
    info = InfoSpec(**kit.pyodide_lock()["info"] | {"version": kit.pyodide_version()})
    with TemporaryDirectory() as scratch:
        PyodideLockSpec(info=info, packages=packages).to_json(path := Path(scratch, "lock.json"))
        lock: dict[str, Any] = json.loads(path.read_bytes())
    return lock


def _precompiled(wheels: list[Wheel], *, keep_sources: bool) -> list[Wheel]:
    """Without Node, those that tabcall's wheel does not carry stay as they are, and only start slower."""
    plain = [wheel.path for wheel in wheels if not wheel.path.is_relative_to(kit.PACKED)]
    if not (plain and has_node()):
        return wheels
    inputs: list[bytes | str] = [kit.pyodide_version(), kit.PRECOMPILER.read_bytes(), str(keep_sources)]
    inputs += [part for path in sorted(plain) for part in (path.name.encode(), path.read_bytes())]
    folder = cached("bytecode", inputs, partial(_compile_copies, plain, keep_sources))
    copies = {path.name: path for path in folder.iterdir() if path.stat().st_size <= MAX_FILE_BYTES}
    return [replace(wheel, path=copies.get(wheel.path.name, wheel.path)) for wheel in wheels]


def _compile_copies(wheels: list[Path], keep_sources: bool, folder: Path) -> None:
    copies = [shutil.copyfile(wheel, folder / wheel.name) for wheel in wheels]
    kit.precompile(kit.pyodide(), copies, "beside" if keep_sources else "instead")


def _pure_markupsafe() -> Wheel:
    """PyPI has no wheel of MarkupSafe for WebAssembly, and it works without its C part."""
    installed = distribution("markupsafe")
    info = f"markupsafe-{installed.version}.dist-info"

    def make(folder: Path) -> None:
        files = _sources("markupsafe", Path(markupsafe.__file__).parent)
        texts = (file for file in installed.files or () if file.name.startswith("LICENSE"))
        files |= {f"{info}/{file.name}": file.read_binary() for file in texts}
        write_wheel(folder, "markupsafe", installed.version, files)

    packed = kit.PACKED.glob(f"dependencies/markupsafe-{installed.version}-*")
    return Wheel.read(next(packed, None) or next(cached("markupsafe", [info], make).iterdir()))


def _sources(package: str, folder: Path) -> dict[str, bytes]:
    found = files_under(folder).items()
    return {f"{package}/{name}": path.read_bytes() for name, path in found if name.endswith(".py")}
