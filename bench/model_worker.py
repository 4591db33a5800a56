"""A built site's own model worker, driven pass by pass with no Python in the page."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from tabcall_export import cached_bundle
from tabcall_native.chromium import FLAGS, WEBGPU_FLAGS, find_chromium
from tabcall_web import SiteServer, build_site

_OPEN = """async ([device, context]) => {
  // Both ends of web/src/runtime/channel.ts. One call is made at a time.
  const connect = (port) => {
    let caller;
    port.onmessage = ({ data: { kind, id, verb, args, value, fault } }) => {
      if (kind === "return") return caller.resolve(value);
      if (kind === "throw") return caller.reject(new Error(fault.message));
      if (verb === "gpuFailed") return caller.reject(new Error(`WebGPU failed: ${args[0]}`));
      port.postMessage({ kind: "return", id });
    };
    return (verb, ...args) => {
      caller = Promise.withResolvers();
      port.postMessage({ kind: "call", verb, args }, args.filter((arg) => arg instanceof MessagePort));
      return caller.promise;
    };
  };
  const root = new URL(".", location).href;
  const layout = await (await fetch("site.json")).json();
  const worker = connect(new Worker(`${layout.scripts.folder}model-worker.js`, { type: "module" }));
  const threads = Math.min(8, navigator.hardwareConcurrency);
  await worker("open", { root, layout, picked: [], context, device }, threads);
  const { port1, port2 } = new MessageChannel();
  await worker("serve", port1);
  window.stepper = connect(port2);
}"""
_STEP = """async ([start, tokens, keep]) => {
  const began = performance.now();
  const { ids, logits, totals } = await stepper("step", start, Int32Array.from(tokens), keep);
  return { ms: performance.now() - began, ids: [...ids], logits: [...logits], totals: [...totals] };
}"""
_LOGITS = """async ([row, ids]) => [...(await stepper("logits", row, Int32Array.from(ids)))]"""
_COUNT = """() => {
  if (self.counts) return Object.assign(counts, { dispatches: 0, reads: 0, bytes: 0 });
  self.counts = { dispatches: 0, reads: 0, bytes: 0 };
  const watch = ({ prototype }, name, note) => {
    const original = prototype[name];
    prototype[name] = function (...args) {
      note(this);
      return original.apply(this, args);
    };
  };
  watch(GPUComputePassEncoder, "dispatchWorkgroups", () => counts.dispatches++);
  watch(GPUComputePassEncoder, "dispatchWorkgroupsIndirect", () => counts.dispatches++);
  watch(GPUBuffer, "mapAsync", ({ usage, size }) => {
    if (!(usage & GPUBufferUsage.MAP_READ)) return;
    counts.reads += 1;
    counts.bytes += size;
  });
}"""


class ModelWorker:
    """If WebGPU fails, a call raises: nothing here falls back."""

    def __init__(self, page: Page) -> None:
        self._page = page

    def step(self, start: int, tokens: Sequence[int], keep: int) -> dict[str, Any]:
        """`ids`, `logits` and `totals`, row after row, and the `ms` that the pass took."""
        return dict(self._page.evaluate(_STEP, [start, list(tokens), keep]))

    def logits(self, row: int, ids: Sequence[int]) -> list[float]:
        return list(self._page.evaluate(_LOGITS, [row, list(ids)]))

    def count(self, start: int, tokens: Sequence[int], keep: int) -> dict[str, int]:
        """A pass's `dispatches`, its `reads` from the GPU and their `bytes`, as WebGPU's API sees them."""
        (worker,) = self._page.workers
        worker.evaluate(_COUNT)
        self.step(start, tokens, keep)
        return dict(worker.evaluate("counts"))


def bundle_of(model: str) -> Path:
    """`--qwen3-shape` stands for the tests' random weights in Qwen3-0.6B's shape."""
    if model == "--qwen3-shape":
        command, tests = [sys.executable, "-m", "support.qwen3_shape"], Path(__file__).parents[1] / "tests"
        model = subprocess.check_output(command, cwd=tests, encoding="utf-8").strip()
    return cached_bundle(model)


@contextmanager
def launch() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        program = find_chromium(playwright.chromium.executable_path)
        with playwright.chromium.launch(executable_path=program, args=[*FLAGS, *WEBGPU_FLAGS]) as browser:
            yield browser


@contextmanager
def open_worker(browser: Browser, bundle: Path, device: str, context: int) -> Iterator[ModelWorker]:
    with TemporaryDirectory() as folder:
        build_site(Path(folder), [], bundle, page=False, link=True)
        Path(folder, "index.html").write_text(
            "<!doctype html><title>Model</title><link rel=icon href=data:,>"
        )
        with SiteServer(Path(folder)) as server, browser.new_page() as page:
            page.goto(server.url)
            page.evaluate(_OPEN, [device, context])
            yield ModelWorker(page)
