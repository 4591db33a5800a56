"""One site and one browser, with a tab for each side."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from peers import install
from tabcall_export.bundle import cache_folder
from tabcall_native.chromium import FLAGS, WEBGPU_FLAGS, find_chromium
from tabcall_web import SiteServer, build_site

THREADS = min(os.cpu_count() or 1, 8)
"""What tabcall takes by default, and what every side is given."""
_SERVED = {
    "transformers": "@huggingface/transformers/dist",
    "ort": "onnxruntime-web/dist",
    "wllama": "@wllama/wllama/esm",
}
_OPEN = """async ([script, options]) => {
  globalThis.side = await (await import(`./pages/${script}.js`)).open(options);
  return crossOriginIsolated ? side.threads : 1;
}"""


@dataclass(frozen=True)
class Tabs:
    browser: Browser
    site: Path
    url: str
    device: str

    def open(self, script: str, weights: Path | None = None, **options: Any) -> Page:
        """A tab in which `side` is what the script's `open` gives. It has a process of its own."""
        if weights:
            _link(weights, self.site / weights.name)
            options["weights"] = weights.name
        page = self.browser.new_page()
        page.goto(f"{self.url}blank.html")
        threads = page.evaluate(_OPEN, [script, options | {"threads": THREADS, "device": self.device}])
        if threads != THREADS:
            raise RuntimeError(f"{script} runs on {threads} threads and not {THREADS}, which is not fair.")
        return page


@contextmanager
def open_browser(bundle: Path, device: str = "wasm") -> Iterator[Tabs]:
    modules = install.libraries()
    with TemporaryDirectory(dir=cache_folder()) as scratch, sync_playwright() as playwright:
        app, site = Path(scratch, "app.py"), Path(scratch, "site")
        app.write_text("from tabcall import App\n\napp = App()\n")
        build_site(site, [app], bundle, link=True)
        (site / "blank.html").write_text("<!doctype html><body>")
        shutil.copytree(install.HERE / "pages", site / "pages")
        for name, folder in _SERVED.items():
            _link(modules / folder, site / name)
        program = find_chromium(playwright.chromium.executable_path)
        flags = [*FLAGS, *(WEBGPU_FLAGS if device == "webgpu" else [])]
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        with SiteServer(site) as server, browser:
            yield Tabs(browser, site, server.url, device)


def _link(source: Path, target: Path) -> None:
    """Hard links, since the server follows no symbolic one out of its site."""
    if not target.exists():
        shutil.copytree(source, target, copy_function=os.link)
