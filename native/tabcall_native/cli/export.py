"""`tabcall export`."""

from pathlib import Path
from typing import Annotated

import typer

from tabcall_native.cli.terminal import notes


def export(
    model: Annotated[str, typer.Argument(help="A hub id, or a folder with a checkpoint.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to write.")],
    precision: Annotated[
        str, typer.Option(help="int8 (WebAssembly, and w8 on WebGPU), w8 or w4 (WebGPU), or fp32.")
    ] = "int8",
) -> None:
    """Turn a checkpoint into a model bundle."""
    import tabcall_export

    manifest = tabcall_export.Manifest.read(tabcall_export.export(model, output, precision))
    size = sum(file.size for file in manifest.files)
    notes.print(f"Wrote {output}: {manifest.precision}, {size / 1e6:,.0f} MB, self-check {manifest.check}.")
    if manifest.gpu is None:
        notes.print("WebGPU does not take this model's shape, so a page runs it on WebAssembly.")
    elif manifest.gpu.precision != manifest.precision:
        notes.print(f"On WebGPU the same weights run as {manifest.gpu.precision}: {manifest.gpu.check}.")
