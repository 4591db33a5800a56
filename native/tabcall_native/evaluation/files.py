"""Cases, from the files and folders that a user names."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path

from tabcall.app import App
from tabcall.evaluation import Case, CaseError, read_bfcl, read_cases
from tabcall.evaluation.bfcl import is_scorable
from tabcall_export.progress import announce

_MOST_MEGABYTES = 200
_BFCL_NAME = re.compile(r"BFCL_v\d+_(\w+)\.json")


def load_cases(paths: Iterable[Path], read_app: Callable[[Path], App], app: Path | None = None) -> list[Case]:
    """The cases in each file, and in each folder's files. `app` serves the lines that name no tools.

    Raises a `TabcallError` that names the file and the line.
    """
    open_app = cache(read_app)
    default = open_app(app.resolve()) if app else None
    files = {file.resolve(): file for path in paths for file in _files(path)}  # Each once.
    return [case for file in files.values() for case in _cases(file, open_app, default)]


def first_of_each_category(cases: list[Case], limit: int | None) -> list[Case]:
    places = defaultdict[str, Iterator[int]](count)
    return [case for case in cases if limit is None or next(places[case.category]) < limit]


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    files = []
    for file in sorted(path.glob("[!.]*")):
        if (named := _BFCL_NAME.fullmatch(file.name)) and not is_scorable(named[1]):
            announce(f"Skipping {file.name}, which is not a single-turn Python category.")
        elif file.suffix.lower() in (".json", ".jsonl"):
            files.append(file)
    if not files:
        raise CaseError(f"{path} has no .jsonl or .json file to score. Name a file of cases.")
    yield from files


def _cases(file: Path, open_app: Callable[[Path], App], app: App | None) -> list[Case]:
    text = _read(file)
    if _is_bfcl(text):
        answers = file.parent / "possible_answer" / file.name
        return read_bfcl(text, _read(answers) if answers.exists() else "", str(file))
    beside = cache(lambda name: open_app((file.parent / name).resolve()))
    if cases := read_cases(text, str(file), beside, app):
        return cases
    raise CaseError(f"{file} has no cases. Write each as one JSON object on a line of its own.")


def _read(file: Path) -> str:
    try:
        if file.stat().st_size > _MOST_MEGABYTES * 10**6:
            raise CaseError(f"{file} is larger than {_MOST_MEGABYTES} MB. Split it, or use a sample.")
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise CaseError(f"Cannot read {file}: {error.strerror}. Give the path of a file of cases.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise CaseError(f"{file}, line {line}: It is not UTF-8 text. Save the file as UTF-8.") from None


def _is_bfcl(text: str) -> bool:
    try:
        return isinstance(json.loads(text.lstrip().partition("\n")[0])["question"], list)
    except (ValueError, LookupError, TypeError, RecursionError):  # The plain reader explains a bad line.
        return False
