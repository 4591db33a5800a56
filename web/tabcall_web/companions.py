"""The files beside an app that go into its site: the modules that it imports and the data that it names."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import glob
from pathlib import Path, PurePosixPath

from tabcall_web.mentions import Import, Mentions

_LONGEST_PATH = 250
_NOT_DATA = ("pyvenv.cfg", "tabcall.js")
"""A folder that has one of these is a virtual environment or a site."""


class Companions:
    """Follows what `app` names, and what its local modules name. It never raises for a fault in them.

    Attributes:
        files: By their paths from the app's folder, with `/` between names.
        withheld: Why each of the files that were named but stay private does so.
        foreign: The imports that are not local, each with the file that has it.
    """

    def __init__(self, app: Path) -> None:
        self.files: dict[str, Path] = {}
        self.withheld: dict[str, str] = {}
        self.foreign: list[tuple[str, Import]] = []
        self._app = app.resolve()
        self._home = self._app.parent
        self._followed: set[Path] = set()
        self._follow(self._app)
        self.files = dict(sorted(self.files.items()))

    def _follow(self, source: Path) -> None:
        if source in self._followed:
            return
        self._followed.add(source)
        try:
            mentions = Mentions(source.read_bytes())
        except OSError:
            return
        for wanted in mentions.imports:
            modules = list(self._modules(source, wanted))
            if not (modules or wanted.level):
                self.foreign.append((self._name(source), wanted))
            for module in modules:
                if self._admit(module):
                    self._follow(module)
        for pattern in mentions.patterns:
            for folder in {self._home, source.parent}:
                for path in _matches(folder, pattern):
                    self._take(path)

    def _modules(self, source: Path, wanted: Import) -> Iterator[Path]:
        """The files that the import runs. For `import a.b` those are `a/__init__.py` and `a/b.py`."""
        folder = Path(source, *[".."] * wanted.level) if wanted.level else self._home
        folder = Path(os.path.normpath(folder))
        for name in wanted.module.split("."):
            if (package := folder / name / "__init__.py").is_file():
                yield package
            elif (module := folder / f"{name}.py").is_file():
                yield module
                return
            folder /= name

    def _take(self, path: Path) -> None:
        if not self._is_data(path):
            return
        if path.is_file():
            self._admit(path)
        elif path.is_dir() and not self._withholds(path):
            for child in path.iterdir():
                if not (child.is_symlink() and child.is_dir()):  # It could lead in a circle.
                    self._take(child)

    def _is_data(self, path: Path) -> bool:
        if self._home.is_relative_to(path.resolve()):  # Dots and slashes are common strings.
            return False
        inside = (each for each in (path, *path.parents) if self._home in each.parents)
        return not any(
            each.name in ("__pycache__", "node_modules") or any((each / name).exists() for name in _NOT_DATA)
            for each in inside
        )

    def _admit(self, path: Path) -> bool:
        if self._withholds(path):
            return False
        self.files[self._name(path)] = path
        return True

    def _withholds(self, path: Path) -> bool:
        name = self._name(path)
        parts = PurePosixPath(name).parts + PurePosixPath(self._name(path.resolve())).parts
        if ".." in parts:
            self.withheld[name] = "it is outside the app's folder"
        elif any(part.startswith(".") for part in parts):
            self.withheld[name] = "hidden files are never published"
        return name in self.withheld

    def _name(self, path: Path) -> str:
        if path.drive != self._home.drive:
            return f"../{path.name}"
        return Path(os.path.relpath(path, self._home)).as_posix()


def _matches(folder: Path, pattern: str) -> list[Path]:
    if len(pattern) <= _LONGEST_PATH and pattern.isprintable() and not Path(pattern).anchor:
        with suppress(OSError, ValueError):  # Most strings are not paths at all.
            # Unlike Path.glob, it takes "." and "..", and does so alike in every Python.
            names = glob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207
            return [folder / name for name in names]
    return []
