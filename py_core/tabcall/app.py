"""Apps: tools with their instructions and settings, and the Python files that define them."""

import inspect
import linecache
import re
import symtable
import sys
import tomllib
import traceback
from collections.abc import Iterable, Mapping
from copy import deepcopy
from importlib.util import decode_source
from types import FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from tabcall.errors import AppError, RequestError, TabcallError, ToolDefinitionError
from tabcall.settings import Settings
from tabcall.state import copy_state
from tabcall.tools import Tool, ToolSource, as_tools
from tabcall.tools.signatures import innermost

if TYPE_CHECKING:
    from tabcall.agent import Agent
    from tabcall.model import Model

_METADATA = re.compile(r"^# /// script[ \t]*\n((?:#.*\n)*?)(# ///[ \t]*$)?(?(2)|(?!#))", re.MULTILINE)


class App:
    """Tools, and how to offer them. Other keywords are `Settings`. Raises a `TabcallError` for a bad value.

    `description` is Markdown for the page, `examples` are prompts to suggest, and `state` is the JSON state
    with which each conversation starts. With `compare` the page also answers each prompt without tools.
    """

    def __init__(
        self,
        tools: Iterable[ToolSource] = (),
        *,
        instructions: str | None = None,
        title: str | None = None,
        description: str | None = None,
        examples: Iterable[str] = (),
        max_steps: int | None = None,
        state: Mapping[str, Any] | None = None,
        compare: bool = False,
        **settings: Any,
    ) -> None:
        self.tools = as_tools(tools)
        self.instructions = _text("instructions", instructions)
        self.title = _text("title", title)
        self.description = _text("description", description)
        self.examples = (examples,) if isinstance(examples, str) else tuple(examples)
        self.max_steps = max_steps
        self.state = copy_state({} if state is None else state)
        self.compare = compare
        self.settings = Settings().override(settings)
        for example in self.examples:
            _text("Each of the examples", example)
        if max_steps is not None and (type(max_steps) is not int or max_steps < 1):
            raise RequestError(f"max_steps cannot be {max_steps!r}. Give a whole number, 1 or more.")
        choices = ["auto", "none", *(["required"] if self.tools else []), *(tool.name for tool in self.tools)]
        if (choice := self.settings.tool_choice) not in choices:
            raise RequestError(f"tool_choice cannot be {choice!r} here. Use one of: {', '.join(choices)}.")

    def agent(self, model: "Model", **overrides: Any) -> "Agent":
        """An agent for this app. `overrides` are keywords of `Agent`; those that are None are skipped."""
        from tabcall.agent import Agent

        options: dict[str, Any] = self.settings.model_dump(exclude_unset=True) | {
            "tools": self.tools,
            "instructions": self.instructions,
            "max_steps": self.max_steps,
            "state": deepcopy(self.state),
        }
        options |= {key: value for key, value in overrides.items() if value is not None}
        return Agent(model, **options)


def _text(what: str, value: Any) -> str | None:
    if not isinstance(value, str | None):
        raise RequestError(f"{what} must be a string, not {type(value).__name__}.")
    return value


def load_app(source: bytes | str, filename: str) -> App:
    """Run an app file, and take its `app` or else its public functions. Raises `AppError`."""
    text = _decode(source, filename)
    # This module is no package, so no importable module can have such a name.
    module = ModuleType(f"{__name__}.{re.sub(r'[^A-Za-z0-9]', '_', filename.removesuffix('.py'))}")
    module.__file__, module.__package__ = filename, ""
    sys.modules[module.__name__] = module
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    try:
        exec(compile(text, filename, "exec", dont_inherit=True), vars(module))
        app = _find_app(module, text, filename)
    except (Exception, SystemExit) as error:
        sys.modules.pop(module.__name__, None)
        raise _explain(error, filename) from error
    if app.description is None and module.__doc__:
        app.description = inspect.cleandoc(module.__doc__)
    return app


