"""Answers the host's requests from inside the sandbox."""

import json
import os
import sys
from functools import cache
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from .mirror import Changes, Mirror, MirrorError
from .runner import Runner

FOLDER = Path("/work")


class Guest:
    def __init__(self) -> None:
        FOLDER.mkdir()
        os.chdir(FOLDER)
        # The user's files can be imported, but one named random.py must not replace the standard library's.
        sys.path[:] = [*filter(None, sys.path), str(FOLDER)]
        self._mirror = Mirror(FOLDER)
        self.run = Runner().run

    def prepare(self, modules: list[str], files: Changes) -> None:
        """Do all that the time limit does not count."""
        if files:  # Otherwise let the code run even in a folder that it overfilled, so that it can make room.
            self._mirror.apply(files)
        invalidate_caches()
        for module in modules:
            import_module(module)

    def collect(self) -> dict[str, Any]:
        try:
            return {"files": self._mirror.changes()}
        except MirrorError as error:
            return {"refusal": str(error)}


guest = cache(Guest)


def answer(request: str) -> str:
    arguments = json.loads(request)
    return json.dumps(getattr(guest(), arguments.pop("verb"))(**arguments))
