"""Running Node: for npm's packages, the page's scripts, and Pyodide's compiler."""

import json
import shutil
import subprocess
from pathlib import Path

from tabcall.errors import TabcallError
from tabcall_export.progress import announce

WEB = Path(__file__).parents[1]
MODULES = WEB / "node_modules"
OLDEST_NODE = 20


def install_packages() -> None:
    """Run `npm ci`, unless what is installed is what the lock file asks for."""
    wanted = locked_packages()
    installed = locked_packages(MODULES / ".package-lock.json")
    needed = (name for name, entry in wanted.items() if not entry.get("optional"))
    if all(installed.get(name, {}).get("version") == wanted[name]["version"] for name in needed):
        return
    npm = _find("npm")
    announce("Installing the page's JavaScript packages")
    _run(
        [npm, "ci", "--no-audit", "--no-fund"], "npm could not install the page's packages. Check the network"
    )


def locked_packages(lock: Path = WEB / "package-lock.json") -> dict[str, dict[str, object]]:
    """npm's entries, by their folders in `WEB`."""
    packages = json.loads(lock.read_bytes())["packages"] if lock.exists() else {}
    return {folder: entry for folder, entry in packages.items() if folder}


def has_node() -> bool:
    return _major_version() >= OLDEST_NODE


def run_script(script: Path, *arguments: str | Path) -> None:
    _run([_find("node"), script, *arguments], f"{script.name} failed. Correct what it reports")


def _major_version() -> int:
    if not (node := shutil.which("node")):
        return 0
    version = subprocess.run([node, "--version"], capture_output=True, encoding="utf-8").stdout
    return int(version.removeprefix("v").partition(".")[0] or 0)


def _find(program: str) -> str:
    """A full path, which on Windows is how `npm` comes to mean `npm.cmd`."""
    if has_node() and (found := shutil.which(program)):
        return found
    raise TabcallError(
        f"Building the page needs Node.js {OLDEST_NODE} or later, with npm, on the PATH. "
        "Install it from https://nodejs.org."
    )


def _run(command: list[str | Path], complaint: str) -> None:
    done = subprocess.run(command, cwd=WEB, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise TabcallError(f"{complaint}, then try again.\n{done.stderr.strip()[-2000:]}")
