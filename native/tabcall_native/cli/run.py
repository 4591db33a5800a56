"""`tabcall run`."""

import asyncio
import json
import sys
from contextlib import redirect_stdout, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from tabcall import Agent, Result, load_model
from tabcall.errors import ModelError, RequestError
from tabcall.run import Run
from tabcall.wire import jsonable
from tabcall_native.cli.options import (
    BackendOption,
    BaseUrlOption,
    ContextOption,
    ModelOption,
    PrecisionOption,
    read_app,
)
from tabcall_native.cli.terminal import Printer, ask_approval, notes


def run(
    app: Annotated[Path, typer.Argument(help="A Python file with tools.")],
    prompt: Annotated[str | None, typer.Argument(help="Without one, chat in the terminal.")] = None,
    model: ModelOption = None,
    backend: BackendOption = None,
    base_url: BaseUrlOption = None,
    precision: PrecisionOption = None,
    context: ContextOption = None,
    tool_choice: Annotated[str | None, typer.Option(help="auto, required, none, or a tool's name.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")] = False,
) -> None:
    """Ask an app one question, or chat with it."""
    if as_json and prompt is None:
        raise RequestError("--json reports one run, so it needs a prompt. Add one after the app file.")
    with redirect_stdout(sys.stderr if as_json else sys.stdout):  # A tool's prints must not spoil the JSON.
        application = read_app(app)
        loaded = load_model(model, backend=backend, base_url=base_url, precision=precision, context=context)
        with loaded:
            approve = ask_approval if prompt is None or sys.stdin.isatty() else None
            agent = application.agent(loaded, approve=approve, tool_choice=tool_choice)
            if prompt is None:
                _chat(agent)
                return
            if not as_json:
                asyncio.run(_show(agent.stream(prompt)))
                return
            result = agent.run_sync(prompt)
    print(json.dumps(_report(result)))


def _chat(agent: Agent) -> None:
    notes.print("Ctrl-C stops a reply. Ctrl-D ends the chat.", style="dim")
    history: Result | None = None
    asyncio.run(agent.warm())
    while True:
        try:
            prompt = notes.input("> ")
        except (EOFError, KeyboardInterrupt):
            return
        if not prompt.strip():
            continue
        turn = agent.stream(prompt, history=history)
        try:
            with suppress(KeyboardInterrupt):
                asyncio.run(_show(turn))
        except (RequestError, ModelError) as error:
            notes.print(f"Error: {error}", style="red")
            if turn.result.tool_calls:  # A model that forgot them would run them again.
                history = turn.result
        else:
            history = turn.result


async def _show(turn: Run) -> None:
    printer = Printer()
    async for event in turn:
        printer.show(event)


def _report(result: Result) -> dict[str, object]:
    return {
        "output": jsonable(result.output),
        "messages": result.messages,
        "usage": asdict(result.usage),
        "finish_reason": result.finish_reason,
        "tool_calls": [{"name": call.name, "arguments": call.arguments} for call in result.tool_calls],
    }
