"""Gathers the licences of all that a site redistributes, from the packages that it is made of."""

import shutil
import sys
import sysconfig
from importlib.metadata import distribution
from pathlib import Path

from tabcall_web.node import MODULES, WEB, locked_packages

_OVERVIEW = """\
This site is made with tabcall, and redistributes the following.

tabcall           Apache-2.0  tabcall.txt
Pyodide           MPL-2.0     pyodide.txt; its source is at https://github.com/pyodide/pyodide
  CPython         PSF-2.0     python.txt and https://docs.python.org/3/license.html
  Emscripten      MIT         https://github.com/emscripten-core/emscripten/blob/main/LICENSE
onnxruntime-web   MIT         onnxruntime.txt and onnxruntime-third-parties.txt
npm's packages    various     javascript.txt
Python packages   various     in the .dist-info folder of each wheel under files/
The model         its own     model.txt
"""


def collect_licences(folder: Path) -> None:
    # npm's packages of Pyodide and onnxruntime hold no licence texts, so these are other copies of the same.
    onnxruntime = Path(str(distribution("onnxruntime").locate_file("onnxruntime")))
    texts = {
        "tabcall.txt": WEB.parent / "LICENSE",
        "pyodide.txt": MODULES / "dompurify/LICENSE-MPL",
        "onnxruntime.txt": onnxruntime / "LICENSE",
        "onnxruntime-third-parties.txt": onnxruntime / "ThirdPartyNotices.txt",
    }
    for home in sys.base_prefix, sysconfig.get_path("stdlib"):  # Windows keeps it in the first.
        if (python := Path(home, "LICENSE.txt")).exists():
            texts["python.txt"] = python
    for name, source in texts.items():
        shutil.copyfile(source, folder / name)
    (folder / "README.txt").write_bytes(_OVERVIEW.encode())
    (folder / "javascript.txt").write_bytes(b"\n\n".join(_npm_licences()))


def _npm_licences() -> list[bytes]:
    sections = []
    for path, entry in locked_packages().items():
        if not (entry.get("dev") or entry.get("optional")):
            name = path.rpartition("node_modules/")[2]
            sections.append(f"===== {name} {entry['version']} ({entry.get('license')}) =====".encode())
            files = sorted((WEB / path).iterdir())
            sections += [file.read_bytes() for file in files if file.name.lower().startswith("licen")]
    return sections
