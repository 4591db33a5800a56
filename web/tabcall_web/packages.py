"""Chooses a wheel that Pyodide can run for each package that is asked for, and for all that those need.

pip cannot do the choosing: it reads markers as this machine's, and knows nothing of Pyodide's distribution.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.tags import compatible_tags, cpython_tags
from packaging.utils import canonicalize_name
from packaging.version import Version

from tabcall.errors import TabcallError
from tabcall_export.bundle import cache_folder
from tabcall_export.progress import announce
from tabcall_web.pip import pip
from tabcall_web.sandbox.packages import Unreachable, distribution_file
from tabcall_web.wheels import Wheel

_BUILD_IT = "Leave it out, or build a wheel of it with `pyodide build` and add that with --wheel."


class Resolver:
    """Looks for each package among the wheels at hand, then in Pyodide's distribution, then on PyPI.

    `lock` and `version` are Pyodide's. With no packages in `lock`, the distribution is never asked.
    """

    def __init__(self, lock: dict[str, Any], version: str, at_hand: Iterable[Wheel] = ()) -> None:
        self._distribution, self._version = lock["packages"], version
        self._python, abi = lock["info"]["python"], lock["info"]["abi_version"]
        self._platforms = [f"pyemscripten_{abi}_wasm32", f"pyodide_{abi}_wasm32"]
        major, minor = python = Version(self._python).release[:2]
        self._tags = {
            *cpython_tags(python, [f"cp{major}{minor}"], self._platforms),
            *compatible_tags(python, f"cp{major}{minor}", self._platforms),
        }
        self._markers = {
            "implementation_name": "cpython",
            "implementation_version": self._python,
            "os_name": "posix",
            "platform_machine": "wasm32",
            "platform_python_implementation": "CPython",
            "platform_system": "Emscripten",
            "python_full_version": self._python,
            "python_version": f"{major}.{minor}",
            "sys_platform": "emscripten",
        }
        self._at_hand = {wheel.name: self._require_runnable(wheel) for wheel in at_hand}
        self._outage: str | None = None

    def resolve(self, wanted: Iterable[tuple[str, str]]) -> dict[str, Wheel]:
        """Takes requirements, each with who asks for it. Raises `TabcallError`, naming the package.

        Each wheel's `requires` is left with only what applies in the page.
        """
        requirements = [(_parse(text, asker), asker) for text, asker in wanted]
        limits: dict[str, dict[str, str]] = defaultdict(dict)
        while (chosen := self._attempt(requirements, limits)) is None:
            pass
        return chosen

    def _attempt(
        self, requirements: list[tuple[Requirement, str]], limits: dict[str, dict[str, str]]
    ) -> dict[str, Wheel] | None:
        """Gives up when a new limit rules out an earlier choice. `limits` keeps it for the next attempt."""
        found: dict[str, Wheel] = {}
        needs: dict[str, list[Requirement]] = defaultdict(list)
        queue = [(requirement, asker) for requirement, asker in requirements if self._applies(requirement)]
        for requirement, asker in queue:
            limits[canonicalize_name(requirement.name)].setdefault(str(requirement.specifier), asker)
        for requirement, asker in queue:
            name = canonicalize_name(requirement.name)
            if name == "tabcall":  # Every page has it, and PyPI's would be the native one.
                continue
            if requirement.url:
                raise TabcallError(f"{asker} asks for {name} by address. Add its wheel with --wheel instead.")
            limits[name].setdefault(str(requirement.specifier), asker)
            if name not in found:
                found[name] = self._find(name, limits[name])
            elif not _fits(found[name].version, limits[name]):
                return None
            for need in found[name].requires:
                if need not in needs[name] and self._applies(need, requirement.extras):
                    needs[name].append(need)
                    queue.append((need, name))
        return {name: replace(wheel, requires=tuple(needs[name])) for name, wheel in found.items()}

    def _applies(self, requirement: Requirement, extras: Iterable[str] = ()) -> bool:
        marker = requirement.marker
        return not marker or any(marker.evaluate(self._markers | {"extra": e}) for e in ("", *extras))

    def _find(self, name: str, limits: dict[str, str]) -> Wheel:
        for wheel in self._candidates(name, limits):
            if _fits(wheel.version, limits):
                return wheel
        if len(asked := [f"{asker} needs {name}{limit}" for limit, asker in limits.items() if limit]) > 1:
            raise TabcallError(f"No version of {name} fits: {', and '.join(asked)}. Loosen one of these.")
        wanted = f"{name}{''.join(limits)}, which {next(iter(limits.values()))} needs,"
        if self._outage and self._distributed(name, limits):
            raise TabcallError(
                f"{wanted} has a WebAssembly build only in Pyodide's distribution, which is out of reach "
                f"({self._outage}). Check the network, or set TABCALL_PYODIDE_URL to a mirror."
            )
        raise TabcallError(
            f"{wanted} has no WebAssembly build in Pyodide's distribution or on PyPI. "
            f"Check its name and version. {_BUILD_IT}"
        )

    def _candidates(self, name: str, limits: dict[str, str]) -> Iterator[Wheel]:
        if name in self._at_hand:
            yield self._at_hand[name]
        if self._distributed(name, limits) and not self._outage:
            yield from self._from_distribution(name)
        shelf = cache_folder() / "web" / f"pypi-{self._platforms[0]}" / name
        yield from sorted(map(Wheel.read, shelf.glob("*.whl")), key=lambda w: w.version, reverse=True)
        yield from self._from_pypi(name + ",".join(filter(None, limits)), shelf)

    def _distributed(self, name: str, limits: dict[str, str]) -> bool:
        return name in self._distribution and _fits(self._distribution[name]["version"], limits)

    def _from_distribution(self, name: str) -> Iterator[Wheel]:
        entry = self._distribution[name]
        if not entry["file_name"].endswith(".whl"):
            raise TabcallError(
                f"{name} is a shared library, which micropip cannot install. Leave out what needs it."
            )
        try:
            wheel = Wheel.read(distribution_file(entry, self._version, cache_folder() / "sandbox"))
        except Unreachable as error:
            announce(f"Pyodide's distribution is out of reach ({error}), so packages come from PyPI.")
            self._outage = str(error)
            return
        # Pyodide patches its builds, so only its lock file knows what they need. Extras are not in that.
        extras = (need for need in wheel.requires if not self._applies(need))
        yield replace(wheel, requires=(*map(Requirement, entry["depends"]), *extras))

    def _from_pypi(self, requirement: str, shelf: Path) -> Iterator[Wheel]:
        announce(f"Fetching {requirement} for the page")
        target = [f"--python-version={self._python}", *(f"--platform={name}" for name in self._platforms)]
        shelf.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=shelf.parent) as scratch:
            fault = pip("download", "--no-deps", "--only-binary=:all:", *target, "-d", scratch, requirement)
            shelf.mkdir(exist_ok=True)
            fetched = [path.replace(shelf / path.name) for path in Path(scratch).iterdir()]
        # pip ends on the same words when the index is out of reach as when it has no such wheel.
        if fault and ("Retrying" in fault or "No matching distribution" not in fault):
            raise TabcallError(
                f"pip could not fetch {requirement}. Check the network, then try again.\n{fault}"
            )
        yield from map(Wheel.read, fetched)

    def _require_runnable(self, wheel: Wheel) -> Wheel:
        if wheel.tags.isdisjoint(self._tags):
            raise TabcallError(
                f"{wheel.path.name} is not built for the page, which runs Python {self._python} on "
                f"{self._platforms[0]}. Build it with `pyodide build`, for Pyodide {self._version}."
            )
        return wheel


def _parse(text: str, asker: str) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise TabcallError(
            f"{asker} lists {text!r}, which is not a requirement. Write a name, or one such as 'humanize>=4'."
        ) from None


def _fits(version: Version | str, limits: Iterable[str]) -> bool:
    return all(SpecifierSet(limit).contains(version, prereleases=True) for limit in limits)
