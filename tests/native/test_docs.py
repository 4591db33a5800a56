"""The Python examples in the docs run. A page's blocks share one namespace."""

import ast
import inspect
import re
import sys
import types
from pathlib import Path

import pytest

import tabcall
from support.tiny import tiny_checkpoint
from tabcall_native.load import load_model

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
async def test_the_examples_run(page, monkeypatch, tmp_path):
    monkeypatch.setattr(
        tabcall, "load_model", lambda model=None, **options: load_model(tiny_checkpoint(), **options)
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    text = page.read_text("utf-8")
    for block in BLOCK.finditer(text):
        source = (
            "\n" * text.count("\n", 0, block.start(1)) + block[1]
        )  # So that a failure shows the page's line.
        outcome = eval(compile(source, page, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), vars(module))
        if inspect.iscoroutine(outcome):
            await outcome


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
