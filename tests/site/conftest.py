import pytest

from support.browser import chromium, new_context, page, serve_site, tiny_bundle  # noqa: F401
from support.hosting import Host
from support.tabs import EXAMPLES, load
from tabcall_web import build_site


@pytest.fixture(scope="session")
def bare_site(tmp_path_factory):
    """The folder of a site with the tiny model and `multiply`, but no page. Leave it unchanged."""
    folder = tmp_path_factory.mktemp("bare")
    build_site(folder, [EXAMPLES / "multiply.py"], tiny_bundle(), page=False, link=True)
    return folder


@pytest.fixture
def host(bare_site):
    with Host(bare_site) as host:
        yield host


@pytest.fixture(scope="module")
def tab(chromium, bare_site):  # noqa: F811
    """A page in which `t` has loaded, shared by a module's tests."""
    with Host(bare_site) as host, new_context(chromium) as context:
        tab = context.new_page()
        tab.on("console", lambda message: print(message.text))
        assert load(tab, host.url) is None
        yield tab
