"""An app file that runs pytest as it loads, and gives the report as its description.

`test_core_in_pyodide.py` puts `ARCHIVE` before it: a zip file, in base64, of pytest and the tests.
"""

import asyncio
import inspect
import io
import sys
from base64 import b64decode
from contextlib import redirect_stdout
from zipfile import ZipFile

from pyodide.ffi import run_sync

import tabcall

ZipFile(io.BytesIO(b64decode(globals()["ARCHIVE"]))).extractall("/check")
sys.path[:0] = ["/check/packages", "/check/tests"]


class Awaiting:
    """pytest-asyncio makes an event loop for each test, and Pyodide has only the browser's."""

    def pytest_pyfunc_call(self, pyfuncitem):
        if not inspect.iscoroutinefunction(test := pyfuncitem.obj):
            return None
        arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
        run_sync(asyncio.wait([task := asyncio.ensure_future(test(**arguments))]))
        task.result()
        return True


def report():
    import pytest

    options = ["-q", "-rs", "--tb=short", "--import-mode=importlib", "--capture=sys", "-o", "markers=full"]
    with redirect_stdout(io.StringIO()) as output:
        status = pytest.main([*options, "-p", "no:faulthandler", "/check/tests/core"], plugins=[Awaiting()])
    return f"{int(status)} {sys.platform} {tabcall.__file__}\n{output.getvalue()}"


app = tabcall.App(description=report())
