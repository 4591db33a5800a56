"""The page as its user meets it: by roles, labels and keys."""

import json
from pathlib import Path

from playwright.sync_api import expect

from support.browser import OFF_LOOPBACK, PATIENCE_MS

expect.set_options(timeout=PATIENCE_MS / 2)

ROOT = Path(__file__).parents[2]


def off_loopback(url):
    """There the page asks before it downloads, so a test that needs no model loads none."""
    return url.replace("127.0.0.1", OFF_LOOPBACK)


class Tab:
    def __init__(self, page, url):
        self.page = page
        self.turns = page.get_by_role("article")
        self.message = page.get_by_label("Message", exact=True)
        self.workspace = page.get_by_role("region", name="State and files")
        self.panel = page.get_by_role("complementary")
        self.dialog = page.get_by_role("dialog")
        self.conversations = page.locator("nav ul a")
        self.agrees = True
        page.on("dialog", lambda question: question.accept() if self.agrees else question.dismiss())
        page.goto(url)
        expect(self.message).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def open(self, title):
        """A new conversation with the app of that title."""
        self.page.get_by_role("navigation").get_by_role("link", name=title).first.click()
        expect(self.page.get_by_role("heading", level=1).first).to_contain_text(title)
        self.button("New conversation").click()
        expect(self.turns).to_have_count(0)
        return self

    def show(self, panel):
        if self.button(panel).get_attribute("aria-pressed") != "true":
            self.button(panel).click()
        return self.panel

    def send(self, prompt):
        count = self.turns.count()
        self.message.fill(prompt)
        self.message.press("Enter")
        expect(self.turns).to_have_count(count + 1)
        return self.turns.nth(count)

    def ask(self, prompt):
        """Send, and wait for the run to end."""
        turn = self.send(prompt)
        self.wait()
        return turn

    def wait(self):
        expect(self.button("Send")).to_be_visible()

    def edit(self, source):
        self.show("Code").get_by_label("App file").press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)

    def choose(self, button, name, contents):
        """Pick a file with one of the page's buttons."""
        data = contents.encode() if isinstance(contents, str) else contents
        with self.page.expect_file_chooser() as chooser:
            self.button(button).click()
        chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})

    def attach(self, name, contents):
        self.choose("Add files", name, contents)
        expect(self.workspace).to_contain_text(name)

    def download(self, button):
        with self.page.expect_download() as download:
            self.button(button).click()
        return download.value.path().read_bytes()

    def export(self):
        self.button("Storage").click()
        work = json.loads(self.download("Export"))
        self.page.keyboard.press("Escape")
        return work

    def exported_conversation(self):
        """The open conversation, as it is stored."""
        conversations = self.export()["conversations"]
        return next(one for one in conversations if self.page.url.endswith(one["summary"]["id"]))

    def import_(self, contents):
        """Leaves the dialog open, and gives its status line."""
        self.button("Storage").click()
        self.choose("Import", "work.json", json.dumps(contents) if isinstance(contents, dict) else contents)
        return self.dialog.get_by_role("status")
