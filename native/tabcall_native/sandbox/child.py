"""The script that the subprocess runs: `child.py RUNNER_FILE`. It reads requests and writes replies."""

import errno
import faulthandler
import json
import os
import runpy
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import IO

MAX_MEMORY = 4 * 2**30
GRACE_SECONDS = 10


def listen(requests: IO[str], queue: SimpleQueue[str]) -> None:
    """Pass requests on. The pipe closes when the parent dies, however it dies, and then so does this."""
    for line in requests:
        queue.put(line)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def drain(file: IO[str]) -> Iterator[str]:
    file.seek(0)
    yield from iter(partial(file.read, 2**16), "")
    file.seek(0)
    file.truncate()


def limit_memory() -> None:
    if sys.platform == "linux":  # The only system that enforces it.
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if hard == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, hard))


def main(stray: IO[str]) -> None:
    # The pipes move off the standard descriptors, so that nothing which the code runs can garble them.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(stray.fileno(), 1)
    os.dup2(stray.fileno(), 2)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=partial(os.dup2, nothing, replies.fileno()))
    limit_memory()
    sys.path.append(str(Path.cwd()))
    runner = runpy.run_path(sys.argv.pop())["Runner"](partial(drain, stray))
    queue: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=listen, args=(requests, queue), daemon=True).start()
    while request := json.loads(queue.get()):
        # With the parent dead, code that never lets `listen` run (10**10**10) is ended by this alone.
        faulthandler.dump_traceback_later(request.pop("seconds") + GRACE_SECONDS, exit=True, file=nothing)
        reply = runner.run(**request)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryFile("w+", errors="replace") as stray_output:
        try:
            main(stray_output)
        except MemoryError:  # So little is left that the runner cannot even describe it.
            os._exit(errno.ENOMEM)
