"""A `time.sleep` that Stop can end."""

import asyncio
from collections.abc import Callable
from time import monotonic
from typing import Any

SLICE_SECONDS = 0.05


def stoppable(sleep: Callable[[float], None]) -> Callable[[Any], None]:
    """Pyodide's own `sleep` hears neither a signal nor its task being cancelled."""

    def sleep_in_slices(seconds: float) -> None:
        end, task = monotonic() + seconds, asyncio.current_task()
        sleep(min(seconds, SLICE_SECONDS))
        while not (task and task.cancelling()):
            if (left := end - monotonic()) <= 0:
                return
            sleep(min(left, SLICE_SECONDS))
        raise asyncio.CancelledError

    return sleep_in_slices
