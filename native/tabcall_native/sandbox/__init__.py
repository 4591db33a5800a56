"""Interpreters for the Python tool, as subprocesses. They have the user's rights, hence the approval."""

import asyncio
import atexit
import errno
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from pathlib import Path
from typing import IO, cast

from tabcall.python_tool import InterpreterLost, Outcome, Sandbox

START_SECONDS = 60

INHERITED = {
    *("PATH", "HOME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR", "PYTHONPATH", "LD_LIBRARY_PATH"),
    *("SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP", "TMP"),
}
"""What a program needs in order to run. Any other variable may hold a secret."""


class Subprocess:
    """Talks in lines of JSON over blocking pipes, since each `run_sync` has an event loop of its own."""

    def __init__(self) -> None:
        web = cast(ModuleSpec, find_spec("tabcall_web"))  # Not imported: the site builder is slow to load.
        runner = Path(str(web.origin)).parent / "sandbox/page/runner.py"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", Path(__file__).with_name("child.py"), runner],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name in INHERITED},
            start_new_session=True,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._thread = ThreadPoolExecutor(1)  # Waiting for one of the loop's would count against the limit.
        self._ready = False
        atexit.register(self.close)

    async def run(self, code: str, seconds: float, max_output: int) -> Outcome:
        if not self._ready:
            await self._ask({"code": "", "max_output": 0, "seconds": START_SECONDS}, START_SECONDS)
            self._ready = True
        return await self._ask({"code": code, "max_output": max_output, "seconds": seconds}, seconds)

    async def _ask(self, request: dict[str, object], seconds: float) -> Outcome:
        exchange = self._thread.submit(self._exchange, json.dumps(request))
        reply = await asyncio.wait_for(asyncio.wrap_future(exchange), seconds)
        if not reply.endswith(b"\n"):
            self.close()
            if self._process.returncode == errno.ENOMEM:
                raise InterpreterLost("Python crashed: it ran out of memory.")
            raise InterpreterLost(f"Python crashed or quit, with exit code {self._process.returncode}.")
        return Outcome(**json.loads(reply))

    def _exchange(self, request: str) -> bytes:
        try:
            self._requests.write(f"{request}\n".encode())
            self._requests.flush()
            return self._replies.readline()
        except (OSError, ValueError):  # The process has ended, or its pipes were closed under this thread.
            return b""

    def close(self) -> None:
        """End the interpreter and the processes that it started."""
        if self._process.returncode is not None:
            return
        atexit.unregister(self.close)
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
        else:
            with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a dead group.
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._thread.shutdown(wait=False)
        self._replies.close()
        with suppress(OSError):
            self._requests.close()


SANDBOX = Sandbox(start=Subprocess, isolated=False, capacity=8)
