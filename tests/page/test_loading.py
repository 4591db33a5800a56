"""The page before the model is there, and the site of a single app."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import tiny_bundle
from support.page import ROOT, Tab
from support.tiny import answer


def test_lessons_can_be_read_and_a_question_waits_until_the_download_is_agreed(bare_tab):
    page = bare_tab.page
    expect(page.get_by_role("main")).to_contain_text("It has no calculator inside")
    expect(bare_tab.show("Inspector")).to_contain_text("Multiply two integers.")
    turn = bare_tab.open("Endless").send("What's 6 times 7?")
    expect(turn).to_contain_text("Waiting for the model")

    page.get_by_role("button", name=re.compile(r"Download \d+ MB")).click()
    expect(page.get_by_role("progressbar")).not_to_have_js_property("value", 0)
    expect(turn).to_contain_text(answer(42))
    expect(page.get_by_role("progressbar")).to_have_count(0)


@pytest.mark.full
def test_the_model_can_come_from_a_folder(bare_tab):
    requests = []
    bare_tab.page.on("request", lambda request: requests.append(request.url))
    with bare_tab.page.expect_file_chooser() as chooser:
        bare_tab.button("Load from a folder").click()
    chooser.value.set_files(tiny_bundle("fp32"))
    expect(bare_tab.open("Endless").ask("What's 6 times 7?")).to_contain_text(answer(42))
    fetched = {url.rpartition("/")[2] for url in requests}
    assert "pyodide.asm.wasm" in fetched
    assert fetched.isdisjoint(file.name for file in tiny_bundle("fp32").iterdir())


def test_a_load_that_fails_says_why(page, url):
    tab = Tab(page, f"{url}?device=abacus")
    expect(page.get_by_role("alert")).to_contain_text("abacus")
    expect(tab.button("Try again")).to_be_visible()
    expect(tab.ask("Hello").locator(".error")).to_contain_text("abacus")


def test_an_apps_own_site_is_its_chat_with_the_inspector_one_click_away(page, serve_site):
    tab = Tab(page, serve_site([ROOT / "examples/shop.py"]))
    expect(page).to_have_title("A shop with a cart")
    expect(page.get_by_text("Lesson")).to_have_count(0)
    expect(tab.workspace).to_have_text("cart empty")
    expect(tab.panel).to_have_count(0)
    tab.button("Inspector").click()
    expect(tab.panel).to_contain_text("place_order")
