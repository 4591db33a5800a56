"""The sandbox inside the real page, under its content security policy. The tests share one tab."""

from ast import literal_eval
from base64 import b64decode

import pytest

from support.browser import new_context, tiny_bundle
from support.hosting import Host
from support.plots import bar_heights, texts
from support.sandboxed import Conversation
from support.tabs import EXAMPLES
from tabcall_web import build_site

LOST = "Variables and imports from earlier calls are gone."


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    build_site(folder := tmp_path_factory.mktemp("site"), [EXAMPLES / "plot.py"], tiny_bundle(), link=True)
    with Host(folder) as host:
        yield host


@pytest.fixture(scope="module")
def tab(chromium, host):
    with new_context(chromium) as context:
        tab = context.new_page()
        tab.on("console", lambda message: print(message.text))
        tab.goto(host.url)
        tab.evaluate("tabcall.then(() => null)")
        yield tab


@pytest.fixture(scope="module")
def python(tab):
    return Conversation(tab)


def frames(tab):
    return tab.locator("iframe").count()


def test_nothing_loads_before_it_is_used(tab, host, python):
    def loaded(name):
        return any(name in path for path in host.requests)

    assert (frames(tab), loaded("catalogue.json")) == (0, False)
    assert python("print('ready')\nbig = 7203948576102938471\nbig + 1") == "ready\n7203948576102938472"
    assert (frames(tab), loaded("catalogue.json"), loaded("numpy")) == (1, True, False)


def test_variables_last_through_an_error(python):
    python("kept = 6")
    assert python("kept / 0").endswith("line 1: kept / 0\nZeroDivisionError: division by zero")
    assert python("kept * 7") == "42"


def test_bars_have_the_heights_asked_for_and_loading_is_not_timed(python):
    assert python("import matplotlib.pyplot as plt", seconds=1) == "The code ran and printed nothing."
    python("plt.bar(['apples', 'pears', 'debt'], [3, 7.25, -2])\nplt.title('Fruit')\nplt.show()")
    [image] = python.result["images"]
    svg = b64decode(image["data"])
    assert image["media_type"] == "image/svg+xml"
    assert bar_heights(svg) == pytest.approx([3, 7.25, -2], abs=1e-4)
    assert {"apples", "pears", "debt", "Fruit"} <= set(texts(svg))


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import pandas", "pandas is not available"),
        ("import requests", "No module named 'requests'"),
        ("import matplotlib.pyplot as plt\nplt.imshow([[1]])", "imshow (and matshow) is not available"),
    ],
)
def test_what_is_missing_is_named(python, code, message):
    assert message in python(code)


@pytest.mark.full
def test_time_zones_load_when_they_are_asked_for(python):
    code = (
        "import datetime, zoneinfo\nzoneinfo.ZoneInfo('Europe/Paris').tzname(datetime.datetime(2024, 7, 1))"
    )
    assert python(code) == "'CEST'"


def test_files_go_in_and_come_back(tab, python):
    code = (
        "import os\nos.remove('old.txt')\nos.mkdir('out')\n"
        "open('out/größe.bin', 'wb').write(open('data/in.bin', 'rb').read()[::-1])"
    )
    reply = python(code, files={"data/in.bin": [0, 255, 13, 10], "old.txt": [1]})
    assert reply == "4\nFiles written: out/, out/größe.bin\nFiles deleted: old.txt"
    assert python.files() == {"data": None, "data/in.bin": [0, 255, 13, 10], "out": None} | {
        "out/größe.bin": [10, 13, 255, 0]
    }
    assert python("os.listdir()", files={"new.txt": []}) == "['new.txt']"


def test_too_much_writing_saves_nothing_and_can_be_undone(python):
    reply = python("import os\nfor n in range(2001): open(str(n), 'w').close()", files={})
    assert ("No file was saved" in reply, "2,000 files" in reply, python.files()) == (True, True, {})
    assert python("for n in range(1, 2001): os.remove(str(n))") == "Files written: 0"


REQUESTS = {
    "fetch": "fetch(at, {mode: 'no-cors'})",
    "xhr": "(() => { const r = new XMLHttpRequest(); r.open('GET', at, false); r.send() })()",
    "socket": "settled(new WebSocket(at.replace('http', 'ws')))",
    "events": "settled(new EventSource(at))",
    "import": "import(at)",
    "font": "new FontFace('f', `url(${at})`).load()",
    "worker": "settled(new Worker(`data:text/javascript,fetch('${at}').finally(() => postMessage(0))`))",
}
STORES = {
    "indexedDB": "indexedDB.databases()",
    "caches": "caches.keys()",
    "files": "navigator.storage.getDirectory()",
    "locks": "navigator.locks.query()",
}


