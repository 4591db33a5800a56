"""Runs app files natively to describe them, in a process of their own that sees only what the page will.

So a file that is missing from the site shows now, no secret in the environment can reach the site, and each
save gets its local modules afresh.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.util import decode_source
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import walk_tb
from typing import Any

from tabcall.app import load_app
from tabcall.errors import AppError
from tabcall_web.sandbox import uses_python
from tabcall_web.worker.apps import describe

PATIENCE_SECONDS = 120
_SYSTEM_VARIABLES = {"PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP", "LANG"}


class MissingModule(AppError):
    """An app imports a package that is not installed natively."""


def describe_apps(apps: Mapping[str, Mapping[str, bytes]], packages: Sequence[Path] = ()) -> dict[str, Any]:
    """Takes each app's files, its own among them, and more folders to import from. Raises `AppError`.

    Gives `apps`, as `api.ts` has them, and `runs_code`: whether one has the Python tool.
    """
    if not apps:
        return _report(Path(), [])
    with TemporaryDirectory(prefix="tabcall-", ignore_cleanup_errors=True) as scratch:
        for app, files in apps.items():
            for name, data in files.items():
                (path := Path(scratch, "apps", app, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)
        order = json.dumps([scratch, list(apps), [str(folder) for folder in packages]])
        command = [sys.executable, "-P", "-X", "utf8", "-c", f"from {__name__} import _main; _main()"]
        try:
            subprocess.run(command, input=order.encode(), timeout=PATIENCE_SECONDS)
            report: dict[str, Any] = json.loads(Path(scratch, "report.json").read_bytes())
        except (subprocess.TimeoutExpired, FileNotFoundError):
            raise AppError(
                f"Loading {', '.join(apps)} ended Python, or took over {PATIENCE_SECONDS} seconds. "
                'Move such code into a tool, or under `if __name__ == "__main__":`.'
            ) from None
    if "fault" in report:
        raise (MissingModule if report["missing"] else AppError)(report["fault"], report["line"])
    return report


def _report(scratch: Path, names: list[str]) -> dict[str, Any]:
    apps, runs_code = [], False
    for name in names:
        os.chdir(home := scratch / "apps" / name)
        sys.path.insert(0, str(home))
        source = Path(name).read_bytes()
        try:
            app = load_app(source, name)
        except AppError as error:
            missing = isinstance(error.__cause__, ModuleNotFoundError)
            return {"fault": f"{error}{_hint(error.__cause__)}", "line": error.line, "missing": missing}
        apps.append(describe(app, name, decode_source(source)))
        runs_code |= uses_python(app.tools)
    return {"apps": apps, "runs_code": runs_code}


def _hint(cause: BaseException | None) -> str:
    """Why an app that loads in the user's own Python does not load here."""
    if isinstance(cause, FileNotFoundError):
        return (
            " A site gets only files whose names are written out in the source, "
            "and none that is hidden or outside the app's folder."
        )
    if isinstance(cause, KeyError) and any(
        frame.f_globals is vars(os) for frame, _ in walk_tb(cause.__traceback__)
    ):
        return " A site is public, so it gets none of your environment variables."
    return ""


def _main() -> None:
    scratch, names, packages = json.load(sys.stdin)
    sys.path += packages
    sys.stdout = sys.stderr
    for variable in os.environ.keys() - _SYSTEM_VARIABLES:
        del os.environ[variable]
    Path(scratch, "report.json").write_text(json.dumps(_report(Path(scratch), names)), "utf-8")
