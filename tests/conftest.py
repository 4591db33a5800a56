import os
import socket
import sys

import pytest


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


@pytest.fixture(scope="session", autouse=sys.platform != "emscripten")
def no_distribution():
    """Point builds at a loopback port that refuses, so that no test asks Pyodide's real distribution."""
    with socket.socket() as unused, pytest.MonkeyPatch.context() as patch:
        unused.bind(("127.0.0.1", 0))
        patch.setenv("TABCALL_PYODIDE_URL", f"http://127.0.0.1:{unused.getsockname()[1]}/")
        yield


@pytest.fixture(scope="session", autouse=True)
def no_keys():
    """Hide the developer's own keys and addresses, so that no test can reach a real service."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("OPENAI_", "TABCALL_API_"))]:
            patch.delenv(name)
        yield
