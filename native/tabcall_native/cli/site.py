"""`tabcall serve`."""

import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from tabcall_native.cli.options import ModelOption, read_app, with_model
from tabcall_native.cli.terminal import notes

LESSONS = ("multiply", "ask_first", "plot", "conversation", "weather", "shop", "files")
EXAMPLES = Path(__file__).parents[3] / "examples"


def serve(
    apps: Annotated[list[Path] | None, typer.Argument(help="App files.", show_default="the lessons")] = None,
    model: ModelOption = None,
    port: Annotated[int, typer.Option(help="0 takes any free port.")] = 8000,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page.")] = True,
) -> None:
    """Serve a page on this machine, in which the model calls your tools."""
    from tabcall_export import cached_bundle
    from tabcall_web import SiteServer, build_site

    files = apps or [EXAMPLES / f"{name}.py" for name in LESSONS]
    for file in files:
        read_app(file)  # Like a port that is taken, a fault here should show before a long download.
    with TemporaryDirectory(prefix="tabcall-") as site, SiteServer(Path(site), port) as server:
        bundle, note = with_model(model, cached_bundle)
        if note:
            notes.print(note)
        build_site(Path(site), files, bundle, note=note, demo=not apps, link=True)
        print(f"Serving {server.url} (Ctrl-C stops it)", flush=True)
        if open_browser:
            webbrowser.open(server.url)
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)  # Unlike waiting on a lock, this can be interrupted on Windows.
