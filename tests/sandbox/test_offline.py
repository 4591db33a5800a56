"""The Python tool on a network that fails, and then on none."""

import pytest

from support.browser import tiny_bundle
from support.hosting import Host
from support.sandboxed import Conversation
from support.tabs import EXAMPLES
from tabcall_web import build_site

SUM = "import numpy\nint(numpy.arange(4).sum())"


@pytest.mark.full
def test_bad_downloads_are_named_and_not_kept_and_what_was_used_works_offline(page, tmp_path):
    build_site(tmp_path, [EXAMPLES / "plot.py"], tiny_bundle(), link=True)
    [numpy] = tmp_path.glob("files/*/numpy-*")
    python = Conversation(page)
    with Host(tmp_path) as host:
        page.goto(host.url)
        for name, fault in ("catalogue.json", "page"), (numpy.name, "damage"):
            host.faults[name].append(fault)
            assert f"{name} could not be downloaded" in python(SUM)
        assert python(SUM).endswith("6")

    page.reload()
    assert python(SUM).endswith("6")
    assert "first use needs the network" in python("import matplotlib")
    assert python("int(numpy.int8(5))") == "5"
