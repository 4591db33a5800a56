"""Puts a site together. `web/src/runtime/layout.ts` describes the `site.json` that it writes."""

import json
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib.util import decode_source
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabcall.app import App, load_app
from tabcall.errors import AppError
from tabcall_export import Manifest
from tabcall_export.progress import announce

from tabcall_web.assets import Assets
from tabcall_web.cache import fingerprint
from tabcall_web.node import MODULES, WEB, build_scripts
from tabcall_web.sandbox import add_sandbox, uses_python
from tabcall_web.wheels import PYODIDE, pyodide_lock, python_runtime, write_own_wheels
from tabcall_web.worker.apps import describe

DEFAULT_CONTEXT = 4096


def build_site(
    folder: Path,
    apps: Sequence[Path],
    bundle: Path,
    *,
    note: str | None = None,
    demo: bool = False,
    page: bool = True,
    format: str | None = None,
    link: bool = False,
) -> None:
    """Write a site for these app files and this model bundle into `folder`. Raises a `TabcallError`.

    Args:
        note: Why the model is not the default one, for the page to show.
        demo: Whether the apps are the lessons.
        page: Without it there is `tabcall.js` but no `index.html`.
        format: The format of calls, in place of the one in the model's profile.
        link: Hard-link files from the cache, for a site that nobody will edit.
    """
    loaded = {path: _read_app(path) for path in apps}
    manifest = Manifest.read(bundle)
    manifest.require_files(bundle)
    built, assets = build_scripts(page=page), Assets(folder, link)
    scripts, script_files = assets.add_folder(built / "scripts")
    runs_code = demo or any(uses_python(app.tools) for app in loaded.values())
    engine = MODULES / "onnxruntime-web/dist/ort-wasm-simd-threaded"
    layout = {
        "version": 1,
        "id": "lessons" if demo else fingerprint(sorted(path.name for path in apps)),
        "demo": demo,
        "model": {
            "name": manifest.card.name,
            "precision": manifest.precision,
            "parameters": manifest.parameters,
            "context": min(DEFAULT_CONTEXT, manifest.shape.max_context),
            "note": note,
        },
        "apps": [describe(app, path.name, decode_source(path.read_bytes())) for path, app in loaded.items()],
        "scripts": {"folder": scripts, "files": list(script_files.values())},
        "sandbox": {"folder": _add_sandbox(assets, built / "sandbox", packages=runs_code)},
        "python": _add_python(assets),
        "engine": {
            "script": assets.add(engine.with_suffix(".mjs")),
            "wasm": assets.add(engine.with_suffix(".wasm")),
        },
        "bundle": _add_bundle(assets, bundle, manifest) | {"format": format},
    }
    shutil.copytree(built / "root", folder, dirs_exist_ok=True)
    shutil.copyfile(WEB / "src/runtime/api.ts", folder / "tabcall.d.ts")
    if page:
        html = (WEB / "src/page/index.html").read_text("utf-8")
        (folder / "index.html").write_text(html.replace("{{scripts}}", scripts), "utf-8")
    (folder / "site.json").write_text(json.dumps(layout), "utf-8")


def _read_app(path: Path) -> App:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise AppError(
            f"Cannot read the app file {path}: {error.strerror}. Give the path of a .py file."
        ) from None
    sys.path.insert(0, str(path.resolve().parent))
    return load_app(source, str(path))


def _add_python(assets: Assets) -> dict[str, Any]:
    runtime = python_runtime()
    folder, pyodide = assets.add_folder(runtime / "pyodide")
    [micropip] = (runtime / "wheels").glob("micropip-*")
    with TemporaryDirectory() as scratch:
        wheels = [*sorted((runtime / "wheels").iterdir()), *write_own_wheels(Path(scratch))]
        return {
            "folder": folder,
            "lock": {"info": pyodide_lock()["info"], "packages": {}},
            "script": pyodide["pyodide.asm.mjs"],
            "wasm": pyodide["pyodide.asm.wasm"],
            "library": pyodide["python_stdlib.zip"],
            "micropip": assets.add(micropip),
            "wheels": [assets.add(wheel) for wheel in wheels if wheel != micropip],
            "companions": {},
        }


def _add_bundle(assets: Assets, bundle: Path, manifest: Manifest) -> dict[str, Any]:
    added = {file: assets.add(bundle / file.name, file.sha256) for file in manifest.files}
    return {
        "card": asdict(manifest.card),
        "shape": manifest.shape.model_dump(),
        "graph": added[manifest.graph],
        "weights": [added[file] for file in manifest.weights],
        "tokenizer": added[manifest.tokenizer],
    }


def _add_sandbox(assets: Assets, scripts: Path, *, packages: bool) -> str:
    with TemporaryDirectory() as scratch:
        stage = shutil.copytree(scripts, Path(scratch, "sandbox"))
        version = json.loads((PYODIDE / "package.json").read_bytes())["version"]
        if packages and (note := add_sandbox(stage, lock=PYODIDE / "pyodide-lock.json", version=version)):
            announce(note)
        return assets.add_folder(stage)[0]
