"""What several commands take."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from tabcall.app import App, load_app
from tabcall.errors import AppError

T = TypeVar("T")

ModelOption = Annotated[
    str | None,
    typer.Option(help="A hub id, or a folder with a checkpoint or a bundle.", show_default="Qwen/Qwen3-0.6B"),
]
BackendOption = Annotated[
    str | None, typer.Option(help="onnx, torch, browser or openai.", show_default="onnx")
]
BaseUrlOption = Annotated[
    str | None,
    typer.Option(help="Use this OpenAI-compatible server, on which --model names a model. It ends in /v1."),
]
PrecisionOption = Annotated[str | None, typer.Option(help="int8 or fp32.", show_default="int8")]
ContextOption = Annotated[int | None, typer.Option(help="The most tokens in a prompt and its reply.")]


def with_model(model: str | None, use: Callable[[str], T]) -> tuple[T, str | None]:
    """`use` of the named model, or else of the default, with a note if a stand-in took its place."""
    from tabcall_export import with_default_model

    return (use(model), None) if model else with_default_model(use)


def read_app(path: Path) -> App:
    """Load an app file. As for a script, the modules beside it can be imported."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise AppError(
            f"Cannot read the app file {path}: {error.strerror}. Give the path of a .py file."
        ) from None
    sys.path.insert(0, str(path.resolve().parent))
    return load_app(source, str(path))
