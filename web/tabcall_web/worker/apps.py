"""App files as the page knows them: by name and source."""

import json
import sys
from pathlib import Path
from typing import Any

from tabcall.app import App, load_app


def describe(app: App, file_name: str, source: str) -> dict[str, Any]:
    """`App` of `api.ts`."""
    name = file_name.removesuffix(".py")
    return {
        "id": name,
        "file_name": file_name,
        "source": source,
        "title": app.title or name,
        "description": app.description or "",
        "instructions": app.instructions or "",
        "examples": app.examples,
        "compare": app.compare,
        "settings": app.settings.model_dump(exclude_unset=True),
        "state_json": json.dumps(app.state),
        "tools": [tool.definition for tool in app.tools],
        "needs_approval": [tool.name for tool in app.tools if tool.requires_approval],
    }


class Apps:
    """Runs each file once, so that its globals last from one run to the next until it is edited.

    `home` has a folder for each app, with the local modules and data that came with it.
    """

    def __init__(self, home: Path) -> None:
        self._home = home
        self._loaded: dict[str, tuple[str, App]] = {}

    def folder(self, file_name: str) -> Path:
        return self._home / file_name.removesuffix(".py")

    def open(self, file_name: str, source: str) -> App:
        """Raises `AppError`."""
        folder = str(self.folder(file_name))
        sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
        if file_name not in self._loaded or self._loaded[file_name][0] != source:
            self._loaded[file_name] = source, load_app(source, file_name)
        return self._loaded[file_name][1]
