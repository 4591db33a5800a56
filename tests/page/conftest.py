from pathlib import Path

import pytest

from support.browser import chromium, new_context, page, serve_site, tiny_bundle  # noqa: F401
from support.hosting import Host
from support.page import ROOT, Tab, off_loopback
from tabcall_web import build_site

APPS = [ROOT / "examples/multiply.py", *sorted(Path(__file__).with_name("apps").glob("*.py"))]


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    """One site for all modules: the first lesson, and apps whose `multiply` does something more."""
    folder = tmp_path_factory.mktemp("page")
    # In fp32 the tiny model is large enough for the page to ask before it downloads.
    build_site(folder, APPS, tiny_bundle("fp32"), demo=True, link=True)
    with Host(folder) as host:
        yield host.url


@pytest.fixture(scope="module")
def tab(chromium, url):  # noqa: F811
    """One tab for a whole module, because Python takes seconds to start. No script error may go uncaught."""
    uncaught = []
    permissions = ["clipboard-read", "clipboard-write"]
    with new_context(chromium, viewport={"width": 1440, "height": 900}, permissions=permissions) as context:
        context.on("weberror", lambda error: uncaught.append(error.error))
        yield Tab(context.new_page(), url)
    assert uncaught == []


@pytest.fixture
def bare_tab(page, url):  # noqa: F811
    """A fresh profile, in which the model is not loaded."""
    return Tab(page, off_loopback(url))
