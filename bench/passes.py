"""What a long context costs in Chromium's WASM: the time of a pass at 2,048 tokens over that at 256.

Usage: python bench/passes.py [MODEL]
"""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabcall_export import STAND_IN_MODEL, cached_bundle
from tabcall_native.chromium import FLAGS, find_chromium
from tabcall_web import SiteServer

WORST_RATIO = 2
CONTEXTS = (256, 2048)
WIDTHS = (1, 2, 4, 8, 16)
ROUNDS = 7
WEB = Path(__file__).parents[1] / "web"
PAGE = '<script type="importmap">{"imports": {"onnxruntime-web/wasm": "./ort.wasm.min.mjs"}}</script>'
OPEN = """async context => {
  const { InferenceSession, env } = await import("onnxruntime-web/wasm");
  const { OnnxStepper } = await import("./stepper.js");
  const { graph, weights, shape } = await (await fetch("model/manifest.json")).json();
  env.wasm.numThreads = Math.min(4, navigator.hardwareConcurrency);
  const externalData = weights.map(({ name }) => ({ path: name, data: `model/${name}` }));
  const options = { externalData, graphOptimizationLevel: "disabled" };
  const session = await InferenceSession.create(`model/${graph.name}`, options);
  const stepper = new OnnxStepper(session, shape, context);
  const tokens = (count) => Int32Array.from({ length: count }, () => Math.random() * shape.vocabulary);
  for (let start = 0; start + 64 <= context; start += 64) await stepper.step(start, tokens(64), 1);
  window.time = async (start, width) => {
    const began = performance.now();
    await stepper.step(start, tokens(width), width);
    return performance.now() - began;
  };
}"""


def write_page(folder: Path, bundle: Path) -> None:
    """A page with the runtime's own stepper and nothing else."""
    (folder / "index.html").write_text(PAGE)
    shutil.copytree(bundle, folder / "model")
    for name in ("ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"):
        shutil.copy(WEB / "node_modules/onnxruntime-web/dist" / name, folder)
    esbuild = shutil.which("esbuild", path=WEB / "node_modules/.bin") or "esbuild"
    source = WEB / "src/runtime/model/stepper.ts"
    subprocess.run([esbuild, source, f"--outdir={folder}", "--log-level=error"], check=True)


def main(model: str = STAND_IN_MODEL) -> int:
    worst = 0.0
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        write_page(Path(folder), cached_bundle(model))
        program = find_chromium(playwright.chromium.executable_path)
        browser = playwright.chromium.launch(executable_path=program, args=list(FLAGS))
        with SiteServer(Path(folder)) as server, browser:
            page = browser.new_page()
            page.goto(server.url)
            page.evaluate(OPEN, max(CONTEXTS) + max(WIDTHS))
            for width in WIDTHS:
                # Taking turns spreads the machine's changes of pace over both contexts.
                rounds = [
                    [page.evaluate(f"time({start}, {width})") for start in CONTEXTS] for _ in range(ROUNDS)
                ]
                short, long = map(median, zip(*rounds, strict=True))
                print(f"{width:2} tokens: {short:4.0f} ms, then {long:4.0f} ms; ratio {long / short:.2f}")
                worst = max(worst, long / short)
    return int(worst > WORST_RATIO)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
