"""The trials of an unfinished run, saved one by one, so that the same command can go on from them."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

import tabcall
from tabcall.evaluation import Case, Trial
from tabcall.tools import Tool
from tabcall_export.bundle import cache_folder, listing
from tabcall_native.evaluation.disk import writing

_VERSION = 1


@dataclass(frozen=True, slots=True)
class Journal:
    """A trial is used again only for the same case, model, options and tabcall source."""

    _path: Path

    @classmethod
    def of(cls, files: Iterable[Path], subject: dict[str, str | int]) -> Self:
        model = Path(str(subject.get("model"))).expanduser()
        weights = (model.resolve(), listing(model)) if model.is_dir() else None
        source = [file.read_bytes() for file in sorted(Path(tabcall.__file__).parent.rglob("*.py"))]
        name = _digest(_VERSION, [file.resolve() for file in files], subject, weights, source)
        return cls(cache_folder() / "evaluations" / f"{name}.jsonl")

    def recall(self, cases: list[Case]) -> dict[int, Trial]:
        """The saved trials, by their case's index."""
        if not self._path.exists():
            return {}
        saved, adapter = {}, TypeAdapter(Trial)
        with self._path.open("rb") as lines:
            for line in lines:
                with suppress(ValueError):  # A line that a crash cut short.
                    key, trial = json.loads(line)
                    saved[key] = adapter.validate_python(trial)
        return {index: saved[key] for index, case in enumerate(cases) if (key := _key(case)) in saved}

    def add(self, case: Case, trial: Trial) -> None:
        with writing(self._path.parent, "set TABCALL_CACHE to another folder"), self._path.open("a") as file:
            file.write(f"\n{json.dumps([_key(case), asdict(trial)])}")  # First, to end any line cut short.

    def clear(self) -> None:
        self._path.unlink(missing_ok=True)


def _key(case: Case) -> str:
    tools = [tool.definition if isinstance(tool, Tool) else tool for tool in case.tools]
    return _digest(replace(case, id="", tools=tools))


def _digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]
