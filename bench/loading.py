"""What a site costs its visitor: the download, the wait on a return visit, and the tab's memory.

Each is printed as a share of its budget. Memory is read with `ps`, so this needs Linux or macOS.

Usage: python bench/loading.py [MODEL [ROUNDS]]
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event

from playwright.sync_api import Page, Playwright, sync_playwright

from tabcall_export import STAND_IN_MODEL, Manifest, cached_bundle
from tabcall_native.chromium import FLAGS, find_chromium
from tabcall_web import SiteServer, build_site

ROOT = Path(__file__).parents[1]
MB = 10**6
OURS = """async () => {
  const began = performance.now();
  await (await import("./tabcall.js")).load({ device: "wasm" });
  return performance.now() - began;
}"""
ENGINE_ALONE = """async () => {
  const began = performance.now();
  const { InferenceSession, env } = await import("./ort.wasm.min.mjs");
  const { engine, bundle } = await (await fetch("site.json")).json();
  const read = async ({ path }) => (await caches.match(path)).arrayBuffer();
  env.wasm.numThreads = Math.min(8, navigator.hardwareConcurrency);
  env.wasm.wasmPaths = { mjs: new URL(engine.script.path, location).href };
  env.wasm.wasmBinary = await read(engine.wasm);
  const named = async (file) => ({ path: file.path.split("/").at(-1), data: await read(file) });
  const externalData = await Promise.all(bundle.weights.map(named));
  const options = { externalData, graphOptimizationLevel: "disabled" };
  await InferenceSession.create(await read(bundle.graph), options);
  return performance.now() - began;
}"""


@dataclass(frozen=True)
class Visit:
    milliseconds: float
    peak_bytes: int
    settled_bytes: int


@contextmanager
def open_tab(playwright: Playwright, profile: Path, url: str) -> Iterator[tuple[Page, list[int]]]:
    """A new browser on a profile that lasts, and the ids of the processes that hold its pages."""
    program = find_chromium(playwright.chromium.executable_path)
    with playwright.chromium.launch_persistent_context(
        profile, executable_path=program, args=FLAGS
    ) as context:
        context.pages[0].goto(url)
        assert context.browser
        processes = context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        yield context.pages[0], [process["id"] for process in processes if process["type"] == "renderer"]


def resident_bytes(processes: list[int]) -> int:
    sizes = subprocess.check_output(["ps", "-o", "rss=", "-p", ",".join(map(str, processes))])
    return max(map(int, sizes.split())) * 1024


def visit(playwright: Playwright, profile: Path, url: str, script: str) -> Visit:
    over = Event()

    def watch() -> int:
        peak = 0
        while not over.wait(0.1):
            peak = max(peak, resident_bytes(processes))
        return peak

    with open_tab(playwright, profile, url) as (page, processes), ThreadPoolExecutor() as pool:
        peak = pool.submit(watch)
        try:
            milliseconds = page.evaluate(script)
            page.wait_for_timeout(2000)
        finally:
            over.set()
        return Visit(milliseconds, peak.result(), resident_bytes(processes))


def main(model: str = STAND_IN_MODEL, rounds: str = "3") -> int:
    bundle = cached_bundle(model)
    manifest = Manifest.read(bundle)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site, profile = Path(scratch, "site"), Path(scratch, "profile")
        build_site(site, [ROOT / "examples/multiply.py"], bundle, link=True)
        (site / "blank.html").write_text("<!doctype html><body>")
        shutil.copy(ROOT / "web/node_modules/onnxruntime-web/dist/ort.wasm.min.mjs", site)
        layout = json.loads((site / "site.json").read_bytes())
        context, for_gpu = layout["model"]["context"], json.dumps(layout["gpu"])
        files = (file for file in site.rglob("*") if file.is_file())
        download = sum(
            f.stat().st_size for f in files if f'"{f.relative_to(site).as_posix()}"' not in for_gpu
        )
        with SiteServer(site) as server:
            scripts = [OURS, *[OURS, ENGINE_ALONE] * int(rounds)]
            first, *later = (
                visit(playwright, profile, f"{server.url}blank.html", script) for script in scripts
            )
    ours, alone = later[::2], later[1::2]
    shape = manifest.shape
    cache = context * shape.layers * 2 * shape.kv_heads * shape.head_size * 4
    figures = {
        "download, MB": (download / MB, 1.05 * manifest.parameters / MB + 40),
        "return visit, ms": (
            median(each.milliseconds for each in ours),
            1.3 * median(each.milliseconds for each in alone),
        ),
        "memory once loaded, MB": (
            median(each.settled_bytes for each in ours) / MB,
            (1.5 * sum(file.size for file in manifest.files) + cache) / MB + 400,
        ),
        # Against the first visit, with a little room for what sampling misses.
        "peak memory on return, MB": (
            median(each.peak_bytes for each in ours) / MB,
            1.05 * first.peak_bytes / MB,
        ),
    }
    for name, (measured, budget) in figures.items():
        print(f"{name}: {measured:.0f} of {budget:.0f}; ratio {measured / budget:.2f}")
    return int(any(measured > budget for measured, budget in figures.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
