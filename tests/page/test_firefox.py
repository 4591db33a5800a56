import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from support.browser import new_context
from support.page import Tab
from support.tiny import answer

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.mark.full
@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed: on Debian, it is the package firefox-esr")
def test_firefox_answers_and_remembers(url):
    # This channel speaks WebDriver BiDi, so it drives a stock Firefox. The default needs a patched one.
    with (
        sync_playwright() as playwright,
        playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX) as firefox,
    ):
        tab = Tab(new_context(firefox, viewport={"width": 1440, "height": 900}).new_page(), url)
        expect(tab.ask("What's 1234567 times 8765432?")).to_contain_text(answer(10821513087944))
        expect(tab.show("Code").get_by_label("App file")).to_contain_text("return a * b")
        tab.page.reload()
        expect(tab.turns).to_contain_text(answer(10821513087944))
