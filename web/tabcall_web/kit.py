"""The parts that every site shares. tabcall's wheel carries them, and a checkout makes them with Node."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tabcall_export.progress import announce
from tabcall_web.cache import cached, fingerprint_of
from tabcall_web.licences import collect_licences
from tabcall_web.node import MODULES, WEB, install_packages, run_script

PACKED = Path(__file__).with_name("packed")
"""In an installed wheel only: a folder for each part. See `pack.py`."""
PRECOMPILER = Path(__file__).with_name("precompile.mjs")
LESSONS = ("multiply", "ask_first", "plot", "conversation", "weather", "shop", "files")

_ENGINE = ("ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")
_GPU_ENGINE = (
    "ort.webgpu.min.mjs",
    "ort-wasm-simd-threaded.asyncify.mjs",
    "ort-wasm-simd-threaded.asyncify.wasm",
)
_PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")


def lessons() -> list[Path]:
    folder = PACKED / "lessons" if PACKED.exists() else WEB.parent / "examples"
    return [folder / f"{name}.py" for name in LESSONS]


def scripts(*, page: bool = True) -> Path:
    """What `build.mjs` writes. Without `page` it may hold only what `tabcall.js` needs."""
    sources = ["src/runtime", "src/sandbox", *(["src/page"] if page else [])]
    settings = ["build.mjs", "package-lock.json", "tsconfig.json"]
    return _part("scripts", partial(_make_scripts, page=page), *sources, *settings)


def engine() -> list[Path]:
    """onnxruntime-web's script and its WebAssembly."""
    return [_engines() / name for name in _ENGINE]


def gpu_engine() -> list[Path]:
    """The same for WebGPU, after the library that drives them."""
    return [_engines() / name for name in _GPU_ENGINE]


def pyodide() -> Path:
    """Pyodide's own `pyodide-lock.json` and `package.json`, and in `runtime/` what a page loads."""
    return _part("pyodide", _make_pyodide, "node_modules/pyodide/package.json", PRECOMPILER)


def pyodide_lock() -> dict[str, Any]:
    lock: dict[str, Any] = json.loads((pyodide() / "pyodide-lock.json").read_bytes())
    return lock


def pyodide_version() -> str:
    return str(json.loads((pyodide() / "package.json").read_bytes())["version"])


def licences() -> Path:
    return _part("licences", collect_licences, "package-lock.json", "tabcall_web/licences.py")


def precompile(home: Path, archives: list[Path], placement: Literal["beside", "instead"]) -> None:
    """Put bytecode into `archives`, beside their sources or instead. `home` is laid out as `pyodide()`."""
    run_script(PRECOMPILER, home / "runtime", home / "pyodide-lock.json", placement, *archives)


def _part(name: str, make: Callable[[Path], None], *sources: str | Path) -> Path:
    if PACKED.exists():
        return PACKED / name
    install_packages()
    paths = (WEB / source for source in (*sources, "tabcall_web/kit.py"))
    return cached(name, (fingerprint_of(p) if p.is_dir() else p.read_bytes() for p in paths), make)


def _make_scripts(folder: Path, *, page: bool) -> None:
    run_script(WEB / "build.mjs", folder, *([] if page else ["--no-page"]))
    shutil.copyfile(WEB / "src/runtime/api.ts", folder / "root/tabcall.d.ts")
    shutil.copyfile(WEB / "src/page/index.html", folder / "template.html")


def _engines() -> Path:
    return _part("engine", _make_engines, "node_modules/onnxruntime-web/package.json")


def _make_engines(folder: Path) -> None:
    for name in *_ENGINE, *_GPU_ENGINE:
        shutil.copyfile(MODULES / "onnxruntime-web/dist" / name, folder / name)


def _make_pyodide(folder: Path) -> None:
    announce("Preparing Python for the page")
    (folder / "runtime").mkdir()
    for path in "package.json", "pyodide-lock.json", *(f"runtime/{name}" for name in _PYODIDE):
        shutil.copyfile(MODULES / "pyodide" / Path(path).name, folder / path)
    precompile(folder, [folder / "runtime/python_stdlib.zip"], "instead")
