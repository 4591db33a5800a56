import json

import pytest
from playwright.sync_api import expect

from support.archives import archive, call, step, turn
from support.browser import new_context
from support.page import Tab, off_loopback
from support.tiny import answer

WORK = archive(
    turn("Très bien 🙂", step(calls=[call()]), step("It is 42.")),
    state='{"big": 7203948576102938471}',
    files=[("out", None), ("out/a.bin", "AP8=")],
)
CODE = "print('imported code ran')\n\n\ndef multiply(a: int, b: int) -> int:\n    return a + b\n"


def test_an_export_goes_on_in_another_browser(tab, chromium, url):
    tab.open("Endless").attach("notes.txt", b"\0\xff")
    tab.ask("What's 6 times 7?")
    work = tab.export()
    with new_context(chromium) as context:
        other = Tab(context.new_page(), off_loopback(url) + "#endless")
        expect(other.import_(work)).to_have_text("Imported 1 conversation.")
        other.button("Close").click()
        other.conversations.click()
        expect(other.turns).to_contain_text(answer(42))
        assert other.download("Download notes.txt") == b"\0\xff"
        assert other.exported_conversation()["memory"] == work["conversations"][0]["memory"]


def test_a_file_with_a_bom_and_crlf_imports_once(bare_tab):
    saved = "\ufeff" + json.dumps(WORK, indent=2, ensure_ascii=False).replace("\n", "\r\n")
    expect(bare_tab.import_(saved)).to_have_text("Imported 1 conversation.")
    bare_tab.button("Close").click()
    expect(bare_tab.import_(WORK)).to_contain_text("Skipped 1")
    bare_tab.button("Close").click()
    bare_tab.conversations.click()
    expect(bare_tab.workspace).to_contain_text("7203948576102938471")
    assert bare_tab.export() == WORK


def test_an_import_never_overwrites(bare_tab):
    later = archive(turn("Other"), title="Later")
    later["conversations"][0]["summary"]["updated"] = 2
    for work in (WORK, later):
        expect(bare_tab.import_(work)).to_have_text("Imported 1 conversation.")
        bare_tab.button("Close").click()
    expect(bare_tab.conversations).to_have_text(["Later", "Imported"])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("", "is not JSON"),
        (json.dumps(WORK)[:-9], "is not JSON, or is cut short"),
        ("[1, 2]", "is not a tabcall export"),
        (WORK | {"version": 2}, "version 2 of the format, and this page reads version 1"),
        (archive(turn(7)), "damaged at conversations.0.turns.0.prompt"),
        (archive(state="[]"), "A state is not a JSON object"),
        (archive(files=[("../lib/json.py", "")]), "leads outside its folder"),
        (archive(files=[("/lib/json.py", "")]), "leads outside its folder"),
        (archive(files=[("a.txt", "not base64!")]), "damaged at conversations.0.files.0.1"),
        (archive(app="elsewhere"), "no app “elsewhere”"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "file",
)
def test_a_bad_file_is_refused_with_its_cause(tab, contents, cause):
    before = tab.export()
    expect(tab.import_(contents)).to_contain_text(cause)
    tab.button("Close").click()
    assert tab.export() == before


def test_imported_code_runs_only_once_the_user_agrees(tab):
    printed = []
    tab.page.on("console", lambda message: printed.append(message.text))
    work = WORK | {"conversations": [], "edits": [{"app": "endless", "source": CODE}]}

    tab.open("Endless").import_(work)
    expect(tab.dialog.get_by_label("Imported code")).to_have_value(CODE)
    tab.button("Leave it out").click()
    tab.button("Close").click()
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(42))
    assert "imported code ran" not in printed

    tab.open("Endless").import_(work)
    tab.button("Use this code").click()
    tab.button("Close").click()
    expect(tab.ask("What's 6 times 7?")).to_contain_text(answer(13))
    assert "imported code ran" in printed
