import socket

import pytest


@pytest.fixture(scope="module", autouse=True)
def no_distribution():
    """Point Pyodide's distribution at a loopback port that is ours and refuses, so no test tries the real one."""
    with socket.socket() as unused, pytest.MonkeyPatch.context() as patch:
        unused.bind(("127.0.0.1", 0))
        patch.setenv("TABCALL_PYODIDE_URL", f"http://127.0.0.1:{unused.getsockname()[1]}/")
        yield
