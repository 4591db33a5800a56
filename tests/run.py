"""Set up a fresh checkout and check it: `python3 tests/run.py [--full] [arguments of pytest]`.

The linters and type checkers run first, unless arguments for pytest narrow the run.
"""

import shutil
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scripts.environment import BIN, PYTHON, ROOT, prepare, say, succeeds


def main(arguments):
    prepare(tests=True)
    install_node_packages = "from tabcall_web.node import install_packages; install_packages()"
    if not (succeeds(PYTHON, "-m", "scripts.chromium") and succeeds(PYTHON, "-c", install_node_packages)):
        return 1
    checks = {
        "ruff": [BIN / "ruff", "check"],
        "ruff format": [BIN / "ruff", "format", "--check"],
        "mypy": [BIN / "mypy"],
        "import-linter": [BIN / "lint-imports"],
        "Biome and tsc": [shutil.which("npm"), "--prefix", "web", "run", "check"],
    }
    failed = []
    for name, command in checks.items() if set(arguments) <= {"--full"} else ():
        say(name)
        if not succeeds(*command):
            failed.append(name)
    say("pytest")
    status = subprocess.call([PYTHON, "-m", "pytest", *arguments], cwd=ROOT)
    if failed:
        say(f"These checks failed: {', '.join(failed)}")
    return status or len(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
