"""`tabcall api`."""

import os
import signal
from contextlib import suppress
from typing import Annotated

import typer

from tabcall import load_model
from tabcall_native.cli.options import (
    BackendOption,
    BaseUrlOption,
    ContextOption,
    ModelOption,
    PrecisionOption,
)


def api(
    model: ModelOption = None,
    backend: BackendOption = None,
    base_url: BaseUrlOption = None,
    precision: PrecisionOption = None,
    context: ContextOption = None,
    host: Annotated[str, typer.Option(help="Any but loopback needs a key in TABCALL_API_KEY.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8001,
    queue: Annotated[int, typer.Option(min=1, help="The most requests at once. More get 429.")] = 32,
) -> None:
    """Serve a model to OpenAI's Chat Completions clients. It hands calls back, and never runs them."""
    from tabcall_native.api import create_app, listen, serve

    key = os.environ.get("TABCALL_API_KEY", "").strip()
    listener, url = listen(host, port, has_key=bool(key))  # First: a refusal should not wait for a download.
    with (
        listener,
        load_model(model, backend=backend, base_url=base_url, precision=precision, context=context) as loaded,
        suppress(KeyboardInterrupt),
    ):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the model is closed then too.
        print(f"Serving {loaded.name} at {url} (Ctrl-C stops it)", flush=True)
        serve(create_app(loaded, queue=queue, key=key), listener)
