"""A matplotlib that draws SVG only, for builds that cannot reach Pyodide's own.

It is matplotlib's Python files and fonts, with this folder's stand-ins in place of its compiled parts.
They follow the private interfaces of one release, so `VERSION` moves only together with them.
"""

import re
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from .missing import NEEDED_FOR

VERSION = "3.11.2"

_STAND_INS = {"matplotlib._path": "paths.py", "matplotlib.ft2font": "fonts.py"} | dict.fromkeys(
    NEEDED_FOR, "missing.py"
)
_UNUSED = re.compile(
    r"\.(so|pyi)$|/(tests|testing|sample_data|images|afm|pdfcorefonts|web_backend)/|LastResort"
)
_APPENDED = {
    "matplotlib/_c_internal_utils.py": "def display_is_valid():\n    return False",
    # Code often asks for Agg only to do without a window, and Agg is what is missing here.
    "matplotlib/__init__.py": "def use(backend, *, force=True):\n    pass",
    "matplotlib/colorbar.py": "Colorbar.n_rasterize = float('inf')",
}


def repack(wheel: Path, target: Path) -> None:
    """Write the SVG-only archive to `target`, given matplotlib's wheel for any platform."""
    with ZipFile(wheel) as source:
        files = {name: source.read(name) for name in source.namelist() if not _UNUSED.search(name)}
    for module, stand_in in _STAND_INS.items():
        files[module.replace(".", "/") + ".py"] = Path(__file__).with_name(stand_in).read_bytes()
    for name, code in _APPENDED.items():
        files[name] = files.get(name, b"") + f"\n\n# Added by tabcall.\n{code}\n".encode()
    with ZipFile(target, "w") as archive:
        for name, data in files.items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)  # Undated, so that builds are repeatable.
