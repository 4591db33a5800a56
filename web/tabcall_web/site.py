"""Puts a site together. `web/src/runtime/layout.ts` describes the `site.json` that it writes."""

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tabcall.limits import DEFAULT_CONTEXT
from tabcall_export import Manifest
from tabcall_export.manifest import File, GpuGraph
from tabcall_export.progress import announce
from tabcall_web import kit
from tabcall_web.apps import Apps, gather_apps
from tabcall_web.assets import Asset, Assets, remote_asset
from tabcall_web.python import own_wheels, write_lock
from tabcall_web.sandbox import add_sandbox
from tabcall_web.wheels import write_zip


class Site:
    """A folder with all that does not depend on the apps. It is whole once it has been given some to `show`.

    Args:
        note: Why the model is not the default one, for the page to show.
        demo: Whether the apps are the lessons.
        page: Without it there is `tabcall.js` but no `index.html`.
        format: The format of calls, in place of the one in the model's profile.
        model_url: Where the bundle's files are served, if the site is not to hold them.
        link: Hard-link files from the cache, for a site that nobody will edit.
        live: Have open pages follow each change.
    """

    def __init__(
        self,
        folder: Path,
        bundle: Path,
        *,
        note: str | None = None,
        demo: bool = False,
        page: bool = True,
        format: str | None = None,
        model_url: str | None = None,
        link: bool = False,
        live: bool = False,
    ) -> None:
        def add_from_bundle(file: File) -> Asset:
            return (
                remote_asset(file, model_url)
                if model_url
                else self._assets.add(bundle / file.name, file.sha256)
            )

        manifest = Manifest.read(bundle)
        manifest.require_files(bundle)
        self._folder, self._assets, self._built = folder, Assets(folder, link), kit.scripts(page=page)
        self._sandboxes: dict[bool, str] = {}
        scripts, script_files = self._assets.add_folder(self._built / "scripts")
        script, wasm = map(self._assets.add, kit.engine())
        self.layout: dict[str, Any] = {
            "version": 1,
            "demo": demo,
            "model": {
                "name": manifest.card.name,
                "precision": manifest.precision,
                "parameters": manifest.parameters,
                "context": min(DEFAULT_CONTEXT, manifest.shape.max_context),
                "note": note,
            },
            "scripts": {"folder": scripts, "files": list(script_files.values())},
            "engine": {"script": script, "wasm": wasm},
            "bundle": self._add_bundle(manifest, add_from_bundle) | {"format": format},
            "gpu": manifest.gpu and self._add_gpu(manifest.gpu, add_from_bundle),
        } | ({"live": {"fault": None}} if live else {})
        self._pyodide = self._assets.add_folder(kit.pyodide() / "runtime")
        self._add_licences(bundle, manifest)
        _copy_files(self._built / "root", folder)
        if page:
            html = (self._built / "template.html").read_bytes()
            (folder / "index.html").write_bytes(html.replace(b"{{scripts}}", scripts.encode()))

    def show(self, apps: Apps) -> None:
        """Make these the site's apps, in one step. On a `TabcallError` it keeps those that it had."""
        demo = self.layout["demo"]
        self.layout |= {
            "id": "lessons" if demo else "apps",  # Saved work is under it, so no list of apps may change it.
            "apps": apps.described,
            "python": self._add_python(apps),
            "sandbox": {"folder": self._add_sandbox(packages=demo or apps.runs_code)},
        }
        self.report(None)

    def report(self, fault: str | None) -> None:
        """Tell the open pages of a live site why the latest save was not taken."""
        if "live" in self.layout:
            self.layout["live"] = {"fault": fault}
        (draft := self._folder / "site.draft").write_text(json.dumps(self.layout), "utf-8")
        draft.replace(self._folder / "site.json")

    def _add_python(self, apps: Apps) -> dict[str, Any]:
        folder, pyodide = self._pyodide
        placed = [(wheel, self._assets.add(wheel.path)) for wheel in (*apps.wheels, *own_wheels())]
        major, minor, *_ = kit.pyodide_lock()["info"]["python"].split(".")
        with TemporaryDirectory() as scratch:
            companions = {
                name: self._assets.add(write_zip(Path(scratch, f"{Path(name).stem}-files.zip"), files))
                for name, files in apps.companions.items()
                if files
            }
        return {
            "folder": folder,
            "lock": write_lock(placed),
            "script": pyodide["pyodide.asm.mjs"],
            "wasm": pyodide["pyodide.asm.wasm"],
            "library": pyodide["python_stdlib.zip"],
            "packages": f"/lib/python{major}.{minor}/site-packages",
            "core": [asset for wheel, asset in placed if wheel.is_core],
            "wheels": [asset for wheel, asset in placed if not wheel.is_core],
            "companions": companions,
        }

    def _add_bundle(self, manifest: Manifest, add: Callable[[File], Asset]) -> dict[str, Any]:
        graph, tokenizer, *weights = map(add, (manifest.graph, manifest.tokenizer, *manifest.weights))
        shape = manifest.shape.model_dump()
        card = asdict(manifest.card)
        return {"card": card, "shape": shape, "graph": graph, "weights": weights, "tokenizer": tokenizer}

    def _add_gpu(self, gpu: GpuGraph, add: Callable[[File], Asset]) -> dict[str, Any]:
        library, script, wasm = kit.gpu_engine()
        engine = {
            "library": self._assets.add(library),
            "script": self._assets.add(script),
            "wasm": self._assets.add_in_ranges(wasm),
        }
        return {
            "engine": engine,
            "graph": add(gpu.graph),
            **gpu.model_dump(include={"repack", "known_answer"}),
        }

    def _add_sandbox(self, *, packages: bool) -> str:
        if packages not in self._sandboxes:
            with TemporaryDirectory() as scratch:
                _copy_files(self._built / "sandbox", stage := Path(scratch))
                lock = kit.pyodide() / "pyodide-lock.json"
                if packages and (note := add_sandbox(stage, lock=lock, version=kit.pyodide_version())):
                    announce(note)
                self._sandboxes[packages] = self._assets.add_folder(stage)[0]
        return self._sandboxes[packages]

    def _add_licences(self, bundle: Path, manifest: Manifest) -> None:
        _copy_files(kit.licences(), folder := self._folder / "licences")
        licence = manifest.licence
        heading = (
            f"{manifest.card.name}, quantised or converted by tabcall. Licence: {licence.id or 'not stated'}."
        )
        text = (bundle / licence.file.name).read_bytes() if licence.file else b""
        (folder / "model.txt").write_bytes(f"{heading}\n\n".encode() + text)


def build_site(folder: Path, apps: Sequence[Path], bundle: Path, **options: Any) -> None:
    """Write a site for these app files into `folder`, with the options of `Site`. Raises a `TabcallError`."""
    gathered = gather_apps(apps)
    Site(folder, bundle, **options).show(gathered)


def _copy_files(source: Path, target: Path) -> None:
    """Unlike `copytree`, it leaves behind the permissions of an install that is read-only."""
    target.mkdir(exist_ok=True)
    for file in source.iterdir():
        shutil.copyfile(file, target / file.name)