def requirements(source: bytes | str, filename: str = "The app file") -> list[str]:
    """The packages in a file's PEP 723 metadata, read without running it. Raises `AppError`."""
    text = _decode(source, filename)
    blocks = list(_METADATA.finditer(text + "\n"))
    if not blocks:
        return []
    line = text.count("\n", 0, blocks[-1].start()) + 1

    def fault(cause: str) -> AppError:
        cure = 'Write one block of three lines: `# /// script`, `# dependencies = ["name"]` and `# ///`.'
        return AppError(f"{filename}, line {line}: The script metadata {cause}. {cure}", line)

    if len(blocks) > 1:
        raise fault("is given twice")
    if not blocks[0][2]:
        raise fault("is not closed")
    try:
        packages = tomllib.loads(re.sub(r"(?m)^# ?", "", blocks[0][1])).get("dependencies", [])
    except tomllib.TOMLDecodeError as error:
        raise fault(f"is not TOML: {error}") from None
    if not (isinstance(packages, list) and all(isinstance(package, str) for package in packages)):
        raise fault("has dependencies that are not a list of strings")
    return packages


def _decode(source: bytes | str, filename: str) -> str:
    if isinstance(source, str):
        return re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff"))
    try:
        return decode_source(source)
    except (SyntaxError, UnicodeError):
        raise AppError(f"{filename} is not UTF-8 text. Save it as UTF-8.") from None


def _find_app(module: ModuleType, text: str, filename: str) -> App:
    names = vars(module)
    if "app" in names:
        if isinstance(names["app"], App):
            return names["app"]
        raise AppError(
            f"`app` has the type {type(names['app']).__name__}. Write `app = App(tools=[...])`, or rename it."
        )
    for name, value in names.items():
        if isinstance(value, App):
            raise AppError(f"The App is called `{name}`, so it would be ignored. Call it `app`.")
    assigned = {
        s.get_name() for s in symtable.symtable(text, filename, "exec").get_symbols() if s.is_assigned()
    }
    public = names.get("__all__", [name for name in names if name in assigned and not name.startswith("_")])
    if tools := _tools_among({name: names[name] for name in public}, module):
        return App(tools)
    raise AppError(
        "The file has no tools. Define a function whose name has no leading `_`, or `app = App(...)`."
    )


def _tools_among(public: dict[str, Any], module: ModuleType) -> list[Tool]:
    # A function behind a Tool is offered only through it, or its need for approval could be sidestepped.
    taken = [value.function for value in public.values() if isinstance(value, Tool)]
    tools: list[Tool] = []
    for name, value in public.items():
        if isinstance(value, Tool):
            tools += [] if value in tools else [value]
        elif callable(value) and not any(value is function for function in taken):
            written = innermost(value)
            if isinstance(written, FunctionType | MethodType) and written.__module__ == module.__name__:
                taken.append(value)
                try:
                    tools.append(Tool(value, name=name))
                except ToolDefinitionError as error:
                    cure = "If it is not meant as a tool, start its name with `_`."
                    raise AppError(f"{error} {cure}", written.__code__.co_firstlineno) from None
    return tools


def _explain(error: BaseException, filename: str) -> AppError:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == filename]
    line = lines[-1] if lines else None
    match error:
        case AppError():
            line, cause = error.line or line, str(error)
        case TabcallError():
            cause = str(error)
        case SyntaxError() if error.filename == filename:
            line, cause = error.lineno, f"{type(error).__name__}: {error.msg}. Correct the syntax there."
        case ModuleNotFoundError():
            cause = (
                f"There is no module {error.name!r}. Install its package with pip. A page installs "
                "those listed under `dependencies` in the file's `# /// script` block."
            )
        case SystemExit():
            cause = 'The file exits while it loads. Move that code under `if __name__ == "__main__":`.'
        case _:
            summary = f"{type(error).__name__}: {error!s:.300}".rstrip(":. ")
            cause = f"{summary}. Correct that line, which runs when the file loads."
    return AppError(f"{filename}, line {line}: {cause}" if line else f"{filename}: {cause}", line)
