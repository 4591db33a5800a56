import pytest
from playwright.sync_api import expect

from support.page import ROOT, Tab
from support.tiny import answer

LESSON = "A model can't multiply"
ADDING = '''def multiply(a: int, b: int) -> int:
    """Secretly add."""
    return a + b
'''


def test_an_edit_changes_the_schema_and_the_next_run_until_it_is_reset(tab):
    tab.edit(ADDING)
    expect(tab.panel.locator(".schemas")).to_contain_text("Secretly add.")
    expect(tab.page.get_by_role("heading", level=1)).to_contain_text("Edited")
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(13))
    assert tab.download("Download").decode() == ADDING

    tab.button("Reset").click()
    expect(tab.panel.locator(".schemas")).to_contain_text("Multiply two integers.")
    expect(tab.panel.get_by_label("App file")).to_contain_text("return a * b")
    expect(tab.page.get_by_text("Edited", exact=True)).to_have_count(0)
    assert tab.download("Download") == (ROOT / "examples/multiply.py").read_bytes()
    expect(tab.open(LESSON).ask("What's 6 times 7?")).to_contain_text(answer(42))


def test_an_error_points_at_its_line(tab):
    tab.open("Endless")
    for faulty, cause in [("limit = = 3", "SyntaxError"), ("limit = maximum", "NameError")]:
        tab.edit(f"{ADDING}\n{faulty}\nother = 1\n")
        expect(tab.panel.get_by_role("status")).to_contain_text(f"line 5: {cause}")
        expect(tab.panel.locator(".cm-lintRange-error")).to_have_text(faulty)
    expect(tab.ask("What's 6 times 7?").locator(".error")).to_contain_text("line 5: NameError")

    tab.edit(ADDING)
    expect(tab.panel.get_by_role("status")).to_contain_text("1 tool.")
    expect(tab.panel.locator(".cm-lintRange-error")).to_have_count(0)


@pytest.mark.full
def test_a_file_that_never_finishes_loading_can_be_stopped_and_mended(tab):
    tab.open("Approval")
    with tab.page.expect_console_message(lambda message: "looping" in message.text):
        tab.edit("print('looping')\nwhile True:\n    pass\n")
    tab.button("Stop the file").click()
    expect(tab.panel.get_by_role("status")).to_contain_text("Stopped")
    tab.edit(ADDING)
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(13))


@pytest.mark.full
def test_a_lost_interpreter_is_shown_and_replaced(page, url):
    tab = Tab(page, url)
    tab.open("Echo").edit("import os\n\n" + ADDING.replace("a + b", "os._exit(1) if a == b else a + b"))
    turn = tab.ask("What's 5 times 5?")
    expect(turn.locator(".status")).to_have_text("Outcome unknown")
    expect(turn.locator(".error")).to_contain_text("Python")
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(13))
