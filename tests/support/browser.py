"""Fixtures for tests in a real browser. A folder's `conftest.py` imports those that it needs.

They use Playwright's sync API, which keeps an event loop running while it is open. So `chromium` lasts for
one module only, and a module that uses it has no async tests; `run_sync` works there.
"""

from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import sync_playwright

from support.tiny import tiny_checkpoint
from tabcall_export import cached_bundle
from tabcall_native.chromium import FLAGS, WEBGPU_FLAGS, find_chromium
from tabcall_web import SiteServer, build_site

PATIENCE_MS = 120_000
OFF_LOOPBACK = "classroom.test"
"""A name that the browser takes for another machine's, though it leads to this one."""
SOFTWARE_GPU = [*WEBGPU_FLAGS, "--use-webgpu-adapter=swiftshader"]


def tiny_bundle(precision="int8"):
    return cached_bundle(tiny_checkpoint(), precision)


def new_context(chromium, **options):
    """A fresh profile. Its pages share their storage."""
    context = chromium.new_context(**options)
    context.set_default_timeout(PATIENCE_MS)
    return context


@contextmanager
def launch(*more_flags):
    with sync_playwright() as playwright:
        program = find_chromium(playwright.chromium.executable_path)
        flags = [*FLAGS, "--no-proxy-server", f"--host-resolver-rules=MAP {OFF_LOOPBACK} 127.0.0.1"]
        with playwright.chromium.launch(executable_path=program, args=[*flags, *more_flags]) as browser:
            yield browser


@pytest.fixture(scope="module")
def chromium():
    """It offers no WebGPU adapter, whatever the machine has."""
    with launch("--disable-gpu") as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """A tab in a fresh profile. What it logs is shown if the test fails."""
    with new_context(chromium) as context:
        context.on("console", lambda message: print(f"console.{message.type}: {message.text}"))
        context.on("weberror", lambda error: print(f"uncaught: {error.error}"))
        yield context.new_page()


@pytest.fixture(scope="module")
def serve_site(tmp_path_factory):
    """`serve_site(apps, bundle=the tiny model's, **options of build_site)` gives a site's address."""
    with ExitStack() as servers:

        def serve(apps, bundle=None, **options):
            folder = tmp_path_factory.mktemp("site")
            build_site(folder, apps, bundle or tiny_bundle(), link=True, **options)
            return servers.enter_context(SiteServer(folder)).url

        yield serve
