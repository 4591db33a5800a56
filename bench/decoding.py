"""What the core costs in Pyodide: a reply's time, less its forward passes, for each token that it writes.

Usage: python bench/decoding.py [MODEL]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tabcall_export import STAND_IN_MODEL, cached_bundle
from tabcall_native.chromium import FLAGS, find_chromium
from tabcall_web import SiteServer, build_site

MOST_MILLISECONDS = 1
QUESTIONS = {
    "numbers": ["Multiply 81726354 by 9081.", "What's 5551212 times 47?", "Multiply 306 by 77001."],
    "text": [
        f"Save a note that says '{text}'." for text in ("the key is under the mat", "call the vet at noon")
    ],
    "prose": ["Tell me how bread is made.", "Describe a lighthouse at night."],
}
APP = '''
from tabcall import App

def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b

def save_note(text: str) -> str:
    """Save a note."""
    return "Saved."

app = App([multiply, save_note], max_tokens=100)
'''
STOPWATCH = """
from time import perf_counter
from tabcall import App
from tabcall_worker.bridge import PageStepper

if not hasattr(PageStepper, "waited"):
    async def timed(stepper, *arguments, step=PageStepper.step):
        began = perf_counter()
        rows = await step(stepper, *arguments)
        PageStepper.waited += perf_counter() - began
        return rows

    PageStepper.waited, PageStepper.step = 0.0, timed

app = App(description=str(PageStepper.waited))
"""
MEASURE = """async ([questions, stopwatch]) => {
  const t = await tabcall;
  const read = () => t.define({ file_name: "stopwatch.py", source: `${stopwatch}# ${Math.random()}` });
  const before = Number((await read()).description);
  let seconds = 0, tokens = 0, passes = 0;
  const onEvent = (event) => {
    if (event.kind !== "Replied") return;
    seconds += event.seconds;
    tokens += event.usage.completion_tokens;
    passes += event.usage.passes;
  };
  for (const question of questions) await t.run(question, { onEvent });
  return [seconds, Number((await read()).description) - before, tokens, passes];
}"""


def main(model: str = STAND_IN_MODEL) -> int:
    worst = 0.0
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        app, site = Path(scratch, "app.py"), Path(scratch, "site")
        app.write_text(APP)
        build_site(site, [app], cached_bundle(model), link=True)
        program = find_chromium(playwright.chromium.executable_path)
        browser = playwright.chromium.launch(executable_path=program, args=list(FLAGS))
        with SiteServer(site) as server, browser:
            page = browser.new_page()
            page.goto(server.url)
            page.evaluate(MEASURE, [["What's 12 times 34?"], STOPWATCH])  # First use compiles and imports.
            for kind, questions in QUESTIONS.items():
                seconds, waited, tokens, passes = page.evaluate(MEASURE, [questions, STOPWATCH])
                each = 1000 * (seconds - waited) / tokens
                print(f"{kind:8} {tokens:4} tokens, {passes:3} passes, {seconds:5.2f} s; core: {each:.2f} ms")
                worst = max(worst, each)
    return int(worst > MOST_MILLISECONDS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