def attempts(server):
    """A JavaScript module that tries each request and store, and exports the names of those that worked."""
    tries = ", ".join(f"{name}: async (at) => {code}" for name, code in (REQUESTS | STORES).items())
    return f"""
      const settled = (it) => new Promise((resolve) => {{ it.onerror = it.onmessage = resolve; }});
      export const worked = [];
      for (const [name, attempt] of Object.entries({{{tries}}})) {{
        await attempt("{server}" + name).then(() => worked.push(name), () => {{}});
      }}"""


def test_the_code_reaches_neither_a_server_nor_storage(tab, python, tmp_path):
    with Host(tmp_path) as server:
        # By Python's sockets, and by JavaScript in the one kind of worker that the policy lets it start.
        code = f"""
import js, urllib.request
try:
    urllib.request.urlopen("{server.url}python", timeout=1)
except OSError:
    pass
source = {attempts(server.url)!r} + "; postMessage(worked)"
reports = []
worker = js.Worker.new("data:text/javascript," + js.encodeURIComponent(source), type="module")
worker.onmessage = lambda event: reports.append(list(event.data))
[name for name in ("document", "localStorage", "parent") if hasattr(js, name)], js.origin"""
        assert python(code) == "([], 'null')"
        [worked] = next(filter(None, (literal_eval(python("reports")) for _ in range(200))))
        assert not STORES.keys() & set(worked)
        assert server.requests == []

        # From an ordinary page the same attempts all get through, so the silence is the sandbox's doing.
        with tab.context.new_page() as ordinary:
            ordinary.goto(f"{server.url}blank.html")
            script = "s => import(URL.createObjectURL(new Blob([s], {type: 'text/javascript'})))"
            assert STORES.keys() <= set(ordinary.evaluate(script, attempts(server.url))["worked"])
        assert {f"/{name}" for name in REQUESTS} <= set(server.requests)


def test_a_huge_allocation_ends_with_a_message(python):
    assert python("bytearray(1500 * 2**20)").endswith("MemoryError")
    assert python("def fill():\n    a = []\n    while True: a.append(bytearray(10**8))\nfill()").endswith(
        "MemoryError"
    )
    assert "No space left" in python("with open('/tmp/f', 'wb') as f:\n    while True: f.write(bytes(10**8))")
    assert python("len(bytearray(10**8))") == "100000000"


def test_an_endless_loop_ends_with_a_message_and_a_working_page(tab, python):
    python("before = 1")
    assert python("while True: pass", seconds=1).endswith(f"stopped at its time limit of 1 s. {LOST}")
    assert frames(tab) == 0
    assert python("'before' in dir()") == "False"
    (box := tab.get_by_role("textbox").first).press_sequentially("Still here")
    assert box.input_value() == "Still here"


@pytest.mark.full
def test_stop_ends_the_code(tab, python):
    python("1")
    assert python.stop("while True: pass")["finish_reason"] == "cancelled"
    tab.wait_for_selector("iframe", state="detached")
    assert python("2") == f"Python was restarted before this call. {LOST}\n2"


@pytest.mark.full
def test_conversations_share_nothing(tab, python):
    python("import builtins\nbuiltins.secret = 1")
    assert Conversation(tab)("secret").endswith("NameError: name 'secret' is not defined")
    assert python("secret") == "1"


@pytest.mark.full
@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import os\nos._exit(1)", "Python crashed"),
        ("a = []\nwhile True: a.append([1] * 100)", "ran out of memory"),
        ("import js\njs.close()", "stopped answering"),
        ("import json\njson.dumps = lambda reply: '[1]'", "reply that cannot be read"),
        (
            "from tabcall_sandbox.guest import guest\nguest().collect = lambda: {'files': {'../x.py': ''}}",
            "'../x.py' is not a usable file name",
        ),
    ],
)
def test_a_broken_interpreter_is_reported_and_replaced(python, code, message):
    reply = python(code, files={})
    assert (message in reply, reply.endswith(LOST), python.files()) == (True, True, {})
    assert python("1") == "1"
