"""Interpreters for the Python tool in the page, each a Pyodide in a sandboxed frame.

The model's code can forge anything that comes out of a frame, so every reply is checked and bounded.
"""

import asyncio
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict, TypeVar

import tabcall_frames
from pydantic import TypeAdapter, ValidationError
from pyodide.ffi import JsException

from tabcall.python_tool import InterpreterLost, Outcome, Sandbox

from .mirror import Changes, Mirror, MirrorError
from .runner import MAX_ERROR_CHARACTERS, MAX_FIGURE_CHARACTERS, MAX_FIGURES

LOAD_SECONDS = 600
"""For downloading and importing, on a slow phone."""
COLLECT_SECONDS = 30
NAMES_SHOWN = 20
WARM_UP = {"matplotlib": "matplotlib.pyplot", "numpy": "numpy", "pandas": "pandas"}
"""Imports that take seconds, and so are done before the clock starts."""

T = TypeVar("T")


class Package(TypedDict):
    file: str
    integrity: str
    imports: list[str]
    depends: list[str]


@dataclass(frozen=True)
class Collected:
    files: Changes = field(default_factory=dict)
    refusal: str | None = None


class Frame:
    def __init__(self) -> None:
        self._sandbox = tabcall_frames.create()
        self._folder = Path.cwd()
        self._mirror = Mirror(self._folder)
        self._packages: dict[str, Package] = {}
        self._installed: set[str] = set()

    async def run(self, code: str, seconds: float, max_output: int) -> Outcome:
        try:
            await asyncio.wait_for(self._load(code), LOAD_SECONDS)
        except (JsException, MirrorError, TimeoutError) as error:
            if self._installed and isinstance(error, JsException) and error.name == "LoadError":
                # The frame never heard of the package, so its variables are safe.
                return Outcome(output="", error=f"The code did not run: {_reason(error)}.", figures=[])
            raise InterpreterLost(
                f"Python could not be loaded, so the code did not run: {_reason(error)}."
            ) from None
        try:
            outcome = await self._ask(Outcome, seconds, verb="run", code=code, max_output=max_output)
            collected = await self._collect()
        except (JsException, MirrorError) as error:
            raise InterpreterLost(f"Python crashed: {_reason(error)}.") from None
        return _with_files(self._with_hint(_bounded(outcome, max_output)), collected)

    def close(self) -> None:
        self._sandbox.close()

    def _with_hint(self, outcome: Outcome) -> Outcome:
        """Say what can be imported, or the model's next try is to install what cannot."""
        if not (missing := re.search(r"No module named '(\w+)'", outcome.error or "")):
            return outcome
        present = ", ".join(name for name in WARM_UP if name in self._packages)
        hint = f"{missing[1]} is not available here. Use the standard library, or one of: {present}."
        return replace(outcome, error=f"{outcome.error}\n{hint}")

    async def _load(self, code: str) -> None:
        if not self._installed:
            catalogue = json.loads(await tabcall_frames.catalogue())
            self._packages = catalogue["packages"]
            await self._sandbox.boot(json.dumps({"info": catalogue["pyodide"], "packages": {}}))
            await self._install("tabcall_sandbox")
        # Going by words also finds an import that is made from a string, or in one of the user's files.
        sources = [code, *(path.read_text(errors="replace") for path in _scripts(self._folder))]
        words = {word for source in sources for word in re.findall(r"\w+", source)}
        words |= {"tzdata"} if "zoneinfo" in words else set()
        wanted = [name for name, package in self._packages.items() if words.intersection(package["imports"])]
        for name in wanted:
            await self._install(name)
        modules = [WARM_UP[name] for name in wanted if name in WARM_UP]
        await self._sandbox.ask(
            json.dumps({"verb": "prepare", "modules": modules, "files": self._mirror.changes()})
        )

    async def _install(self, name: str, dependents: tuple[str, ...] = ()) -> None:
        if name not in self._installed and name not in dependents:
            package = self._packages[name]
            for dependency in package["depends"]:
                await self._install(dependency, (*dependents, name))
            await self._sandbox.install(package["file"], package["integrity"])
            self._installed.add(name)

    async def _collect(self) -> Collected:
        try:
            collected = await self._ask(Collected, COLLECT_SECONDS, verb="collect")
        except TimeoutError:
            raise InterpreterLost("Python stopped answering after the code ran. No file was saved.") from None
        self._mirror.apply(collected.files)
        return collected

    async def _ask(self, shape: type[T], seconds: float, **request: Any) -> T:
        reply = await asyncio.wait_for(self._sandbox.ask(json.dumps(request)), seconds)
        try:
            return TypeAdapter(shape).validate_json(reply)
        except ValidationError:
            raise InterpreterLost("Python gave a reply that cannot be read.") from None


def _scripts(folder: Path) -> Iterator[Path]:
    return (path for path in folder.rglob("*.py") if path.is_file())


def _reason(error: Exception) -> str:
    """One short line, out of what may be a whole traceback."""
    text = str(error).removeprefix("Error: ").strip()
    if "MemoryError" in text:
        return "it ran out of memory"
    gist = text.rpartition("\n")[2] if '  File "' in text else " ".join(text.split())
    return gist[:300].rstrip(".") or "it took too long"


def _bounded(outcome: Outcome, max_output: int) -> Outcome:
    mark = 100  # Room for the runner's note of what it left out.
    return Outcome(
        output=outcome.output[: max_output + mark],
        error=outcome.error and outcome.error[: MAX_ERROR_CHARACTERS + mark],
        figures=[svg for svg in outcome.figures[:MAX_FIGURES] if len(svg) <= MAX_FIGURE_CHARACTERS],
    )


def _with_files(outcome: Outcome, collected: Collected) -> Outcome:
    """Tell the model what became of its files."""
    if collected.refusal is not None:
        refusal = f"No file was saved. {collected.refusal[:400]} Delete or rename what does not fit."
        return replace(outcome, error="\n".join(filter(None, [outcome.error, refusal])))
    lines = [outcome.output.rstrip()]
    for label, deleted in (("written", False), ("deleted", True)):
        if names := sorted(name for name, data in collected.files.items() if (data is None) == deleted):
            more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
            lines.append(f"Files {label}: {', '.join(names[:NAMES_SHOWN])}{more}")
    return replace(outcome, output="\n".join(filter(None, lines)))


SANDBOX = Sandbox(start=Frame, isolated=True, capacity=2)
