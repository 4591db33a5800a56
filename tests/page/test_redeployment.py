"""A new build at the same address keeps what its users have saved."""

import pytest
from playwright.sync_api import expect

from support.browser import tiny_bundle
from support.hosting import Host
from support.page import ROOT, Tab
from support.tiny import answer
from tabcall_web import build_site


@pytest.mark.full
def test_conversations_outlive_a_build_that_adds_an_app(page, tmp_path):
    apps = [ROOT / "examples/multiply.py", ROOT / "examples/weather.py"]
    for count in 1, 2:
        (tmp_path / f"{count}").mkdir()
        build_site(tmp_path / f"{count}", apps[:count], tiny_bundle(), link=True)
    with Host(tmp_path / "1") as host:
        tab = Tab(page, host.url)
        tab.ask("What's 6 times 7?")
        tab.export()  # It reads the database, so the saves before it have landed.
        host.folder = tmp_path / "2"
        page.reload()
        expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(
            len(apps) + 1, timeout=10_000
        )
        expect(tab.turns.first).to_contain_text(answer(42))
