"""The modules and paths that Python source names, read without running it."""

import ast
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from glob import escape, has_magic
from posixpath import normpath
from typing import Literal

_JOINERS = {"Path", "PurePath", "join", "joinpath", "with_name"}
_READERS = {"open", "listdir", "scandir", "walk", "exists", "isdir", "isfile"}
_WRITERS = {
    "write_text",
    "write_bytes",
    "mkdir",
    "makedirs",
    "touch",
    "unlink",
    "savefig",
    "to_csv",
    "FileHandler",
}
"""What they name is a user's earlier output, not the app's data."""
_GLOBS = {"glob": "", "iglob": "", "rglob": "**/"}

Need = Literal["at load", "later", "perhaps"]


@dataclass(frozen=True, slots=True)
class Import:
    module: str
    level: int
    """The number of leading dots."""
    line: int
    need: Need


class Mentions(ast.NodeVisitor):
    """`patterns` are for `glob`. Source that does not parse names nothing: loading it reports the fault."""

    def __init__(self, source: bytes) -> None:
        self.imports: list[Import] = []
        self.patterns: list[str] = []
        self._need: Need = "at load"
        self._variables: dict[str, list[str | None]] = {}
        self._used: set[str] = set()
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            self.visit(tree := ast.parse(source))
            self.imports, self.patterns = [], []
            self.visit(tree)  # Again, because a function may use a path that is set further down.
        for name in self._variables.keys() - self._used:  # Another module may import it.
            self._add(self._variables[name])

    def visit_Import(self, node: ast.Import) -> None:
        self.imports += [Import(alias.name, 0, node.lineno, self._need) for alias in node.names]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        # Each name may be a module. If it is not, the part before it still is.
        names = (f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names)
        self.imports += [Import(name, node.level, node.lineno, self._need) for name in names]

    def visit_If(self, node: ast.If) -> None:
        never_runs = ast.unparse(node.test) == "__name__ == '__main__'"
        self._visit_with("perhaps", node.orelse if never_runs else [node.test, *node.body, *node.orelse])

    def visit_Try(self, node: ast.Try | ast.With) -> None:
        self._visit_with("perhaps", ast.iter_child_nodes(node))

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._visit_with("later", ast.iter_child_nodes(node))

    visit_With, visit_AsyncFunctionDef = visit_Try, visit_FunctionDef

    def visit_Assign(self, node: ast.Assign | ast.AnnAssign) -> None:
        """A path in a variable counts as it is used: `DATA / "a.txt"` names one file, not all of `DATA`."""
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value) if (
                value and _is_path(value)
            ):
                parts = self._parts(value)
                if self._variables.setdefault(name, parts) != parts:
                    self._add(parts)  # The name has several meanings, and its uses cannot be told apart.
            case _:
                self.generic_visit(node)

    visit_AnnAssign = visit_Assign

    def visit_Name(self, node: ast.Name) -> None:
        if node.id in self._variables:
            self._add(self._parts(node))

    def visit_Constant(self, node: ast.Constant | ast.JoinedStr) -> None:
        """A bare word is more often a key or a label than a path, so it counts only where paths are made."""
        if (text := _text(node)) and ("." in text or "/" in text):
            self._add([text])
        self._visit_all([part for part in getattr(node, "values", ()) if not isinstance(part, ast.Constant)])

    visit_JoinedStr = visit_Constant

    def visit_BinOp(self, node: ast.BinOp) -> None:
        if _is_path(node):
            self._add(self._parts(node))
        else:
            self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        name, first = _called(node), _text(node.args[0]) if node.args else None
        if _is_path(node):
            self._add(self._parts(node))
        elif name in _GLOBS and first and isinstance(node.args[0], ast.Constant):
            self._add_glob(node, _GLOBS[name] + str(node.args[0].value))
        elif _only_writes(node):
            self._visit_writer(node)
        else:
            if first and name in _READERS:
                self._add([first])
            if first and name == "import_module":
                self.imports.append(Import(first, 0, node.lineno, "perhaps"))
            self.generic_visit(node)

    def _visit_writer(self, node: ast.Call) -> None:
        """Its target counts as used, but not as named. What it writes there may have been read elsewhere."""
        known = len(self.patterns)
        self.generic_visit(node)
        del self.patterns[known:]
        if _called(node).startswith("write_"):
            self._visit_all(node.args)
        elif isinstance(node.func, ast.Attribute) and _called(node) == "to_csv":
            self.visit(node.func.value)

    def _parts(self, node: ast.AST) -> list[str | None]:
        """A path's pieces as patterns: "" for the source's own folder, `None` where it is computed."""
        if (text := _text(node)) is not None:
            return [text]
        match node:
            case ast.BinOp(op=ast.Div()):
                return self._parts(node.left) + self._parts(node.right)
            case ast.Call(func=ast.Attribute(value=owner, attr="joinpath" | "with_name")):
                return [part for piece in (owner, *node.args) for part in self._parts(piece)]
            case ast.Call() if _is_path(node):
                return [part for piece in node.args for part in self._parts(piece)]
            case ast.Name() if node.id in self._variables:
                self._used.add(node.id)
                return self._variables[node.id]
        if any(isinstance(inner, ast.Name) and inner.id == "__file__" for inner in ast.walk(node)):
            return [""]
        self.visit(node)
        return [None]

    def _add(self, parts: list[str | None]) -> None:
        while parts and not parts[0]:  # An unknown start is most often the source's own folder.
            parts = parts[1:]
        pattern = normpath(_joined(parts).removeprefix("*/"))
        # f"{name}.json" could be any file beside the app, its secrets too.
        if not has_magic(pattern.partition("/")[0].replace("[[]", "")):
            self.patterns.append(pattern)

    def _add_glob(self, node: ast.Call, pattern: str) -> None:
        owner = node.func.value if isinstance(node.func, ast.Attribute) else None
        start = ["."] if owner is None or ast.unparse(owner) == "glob" else self._parts(owner)
        if start == [""] and re.search(r"\.\w+$", pattern):  # One kind of file, beside the source itself.
            self.patterns.append(pattern)
        elif any(start):
            self._add([*start, pattern])

    def _visit_with(self, need: Need, nodes: Iterable[ast.AST]) -> None:
        outer = self._need
        self._need = "perhaps" if outer == "perhaps" else need
        self._visit_all(nodes)
        self._need = outer

    def _visit_all(self, nodes: Iterable[ast.AST]) -> None:
        for node in nodes:
            self.visit(node)


def _text(node: ast.AST) -> str | None:
    """A string as a pattern, with `*` for each gap in an f-string."""
    match node:
        case ast.Constant(value=str(text)):
            return escape(text)
        case ast.JoinedStr():
            return "".join(_text(part) or "*" for part in node.values)
    return None


def _joined(parts: list[str | None]) -> str:
    return "/".join("*" if part is None else part for part in parts if part != "")


def _called(node: ast.Call) -> str:
    return str(getattr(node.func, "attr", getattr(node.func, "id", "")))


def _is_path(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        joins_text = _called(node) == "join" and len(node.args) < 2
        return _called(node) in _JOINERS and not joins_text
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)


def _only_writes(node: ast.Call) -> bool:
    if _called(node) != "open":
        return _called(node) in _WRITERS
    modes = [*node.args[:2], *(keyword.value for keyword in node.keywords if keyword.arg == "mode")]
    return any(re.fullmatch("[wx][bt+]*|a[bt]?", _text(mode) or "") for mode in modes)
