"""The models and tabs that a session's tests share, since each takes seconds to load."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from tabcall.model import Model
from tabcall_export import cached_bundle
from tabcall_export.progress import announce
from tabcall_native.app_testing.placeholder import write_placeholder
from tabcall_native.cli.options import with_model
from tabcall_native.load import load_model
from tabcall_web import Site, gather_apps

if TYPE_CHECKING:
    from tabcall_native.tab import Tab


class Stage:
    """`model` is for runs without a script; with none, that is the default model."""

    def __init__(self, model: str | None, precision: str | None, wheels: Sequence[Path]) -> None:
        self._model = model and (str(Path(model).absolute()) if Path(model).is_dir() else model)
        self._precision, self._wheels = precision, wheels
        self._models: dict[str, Model] = {}
        self._tabs: dict[bool, tuple[Path, Tab, str]] = {}
        self._held = ExitStack()

    def model(self, backend: str) -> Model:
        if backend not in self._models:
            precision = None if backend == "torch" else self._precision
            loaded = load_model(self._model, backend=backend, precision=precision)
            self._models[backend] = self._held.enter_context(loaded)
        return self._models[backend]

    def tab(self, app: Path, *, scripted: bool) -> tuple["Tab", str]:
        """A tab with this app's site open, and the app's source. It closes the last app's, to save memory."""
        from tabcall_native.tab import Tab

        if scripted in self._tabs and self._tabs[scripted][0] != app:
            self._tabs.pop(scripted)[1].close()
        if scripted not in self._tabs:
            apps, bundle, tab = gather_apps([app], self._wheels), self._bundle(scripted), Tab()
            try:
                tab.open(lambda folder: Site(folder, bundle, page=False, link=True).show(apps))
            except BaseException:
                tab.close()
                raise
            self._tabs[scripted] = app, tab, apps.described[0]["source"]
        return self._tabs[scripted][1:]

    def close(self) -> None:
        for _, tab, _ in self._tabs.values():
            tab.close()
        self._held.close()

    def _bundle(self, scripted: bool) -> Path:
        if scripted:
            return write_placeholder(Path(self._held.enter_context(TemporaryDirectory(prefix="tabcall-"))))
        bundle, note = with_model(self._model, lambda model: cached_bundle(model, self._precision))
        if note:
            announce(note)
        return bundle
