"""Reports on disk: JSON, which can be read back, and a page."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from pydantic import TypeAdapter

from tabcall.errors import RequestError
from tabcall.evaluation import Comparison, Report, Share
from tabcall_native.evaluation.disk import writing
from tabcall_native.evaluation.page import render_page

_VERSION = 1
_CURE = "name another folder with --out"


class Destination:
    """`folder`, or else a new one named after the time. It is tried at once, so that no run is in vain."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        with writing(home := folder or Path(), _CURE):
            TemporaryFile(dir=home).close()

    def save(self, report: Report, comparison: Comparison | None) -> Path:
        """Write report.json and report.html, and return the latter."""
        folder = self._folder or Path("tabcall-eval", f"{datetime.now():%Y-%m-%d-%H%M%S-%f}")
        with writing(folder, _CURE):
            (folder / "report.json").write_text(dump_report(report, comparison), "utf-8")
            (page := folder / "report.html").write_text(render_page(report, comparison), "utf-8")
        return page


def dump_report(report: Report, comparison: Comparison | None) -> str:
    data = {"version": _VERSION} | _run(report)
    if comparison:
        data["comparison"] = {
            "same_calls": _share(comparison.same_calls),
            "gained": comparison.gained,
            "lost": comparison.lost,
            "differences": [ours.id for ours, _ in comparison.differences],
            "other": _run(comparison.other),
        }
    return json.dumps(data)


def load_report(path: Path) -> Report:
    """Raises `RequestError`."""
    try:
        match json.loads(path.read_bytes()):
            case {"version": version} as data if version == _VERSION:
                return TypeAdapter(Report).validate_python(data)
        cause = f"It is no report of version {_VERSION}"
    except OSError as error:
        cause = str(error.strerror)
    except (ValueError, RecursionError):
        cause = "It is no report, or not all of one"
    raise RequestError(f"Cannot compare with {path}: {cause}. Name a report.json that `tabcall eval` wrote.")


def _run(report: Report) -> dict[str, Any]:
    return {
        "subject": report.subject,
        **_score(report),
        "categories": {name: _score(part) for name, part in report.categories.items()},
        "results": [asdict(result) for result in report.results],
    }


def _score(report: Report) -> dict[str, Any]:
    return {"right": _share(report.right), "mistakes": report.mistakes, "stopped": report.stopped}


def _share(share: Share) -> dict[str, Any]:
    return asdict(share) | {"rate": share.rate, "interval": share.interval}
