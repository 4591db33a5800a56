"""Makes the checkout's `.venv` from pinned versions, and names whatever the machine lacks."""

from __future__ import annotations  # An old Python must get as far as the message about it.

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = BIN / ("python.exe" if os.name == "nt" else "python")
PINS = ROOT / "constraints.txt"

_PYTHON_NEEDED = (3, 11)
_NODE_NEEDED = 20
_TORCH_CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


def say(text: str) -> None:
    print(f"==> {text}", file=sys.stderr, flush=True)


def succeeds(*command: str | Path, cwd: Path = ROOT) -> bool:
    """Run a command, with its output shown as progress."""
    return subprocess.run(command, cwd=cwd, stdout=sys.stderr, check=False).returncode == 0


def prepare(*, tests: bool) -> None:
    """Install what the page needs, or what the tests do. It returns at once when that is done already."""
    _require_python()
    _require_node()
    wanted = hashlib.sha256(
        PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    ).hexdigest()
    stamp = VENV / ("installed-for-tests" if tests else "installed")
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    _require_space(gigabytes=(12 if _has_nvidia_gpu() else 6) if tests else 3)
    if not PYTHON.exists() or not (shutil.which("pip", path=BIN)):
        say("Making .venv")
        if not succeeds(sys.executable, "-m", "venv", "--clear", VENV):
            sys.exit(
                "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
            )
    if tests:
        _install_torch()
    say("Installing tabcall and its dependencies")
    _install("--editable", ".[test]" if tests else ".")
    for done in {stamp, VENV / "installed"}:
        done.write_text(wanted)


def _require_python() -> None:
    if sys.version_info < _PYTHON_NEEDED:
        sys.exit(
            f"tabcall needs Python 3.11 or later, and this is {platform.python_version()}. Use a newer one."
        )


def _require_node() -> None:
    cure = f"Install Node {_NODE_NEEDED} or later, with npm, from https://nodejs.org."
    node = shutil.which("node")
    if not node or not shutil.which("npm"):
        sys.exit(f"Building the page needs Node and npm, which are not on the PATH. {cure}")
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    if int(version.lstrip("v").split(".")[0]) < _NODE_NEEDED:
        sys.exit(f"Node {version} is too old to build the page. {cure}")


def _require_space(gigabytes: int) -> None:
    free = shutil.disk_usage(ROOT).free / 1e9
    if free < gigabytes:
        sys.exit(
            f"Set-up needs {gigabytes} GB of disk space, and {free:.1f} GB is free. Free some and try again."
        )


def _has_nvidia_gpu() -> bool:
    smi = shutil.which("nvidia-smi")
    return bool(smi) and b"GPU 0" in subprocess.run([str(smi), "-L"], capture_output=True, check=False).stdout


def _install_torch() -> None:
    """On Linux the default torch brings gigabytes of CUDA, which only a machine with a GPU needs."""
    if platform.system() != "Linux":
        return
    version = next(line for line in PINS.read_text().splitlines() if line.startswith("torch==")).split("==")[
        1
    ]
    if _has_nvidia_gpu():
        say("Installing torch's CUDA build")
        _install(f"torch==={version}")
        return
    say("Installing torch's CPU build")
    if not _pip("--no-deps", f"torch=={version}+cpu"):  # A mirror may have it.
        say("Taking it from PyTorch's own site")
        _install("--no-deps", f"torch=={version}+cpu", "--index-url", _TORCH_CPU_BUILDS)


def _pip(*arguments: str) -> bool:
    return succeeds(PYTHON, "-m", "pip", "install", "--constraint", PINS, *arguments)


def _install(*arguments: str) -> None:
    if not _pip(*arguments):
        sys.exit(
            "pip could not install the packages; its reason is above. It needs the network, so check your "
            "connection or proxy, then run this command again. It keeps what it has finished."
        )
