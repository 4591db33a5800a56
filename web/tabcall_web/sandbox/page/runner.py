"""Runs the model's code, one snippet after another, as a notebook does.

This file is loaded by the sandbox's Pyodide and by the native subprocess, so it imports nothing of tabcall.
"""

import ast
import io
import linecache
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout
from importlib.machinery import ModuleSpec
from itertools import islice
from types import ModuleType, SimpleNamespace
from typing import Any

MAX_FIGURES = 20
MAX_FIGURE_CHARACTERS = 20_000_000
MAX_ERROR_CHARACTERS = 2_000
TRACEBACK_FRAMES = 3
BACKEND = "tabcall_figures"
SNIPPET = "<code {}>"
MATH_FONTS = re.compile(r"font[^\"]*'(STIX|cm[a-z]+10|DejaVu \w+ Display)")
"""Those that hold sums, integrals and large brackets. No viewer has them."""


class Capped(io.TextIOBase):
    """Keeps both ends of what is written, so that endless printing takes no memory."""

    encoding = "utf-8"

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._head = self._tail = ""
        self._length = 0
        self.mid_line = False
        self.buffer = SimpleNamespace(
            write=lambda data: self.write(data.decode(errors="replace")), flush=self.flush
        )

    def write(self, text: str) -> int:
        tail_limit = self.limit // 2
        room = self.limit - tail_limit - len(self._head)
        self._head += text[:room]
        if tail_limit:
            self._tail = (self._tail + text[max(room, len(text) - tail_limit) :])[-tail_limit:]
        self._length += len(text)
        self.mid_line = not text.endswith("\n") if text else self.mid_line
        return len(text)

    def close(self) -> None:
        """Stay open: logging handlers keep the stream that they first saw."""

    def take(self) -> str:
        """Return the text so far, with a mark where some was left out, and start afresh."""
        omitted = self._length - len(self._head) - len(self._tail)
        text = self._head + (f"\n[{omitted:,} characters left out]\n" if omitted else "") + self._tail
        self._head, self._tail, self._length, self.mid_line = "", "", 0, False
        return text.encode(errors="backslashreplace").decode()  # A lone surrogate is not valid in JSON.


class Runner:
    """Takes over this interpreter: `__main__` becomes the home of the model's variables."""

    def __init__(self, written_elsewhere: Callable[[], Iterable[str]] = tuple) -> None:
        """`written_elsewhere` gives the output that bypassed `sys.stdout`, such as a subprocess's."""
        self._written_elsewhere = written_elsewhere
        self._output = Capped(0)
        self._error = Capped(MAX_ERROR_CHARACTERS)
        self._figures: list[str] = []
        self._snippets = 0
        self._main = sys.modules["__main__"] = ModuleType("__main__")
        sys.set_int_max_str_digits(0)
        sys.dont_write_bytecode = True  # Importing one of the user's files must leave nothing beside it.
        self._offer_backend()

    def run(self, code: str, max_output: int) -> dict[str, Any]:
        """Return `output` (printed text, then the last value), `error` (or None) and `figures` (SVG)."""
        self._output.limit, error = max_output, None
        with redirect_stdout(self._output), redirect_stderr(self._output):
            try:
                self._execute(code)
                self._show_figures()
            except BaseException as problem:
                error = self._describe(problem)
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            pyplot.close("all")  # Or the next attempt would draw over a failed one.
        self._output.writelines(self._written_elsewhere())
        figures, self._figures = self._figures, []
        return {"output": self._output.take(), "error": error, "figures": figures}

    def _execute(self, code: str) -> None:
        self._snippets += 1
        name = SNIPPET.format(self._snippets)
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        tree = ast.parse(code, name)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        try:
            exec(compile(tree, name, "exec"), vars(self._main))
            if isinstance(last, ast.Expr):
                value = eval(compile(ast.Expression(last.value), name, "eval"), vars(self._main))
                if value is not None and not _is_drawing(value):
                    print("\n" * self._output.mid_line + repr(value), file=self._output)
        except SystemExit as end:
            if end.code not in (None, 0):
                raise

    def _describe(self, problem: BaseException) -> str:
        """A traceback of the model's own lines only: a library's frames are nothing that it could fix."""
        traceback.clear_frames(problem.__traceback__)  # After a MemoryError they hold what took the room.
        own = SNIPPET.partition("{")[0]
        frames = [f for f in traceback.extract_tb(problem.__traceback__) if f.filename.startswith(own)]
        for frame in frames[-TRACEBACK_FRAMES:]:
            print(f"{frame.filename}, line {frame.lineno}: {frame.line}", file=self._error)
        self._error.writelines(traceback.format_exception_only(problem))
        return self._error.take().rstrip()

    def _show_figures(self) -> None:
        if not (pyplot := sys.modules.get("matplotlib.pyplot")):
            return
        for number in pyplot.get_fignums():
            if len(self._figures) == MAX_FIGURES:
                raise ValueError(f"One call can show {MAX_FIGURES} figures. Use subplots, or draw fewer.")
            figure = pyplot.figure(number)
            # Text stays text, so that the viewer's fonts cover the scripts which matplotlib's do not.
            svg = _draw(pyplot, figure, text_as="none")
            if MATH_FONTS.search(svg):
                svg = _draw(pyplot, figure, text_as="path")
            pyplot.close(figure)
            self._figures.append(svg)

    def _offer_backend(self) -> None:
        """Make `plt.show()` hand its figures over, without importing matplotlib before the code does."""

        def attribute(name: str) -> Any:
            if name != "FigureCanvas":
                raise AttributeError(name)
            from matplotlib.backends.backend_svg import FigureCanvasSVG

            return vars(backend).setdefault(name, FigureCanvasSVG)  # pyplot also reads `vars`.

        backend = sys.modules[BACKEND] = ModuleType(BACKEND)
        backend.__spec__ = ModuleSpec(BACKEND, None)
        vars(backend).update(__getattr__=attribute, show=lambda *_, **__: self._show_figures())
        os.environ["MPLBACKEND"] = f"module://{BACKEND}"
        warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from font|.* is non-interactive")


def _draw(pyplot: ModuleType, figure: Any, *, text_as: str) -> str:
    svg = io.StringIO()
    with pyplot.rc_context({"svg.fonttype": text_as}):
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    if svg.tell() > MAX_FIGURE_CHARACTERS:
        raise ValueError("The figure is too large to show. Plot fewer points.")
    return svg.getvalue()


def _is_drawing(value: object, depth: int = 2) -> bool:
    """Whether this is what a plotting call returns, which says less than the figure does."""
    if depth and isinstance(value, list | tuple | dict):
        parts = value.values() if isinstance(value, dict) else value
        return any(_is_drawing(part, depth - 1) for part in islice(parts, 3))
    return type(value).__module__.startswith(("matplotlib.", "mpl_toolkits."))
