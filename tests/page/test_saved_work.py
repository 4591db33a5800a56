"""Work survives a reload, a second tab and a browser that will not store it."""

import re

from playwright.sync_api import expect

from support.page import Tab, off_loopback
from support.tiny import answer

FULL_DISK = """() => {
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (...args) {
        if (window.full && this.name === "summaries") throw new DOMException("No room", "QuotaExceededError");
        return put.apply(this, args);
    };
    window.full = true;
}"""


def test_a_reload_keeps_everything_and_reruns_nothing(tab):
    tab.open("Endless").attach("notes.txt", "keep me")
    tab.ask("What's 6 times 7?")
    interrupted = tab.send("What's 5 times 5?")
    expect(interrupted.locator(".status")).to_have_text("Running")
    tab.export()  # It reads the database, so the saves before it have landed.
    tab.page.reload()

    expect(tab.turns.first).to_contain_text(answer(42))
    expect(interrupted.locator(".status")).to_have_text("Outcome unknown")
    expect(interrupted).to_contain_text("interrupted")
    assert tab.download("Download notes.txt") == b"keep me"
    expect(tab.ask("What's 12 times 34?")).to_contain_text(answer(408))
    memory = tab.exported_conversation()["memory"]
    first, unknown, last = (message["content"] for message in memory["messages"] if message["role"] == "tool")
    assert (first, last, memory["state"]) == ("42", "408", '{"runs": 2}')
    assert "outcome is unknown" in unknown


def test_two_tabs_that_write_to_one_conversation_lose_nothing(tab):
    tab.open("Approval").ask("Hello")
    with tab.page.context.new_page() as page:
        other = Tab(page, tab.page.url)
        expect(other.turns).to_have_count(1)
        expect(tab.send("What's 6 times 7?")).to_contain_text("Needs approval")
        expect(other.turns.last.locator(".call")).to_be_visible()
        other.attach("other.txt", "from the other tab")
        other.export()

        tab.button("Run").click()
        tab.wait()
        expect(tab.page.get_by_text("goes on in a copy")).to_be_visible()
        expect(other.conversations).to_have_count(2)
        assert tab.page.url != page.url
        mine, theirs = tab.exported_conversation(), other.exported_conversation()
    assert (mine["memory"]["messages"][-1]["content"], mine["files"]) == (answer(42), [])
    assert [path for path, _ in theirs["files"]] == ["other.txt"]


def test_edits_follow_into_another_tab_and_survive_a_reload(bare_tab):
    other = Tab(bare_tab.page.context.new_page(), bare_tab.page.url)
    other.show("Code")
    bare_tab.edit("mine = 1")
    expect(other.panel.get_by_label("App file")).to_have_text("mine = 1")
    bare_tab.page.reload()
    expect(bare_tab.show("Code").get_by_label("App file")).to_have_text("mine = 1")


def test_a_failed_save_is_shown_and_made_good(bare_tab):
    tab = bare_tab
    tab.page.evaluate(FULL_DISK)
    tab.attach("first.txt", "1")
    expect(tab.page.get_by_role("alert")).to_contain_text("Could not save this conversation: No room")
    assert tab.exported_conversation()["files"] == [["first.txt", "MQ=="]]
    tab.agrees = False
    with tab.page.expect_event("dialog"):
        tab.button("New conversation").click()
    expect(tab.workspace).to_contain_text("first.txt")

    tab.agrees = True
    tab.page.evaluate("window.full = false")
    tab.attach("second.txt", "2")
    expect(tab.page.get_by_role("alert")).to_have_count(0)
    tab.page.reload()
    expect(tab.workspace).to_contain_text(re.compile("first.txt.*second.txt"))


def test_the_page_opens_where_nothing_may_be_stored(page, url):
    page.add_init_script("indexedDB.open = () => { throw new DOMException('Denied', 'SecurityError'); }")
    tab = Tab(page, off_loopback(url))
    expect(page.get_by_role("alert")).to_contain_text("Could not read your saved work: Denied")
    tab.attach("notes.txt", "1")
    assert tab.exported_conversation()["files"] == [["notes.txt", "MQ=="]]


def test_work_belongs_to_its_app_and_can_be_deleted(bare_tab):
    tab = bare_tab
    for name in ("first.txt", "second.txt"):
        tab.open("Echo").attach(name, "")
    expect(tab.conversations).to_have_text(["second.txt", "first.txt"])
    tab.button("Delete “second.txt”").click()
    expect(tab.conversations).to_have_text(["first.txt"])
    expect(tab.workspace).to_have_count(0)

    tab.open("Endless").edit("mine = 1")
    expect(tab.conversations).to_have_count(0)
    tab.button("Storage").click()
    tab.button("Delete all").click()
    expect(tab.dialog).to_contain_text("0 conversations and 0 edited apps")
    tab.page.reload()
    assert tab.export() == {"format": "tabcall", "version": 1, "edits": [], "conversations": []}


def test_freeing_the_models_space_keeps_the_conversations(tab):
    tab.open("Endless").ask("Hello")
    tab.button("Storage").click()
    expect(tab.dialog).to_contain_text(re.compile(r"\d+ MB, kept"))
    tab.button("Free this space").click()
    expect(tab.dialog).to_contain_text("Nothing is stored")
    tab.button("Close").click()
    assert tab.exported_conversation()["turns"][0]["prompt"] == "Hello"
