"""Keeps a site up to date with app files as they are saved."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tabcall.errors import TabcallError
from tabcall_export.progress import announce
from tabcall_web.apps import gather_apps
from tabcall_web.companions import Companions
from tabcall_web.site import Site


class Watcher:
    """Notices changes from the moment that it is made."""

    def __init__(self, apps: Sequence[Path], wheels: Sequence[Path] = ()) -> None:
        self._apps, self._wheels = apps, wheels
        self._shown = self._stamps()

    def refresh(self, site: Site) -> None:
        """If a file has changed, show the apps as they are now, or else say why they stay as they were."""
        try:
            if (stamps := self._stamps()) == self._shown:
                return
            try:
                site.show(gather_apps(self._apps, self._wheels))
                announce("Reloaded the tools.")
            except TabcallError as error:
                site.report(str(error))
                announce(f"Not reloaded: {error}")
            self._shown = stamps
        except (FileNotFoundError, PermissionError):
            pass  # An editor is swapping a file, or on Windows a page is reading site.json. Next time, then.

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        named = (path for app in self._apps for path in Companions(app).files.values())
        stamps = {}
        for path in *self._apps, *self._wheels, *named:
            with suppress(OSError):
                stamps[path] = path.stat().st_mtime_ns, path.stat().st_size
        return stamps
