"""Driving `tabcall.js` from a page that has nothing else on it."""

import json
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"
QUESTION = "What's 6 times 7?"
SNAPSHOT = ("python-files.zip", "python-memory.bin", "tokenizer-tables.json")

_LOAD = """async (options) => {
  Object.assign(window, {progress: [], notices: [], asked: [], module: await import("./tabcall.js")});
  window.faultOf = (work) => work.then(() => null, ({name, message, line}) => ({name, message, line}));
  window.t = module.start({
    onProgress: (step) => progress.push(step),
    onNotice: (notice) => notices.push(notice),
    confirm: async (bytes, reason) => (asked.push(reason), window.answer ?? true),
    ...options,
  });
  window.outcome = undefined;
  faultOf(t.ready).then((fault) => (window.outcome = {fault}));
}"""


def begin_loading(page, **options):
    """Sets `t`, `module`, `progress`, `notices`, `asked` and `faultOf`. `confirm` gives `window.answer`."""
    page.evaluate(_LOAD, options)


def load(page, url=None, **options):
    """The load's fault, if it has one. Without `url` the page stays where it is."""
    if url:
        page.goto(f"{url}blank.html")
    begin_loading(page, **options)
    return page.wait_for_function("window.outcome").json_value()["fault"]  # Unlike `evaluate`, it times out.


def ask(page, **options):
    return page.evaluate("([question, options]) => t.run(question, options)", [QUESTION, options])


def notice_kinds(page):
    return page.evaluate("notices.map(({kind}) => kind)")


def tool_results(result):
    return [message["content"] for message in result["messages"] if message["role"] == "tool"]


def multiply_as(body, *, keyword="def", extra="", app="App([multiply])"):
    """An app file whose `multiply`, which the tiny model always calls, does `body`."""
    lines = [
        "import asyncio, os, time",
        "from pathlib import Path",
        "from tabcall import App, State, Tool",
        extra,
        f"{keyword} multiply(a: int, b: int, state: State):",
        '    """Multiply two integers."""',
        *(f"    {line}" for line in body.splitlines()),
        f"app = {app}",
    ]
    return {"file_name": "edited.py", "source": "\n".join(lines)}


def read_layout(site):
    return json.loads((site / "site.json").read_bytes())
