"""The page says what the model runs on and why, and its user may choose. This browser offers no GPU."""

from playwright.sync_api import expect

from support.page import Tab
from support.tiny import answer


def test_the_back_end_is_shown_and_can_be_changed_without_losing_the_conversation(page, url):
    tab = Tab(page, f"{url}?device=wasm").open("Endless")
    picker, notices = page.get_by_label("Back end"), page.get_by_role("region", name="Notices")
    expect(picker).to_have_accessible_description(
        "The model runs on WebAssembly, because that was asked for."
    )

    picker.select_option("Automatic")  # In the middle of the first load.
    expect(picker).to_have_accessible_description(
        "The model runs on WebAssembly, because the browser offers no GPU."
    )
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(42))
    expect(notices).to_be_empty()

    picker.select_option("WebGPU")
    expect(notices).to_contain_text("offers no GPU")
    expect(tab.ask("What's 6 times 8?")).to_contain_text(answer(48))
    expect(tab.turns).to_have_count(2)
    assert "?device=webgpu#" in page.url
