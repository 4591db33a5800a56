"""The page's longest main-thread task while a reply streams under 200 turns, with the inspector open.

Usage: python bench/main_thread.py [MODEL]
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Page, sync_playwright

from tabcall_export import STAND_IN_MODEL, cached_bundle
from tabcall_native.chromium import FLAGS, find_chromium
from tabcall_web import SiteServer, build_site

TURNS = 200
WORST_MS = 100
APP = Path(__file__).parents[1] / "examples/multiply.py"
WATCH = """() => {
    window.tasks = [];
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration)))
        .observe({ type: "longtask" });
}"""


def ask(page: Page, prompt: str) -> None:
    """By selectors, not roles: Playwright works roles out on the very thread that is being timed."""
    page.locator("#message").fill(prompt)
    page.keyboard.press("Enter")
    page.wait_for_function("() => document.querySelector('[role=log]').ariaBusy === 'false'", polling=500)


def lengthen(page: Page, file: Path) -> None:
    """Repeat the conversation's one turn, traces and all, through Export and Import."""
    page.get_by_role("button", name="Storage").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    work = json.loads(download.value.path().read_bytes())
    [conversation] = work["conversations"]
    conversation["summary"] |= {"id": "long", "title": "Long"}
    conversation["turns"] *= TURNS
    conversation["memory"]["messages"] *= TURNS
    file.write_text(json.dumps(work), encoding="utf-8")
    page.locator("dialog input[type=file]").set_input_files(file)
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Long").click()
    page.locator("article").nth(TURNS - 1).wait_for()


def main(model: str = STAND_IN_MODEL) -> int:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        site = Path(folder, "site")
        build_site(site, [APP], cached_bundle(model), link=True)
        program = find_chromium(playwright.chromium.executable_path)
        with (
            SiteServer(site) as server,
            playwright.chromium.launch(executable_path=program, args=list(FLAGS)) as browser,
        ):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.set_default_timeout(600_000)
            page.goto(server.url)
            page.get_by_role("button", name="Inspector").click()
            ask(page, "What's 1234567 times 8765432?")
            lengthen(page, Path(folder, "work.json"))
            page.wait_for_timeout(1_000)  # Opening the conversation is not generation.
            page.evaluate(WATCH)
            ask(page, "What's 4321 times 8765?")
            replied = page.locator("article").nth(TURNS).locator(".prose, .call").count()
            tasks = page.evaluate("tasks")
    if not replied:
        sys.exit("The model did not reply, so nothing was measured.")
    longest = f"{max(tasks):.0f}" if tasks else "under 50"  # Browsers report no shorter task.
    print(f"Longest main-thread task: {longest} ms ({len(tasks)} of 50 ms or more; the limit is {WORST_MS})")
    return int(max(tasks, default=0) > WORST_MS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
