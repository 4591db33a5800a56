"""Puts the page and its runtimes into the wheel, so that its users need no Node."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackThePage(BuildHookInterface):  # type: ignore[type-arg]
    _scratch: TemporaryDirectory[str]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        if version == "editable":  # A checkout builds its page when it is first needed.
            return
        tools, packed = Path(self._scratch.name, "tools"), Path(self._scratch.name, "packed")
        # As requirements of the build, these would slow every editable install too.
        install = ["pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts", "--target", str(tools)]
        _python([*install, *self.metadata.core.dependencies])
        (info := tools / f"tabcall-{self.metadata.version}.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: tabcall\nVersion: {self.metadata.version}\n", "utf-8")
        sources = [Path(self.root, package).parent for package in self.build_config.packages]
        _python(["tabcall_web.pack", str(packed)], PYTHONPATH=os.pathsep.join(map(str, [*sources, tools])))
        build_data["force_include"][str(packed)] = "tabcall_web/packed"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()


def _python(module: list[str], **variables: str) -> None:
    if subprocess.run([sys.executable, "-m", *module], env=os.environ | variables).returncode:
        sys.exit("tabcall's page could not be built. The reason is above.")
