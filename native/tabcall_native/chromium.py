"""Finding a Chromium for Playwright to drive."""

import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from tabcall.errors import ModelError

FLAGS = ["--disable-quic", "--no-pings"]
"""On top of Playwright's own, which turn off updates, sync and other background traffic."""
WEBGPU_FLAGS = ["--enable-unsafe-webgpu", "--enable-gpu", "--disable-gpu-watchdog"]
"""Headless Chromium then offers the machine's GPU, or its software adapter where there is none.

The watchdog would take a slow pass on the latter for a hang.
"""
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def find_chromium(playwrights: str | None = None) -> str:
    """`TABCALL_CHROMIUM`, else Playwright's own, else one on the PATH. Raises `ModelError`.

    A caller that has started Playwright passes its `chromium.executable_path`.
    """
    if named := os.environ.get("TABCALL_CHROMIUM"):
        if found := shutil.which(named):
            return found
        raise ModelError(f"TABCALL_CHROMIUM is {named}, which is not a program. Correct it, or unset it.")
    if playwrights is None:
        with sync_playwright() as playwright:
            playwrights = playwright.chromium.executable_path
    if Path(playwrights).exists():
        return playwrights
    if found := next(filter(None, map(shutil.which, _NAMES)), None):
        return found
    raise ModelError(
        "No Chromium was found. Run `playwright install chromium`, or set TABCALL_CHROMIUM to a Chrome."
    )
