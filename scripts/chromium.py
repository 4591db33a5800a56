"""Finds a Chromium for the tests, or installs one. Run it in `.venv`, as `python -m scripts.chromium`."""

import os
import shutil
import sys

from scripts.environment import say, succeeds
from tabcall.errors import ModelError
from tabcall_native.chromium import find_chromium


def _found() -> bool:
    try:
        find_chromium()
    except ModelError:
        return False
    return True


def _install_debians() -> bool:
    if not shutil.which("apt-get"):
        return False
    say("Installing Debian's Chromium instead")
    sudo = ["sudo"] if os.geteuid() else []
    return succeeds(*sudo, "apt-get", "update") and succeeds(*sudo, "apt-get", "install", "--yes", "chromium")


if __name__ == "__main__" and not _found():
    say("Installing Playwright's Chromium")
    if not (succeeds(sys.executable, "-m", "playwright", "install", "chromium") or _install_debians()):
        sys.exit(
            "No Chromium could be installed. Install Chromium or Chrome, or set TABCALL_CHROMIUM to one."
        )
