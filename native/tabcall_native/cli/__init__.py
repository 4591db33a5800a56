"""The `tabcall` command."""

import sys
from io import TextIOWrapper

import typer

from tabcall.errors import TabcallError
from tabcall_native.cli.api import api
from tabcall_native.cli.evaluate import evaluate
from tabcall_native.cli.export import export
from tabcall_native.cli.run import run
from tabcall_native.cli.site import build, serve
from tabcall_native.cli.terminal import notes

commands = typer.Typer(
    help="Function calling with a small language model, in a browser tab or natively.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in serve, build, run, api, export:
    commands.command()(command)
commands.command("eval")(evaluate)


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # On Windows, a pipe cannot take most alphabets.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="tabcall")
    except TabcallError as error:
        notes.print(f"Error: {error}", style="red")
        sys.exit(1)
