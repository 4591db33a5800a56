"""The page works by keyboard, on a phone, and for assistive technology."""

import pytest
from playwright.sync_api import expect

from support.page import ROOT
from support.tiny import answer

AXE = ROOT / "web/node_modules/axe-core/axe.min.js"
PHONE = {"width": 360, "height": 740}


def serious_faults(page):
    page.evaluate(AXE.read_text(encoding="utf-8"))
    faults = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        faults += [
            (scheme, fault["id"], [node["html"] for node in fault["nodes"]])
            for fault in page.evaluate("axe.run().then(({ violations }) => violations)")
            if fault["impact"] in ("serious", "critical")
        ]
    return faults


def tab_to(page, control, key="Tab"):
    for _ in range(60):
        page.keyboard.press(key)
        if control.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"The keyboard never reaches {control}.")


def test_a_call_is_approved_and_inspected_by_keyboard_alone(tab):
    page, keyboard = tab.page, tab.page.keyboard
    tab_to(page, page.get_by_role("navigation").get_by_role("link", name="Approval"))
    keyboard.press("Enter")
    tab_to(page, tab.button("Skip to the message box"), "Shift+Tab")
    keyboard.press("Enter")
    keyboard.type("What's 6 times 7?\n")
    expect(page.get_by_role("group", name="Approve the call to multiply")).to_be_focused()
    keyboard.type("more typing\n")
    tab_to(page, tab.button("Run"))
    keyboard.press("Enter")
    expect(tab.turns).to_contain_text(answer(42))

    tab_to(page, tab.button("Inspect 2 steps"))
    keyboard.press("Enter")
    tab_to(page, page.get_by_role("listbox"))
    keyboard.press("End")
    expect(page.get_by_role("listbox").get_by_role("option", selected=True)).to_have_text("<|im_end|>")

    tab_to(page, tab.button("Code"), "Shift+Tab")
    keyboard.press("Enter")
    tab_to(page, page.get_by_label("App file"))
    keyboard.press("Escape")
    keyboard.press("Tab")
    expect(page.get_by_label("App file")).not_to_be_focused()
    expect(tab.button("Reset")).to_be_disabled()


def test_axe_finds_no_serious_fault(tab):
    tab.open("Approval").attach("notes.txt", "")
    tab.send("What's 6 times 7?")
    tab.button("Run").click()
    tab.wait()
    expect(tab.send("What's 12 times 34?")).to_contain_text("Needs approval")
    tab.show("Inspector").get_by_text("Switches for the next run").click()
    assert serious_faults(tab.page) == []

    tab.button("Stop").click()
    tab.edit("# A comment\ntext = 'a' * 3 if True else = 3")
    expect(tab.panel.locator(".cm-lintRange-error")).to_be_visible()
    assert serious_faults(tab.page) == []
    tab.button("Storage").click()
    assert serious_faults(tab.page) == []
    tab.button("Close").click()


def test_a_phone_shows_one_part_at_a_time_and_never_scrolls_sideways(bare_tab):
    page = bare_tab.page
    page.set_viewport_size(PHONE)
    page.reload()
    parts = {"Menu": page.get_by_role("navigation"), "Inspector": bare_tab.panel, "Code": bare_tab.panel}
    for button, part in parts.items():
        expect(bare_tab.message).to_be_in_viewport(ratio=1)
        bare_tab.button(button).click()
        expect(part).to_be_in_viewport(ratio=0.99)
        expect(bare_tab.message).to_be_hidden()
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        bare_tab.button(button).click()
    assert serious_faults(page) == []
