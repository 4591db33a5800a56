"""What needs Node: npm's packages, and the page's scripts."""

import json
import shutil
import subprocess
from pathlib import Path

from tabcall.errors import TabcallError
from tabcall_export.progress import announce

from tabcall_web.cache import cached, fingerprint_of

WEB = Path(__file__).parents[1]
MODULES = WEB / "node_modules"
OLDEST_NODE = 20


def install_packages() -> None:
    """Run `npm ci`, unless what is installed is what the lock file asks for."""
    wanted = {name: entry for name, entry in _packages(WEB / "package-lock.json").items() if name}
    installed = _packages(MODULES / ".package-lock.json")
    needed = (name for name, entry in wanted.items() if not entry.get("optional"))
    if all(installed.get(name, {}).get("version") == wanted[name]["version"] for name in needed):
        return
    npm = _find("npm")
    announce("Installing the page's JavaScript packages")
    _run(
        [npm, "ci", "--no-audit", "--no-fund"], "npm could not install the page's packages. Check the network"
    )


def build_scripts(*, page: bool) -> Path:
    """The folder that `build.mjs` writes. Without `page` it holds only what `tabcall.js` needs."""
    install_packages()
    parts = ["runtime", "sandbox", *(["page"] if page else [])]
    inputs: list[bytes | str] = [
        *(fingerprint_of(WEB / "src" / part) for part in parts),
        *((WEB / name).read_bytes() for name in ("build.mjs", "package-lock.json", "tsconfig.json")),
    ]
    flags = [] if page else ["--no-page"]
    return cached("scripts", inputs, lambda folder: run_script("build.mjs", folder, *flags))


def run_script(name: str, *arguments: str | Path) -> None:
    _run([_find("node"), name, *arguments], f"web/{name} failed. Correct what it reports")


def _packages(lock: Path) -> dict[str, dict[str, object]]:
    return json.loads(lock.read_bytes())["packages"] if lock.exists() else {}


def _find(program: str) -> str:
    node, found = shutil.which("node"), shutil.which(program)
    cure = f"Install Node.js {OLDEST_NODE} or later, with npm, from https://nodejs.org."
    if not (node and found):
        raise TabcallError(f"Building the page needs {program}, which is not on the PATH. {cure}")
    version = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    if int(version.removeprefix("v").partition(".")[0] or 0) < OLDEST_NODE:
        raise TabcallError(f"Node.js {version} is too old to build the page. {cure}")
    return found


def _run(command: list[str | Path], complaint: str) -> None:
    done = subprocess.run(command, cwd=WEB, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise TabcallError(f"{complaint}, then try again.\n{done.stderr.strip()[-2000:]}")
