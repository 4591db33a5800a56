"""Gathers all that app files bring to a site, and finds their faults before a model is fetched."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tabcall.app import requirements
from tabcall.errors import AppError
from tabcall_export.progress import announce
from tabcall_web.cache import cached
from tabcall_web.companions import Companions
from tabcall_web.describing import MissingModule, describe_apps
from tabcall_web.pip import pip
from tabcall_web.python import page_wheels
from tabcall_web.wheels import Wheel

MAX_COMPANION_BYTES = 200_000_000
"""They are held in memory, in the build and in every tab."""
_NOT_IN_PYODIDE = """
    aifc asynchat asyncore audioop cgi cgitb chunk crypt curses dbm distutils ensurepip grp idlelib imghdr imp
    lib2to3 mailcap msilib msvcrt nis nntplib nt ossaudiodev pipes pwd pydoc_data readline resource smtpd
    sndhdr spwd sunau syslog telnetlib tkinter turtle turtledemo uu venv winreg winsound xdrlib
"""
"""Standard modules that a browser cannot support, or that the page's Python has dropped."""
_IN_EVERY_PAGE = {*sys.stdlib_module_names, "tabcall", "js", "pyodide", "pyodide_js"}.difference(
    _NOT_IN_PYODIDE.split()
)


@dataclass(frozen=True, slots=True)
class Apps:
    described: list[dict[str, Any]]
    companions: dict[str, dict[str, bytes]]
    """The local modules and data of each app, by its file's name."""
    wheels: list[Wheel]
    runs_code: bool


def gather_apps(paths: Sequence[Path], wheels: Sequence[Path] = ()) -> Apps:
    """Read these app files. `wheels` join the packages that they list. Raises a `TabcallError`."""
    sources = {path.name: _read(path) for path in paths}
    if len(sources) < len(paths):
        raise AppError("Two app files have the same name, so the page could not tell them apart. Rename one.")
    found = {path.name: Companions(path) for path in paths}
    companions = {name: _contents(name, each) for name, each in found.items()}
    _require_distinct_modules(companions)
    wanted = [(text, name) for name, source in sources.items() for text in requirements(source, name)]
    added = [Wheel.read(path) for path in wheels]
    chosen = page_wheels(wanted, added)
    files = {name: companions[name] | {name: source} for name, source in sources.items()}
    try:
        report = describe_apps(files)
    except MissingModule:
        if not (wanted or added):
            raise
        report = describe_apps(files, [_native_copies([text for text, _ in wanted], added)])
    _require_imports(found.values(), chosen)
    return Apps(report["apps"], companions, chosen, report["runs_code"])


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise AppError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None


def _contents(app: str, companions: Companions) -> dict[str, bytes]:
    for name, reason in companions.withheld.items():
        announce(f"{name} is left out of the site: {reason}.")
    sizes = {name: path.stat().st_size for name, path in companions.files.items()}
    if sum(sizes.values()) > MAX_COMPANION_BYTES:
        raise AppError(
            f"The files that {app} names come to over {MAX_COMPANION_BYTES // 10**6} MB; the largest is "
            f"{max(sizes, key=sizes.__getitem__)}. Have a tool fetch large data over HTTP."
        )
    return {name: _read(path) for name, path in companions.files.items()}


def _require_distinct_modules(companions: Mapping[str, Mapping[str, bytes]]) -> None:
    """A site's apps share one interpreter, in which the first module of a name would serve them all."""
    first: dict[str, str] = {}
    for app, files in companions.items():
        for name, data in files.items():
            if name.endswith(".py") and companions[first.setdefault(name, app)][name] != data:
                raise AppError(f"{first[name]} and {app} each have their own {name}. Rename one of those.")


def _require_imports(found: Iterable[Companions], wheels: Iterable[Wheel]) -> None:
    """A package that is installed natively but not listed would fail only once the site is open."""
    available = _IN_EVERY_PAGE.union(*(wheel.imports for wheel in wheels))
    for file, wanted in (each for companions in found for each in companions.foreign):
        if (module := wanted.module.partition(".")[0]) not in available and wanted.need != "perhaps":
            cure = (
                "Pyodide lacks that part of the standard library, so do without it."
                if module in sys.stdlib_module_names
                else "List its package under `dependencies` in the app's `# /// script` block."
            )
            fault = f"{file}, line {wanted.line}: The page will have no module {module!r}. {cure}"
            if wanted.need == "at load":
                raise AppError(fault)
            announce(fault)
            available.add(module)


def _native_copies(wanted: list[str], added: list[Wheel]) -> Path:
    """The apps' packages for this machine, in the cache: the user's environment is left as it is."""
    pure = [wheel for wheel in added if any(tag.platform == "any" for tag in wheel.tags)]
    skipped = {"tabcall", *(wheel.name for wheel in added)}
    listed = [text for text in wanted if canonicalize_name(Requirement(text).name) not in skipped]

    def install(folder: Path) -> None:
        announce("Installing the app's packages in tabcall's cache, to read its tools")
        packages = [*listed, *(str(wheel.path) for wheel in pure)]
        if packages and (fault := pip("install", "--no-compile", "--target", folder, *packages)):
            raise AppError(
                "The app imports packages that pip could not install for this machine. "
                f"Install them yourself, or import them inside the tools that use them.\n{fault}"
            )

    return cached("native", [sys.version, *listed, *(wheel.path.read_bytes() for wheel in pure)], install)
