"""`tabcall build` and `tabcall serve`."""

import signal
import time
import webbrowser
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer
from rich.filesize import decimal

from tabcall.errors import RequestError
from tabcall_native.cli.options import ModelOption, with_model
from tabcall_native.cli.terminal import answers, notes

WATCH_EVERY_SECONDS = 0.4
GITHUB_PAGES_BYTES = 10**9
_PARTS = {"bundle": "Model", "python": "Python and packages", "engine": "Engine", "scripts": "Page"}

AppsArgument = Annotated[list[Path] | None, typer.Argument(help="App files.", show_default="the lessons")]
WheelOption = Annotated[
    list[Path] | None,
    typer.Option("--wheel", help="A pure wheel, or one from `pyodide build`, to install in the page."),
]


def build(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A new or empty folder, or an earlier site.")
    ],
    apps: AppsArgument = None,
    model: ModelOption = None,
    wheels: WheelOption = None,
    model_url: Annotated[
        str | None, typer.Option(help="The address of a folder where you will host the model's files.")
    ] = None,
) -> None:
    """Write a static site, in which the model calls your tools."""
    from tabcall_web import Site, gather_apps, kit
    from tabcall_web.hosts import host_files
    from tabcall_web.publish import publishing, require_ours

    if model_url is not None:
        _require_folder_url(model_url)
    require_ours(
        output := output.expanduser()
    )  # Like a fault in an app, it should show before a long download.
    gathered = gather_apps(apps or kit.lessons(), wheels or ())
    bundle, note = _bundle(model)
    with publishing(output, host_files(gathered.described[0]["title"] if apps else "tabcall")) as stage:
        site = Site(stage, bundle, note=note, demo=not apps, model_url=model_url)
        site.show(gathered)
        sizes = [path.stat().st_size for path in stage.rglob("*") if path.is_file()]
    largest = f"{max(sizes) / 2**20:.1f} MiB"
    answers.print(f"Built {output}: {decimal(sum(sizes))} in {len(sizes)} files, the largest {largest}.")
    parts = {label: sum(_sizes(site.layout[key])) for key, label in _PARTS.items()}
    totals = {"A first visit": sum(parts.values()), "More for WebGPU": sum(_sizes(site.layout["gpu"]))}
    for label, size in (parts | totals).items():
        answers.print(f"  {label:<20}{decimal(size):>10}")
    public = [name for app, files in gathered.companions.items() for name in (app, *files)]
    answers.print("The app's source becomes public with the site. Anyone who opens it can read:")
    answers.print("".join(f"  {name}\n" for name in dict.fromkeys(public)), end="")
    if model_url:
        answers.print(f"Upload the files in {bundle} to {model_url}, and allow CORS there.")
    if sum(sizes) > GITHUB_PAGES_BYTES:
        answers.print(
            "GitHub Pages takes no site over 1 GB. With --model-url the weights can live elsewhere."
        )


def serve(
    apps: AppsArgument = None,
    model: ModelOption = None,
    wheels: WheelOption = None,
    port: Annotated[int, typer.Option(help="0 takes any free port.")] = 8000,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page.")] = True,
) -> None:
    """Serve a page on this machine, in which the model calls your tools. Saving a file reloads them."""
    from tabcall_web import Site, SiteServer, gather_apps, kit
    from tabcall_web.live import Watcher
    from tabcall_web.server import require_free_port

    require_free_port(port)
    files = apps or kit.lessons()
    watcher = Watcher(files, wheels or ())
    gathered = gather_apps(files, wheels or ())
    bundle, note = _bundle(model)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the folder is removed then too.
    with TemporaryDirectory(prefix="tabcall-", ignore_cleanup_errors=True) as folder:
        site = Site(Path(folder), bundle, note=note, demo=not apps, link=True, live=bool(apps))
        site.show(gathered)
        with SiteServer(Path(folder), port) as server, suppress(KeyboardInterrupt):
            print(f"Serving {server.url} (Ctrl-C stops it)", flush=True)
            if open_browser:
                webbrowser.open(server.url)
            while True:
                time.sleep(WATCH_EVERY_SECONDS)
                watcher.refresh(site)


def _bundle(model: str | None) -> tuple[Path, str | None]:
    from tabcall_export import Manifest, cached_bundle

    bundle, note = with_model(model, cached_bundle)
    if note:
        notes.print(note, style="yellow")
    if (manifest := Manifest.read(bundle)).precision == "w4":
        notes.print(
            f"w4 loses accuracy, so test your calls. Its self-check: {manifest.check}.", style="yellow"
        )
    return bundle, note


def _require_folder_url(url: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not set("?#@") & set(url):
            return
    raise RequestError(
        "--model-url needs the address of a folder, with no query or password, since it becomes public. "
        "Give one such as https://example.com/models/qwen/."
    )


def _sizes(layout: Any) -> Iterator[int]:
    """The size of each asset in a part of `site.json`."""
    if isinstance(layout, dict) and layout.keys() >= {"path", "size", "sha256"}:
        yield layout["size"]
    elif isinstance(layout, dict | list):
        for part in layout.values() if isinstance(layout, dict) else layout:
            yield from _sizes(part)
