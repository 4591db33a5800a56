"""Built and served sites, in a browser."""

import shutil
import sys
from importlib.util import find_spec

from support.browser import tiny_bundle
from support.building import MULTIPLY, TABCALL, needing, serving, write_files
from support.tiny import answer

STATIC_SERVER = [sys.executable, "-u", "-m", "http.server", "0", "--bind", "127.0.0.1"]
ROMAN = '''
import roman
from scale import FACTOR


def multiply(a: int, b: int) -> int:
    """Multiply two whole numbers."""
    return roman.fromRoman(roman.toRoman(a * b)) * FACTOR
'''
SCALE = "from pathlib import Path\nFACTOR = int((Path(__file__).parent / 'data' / 'factor.txt').read_text())"


def ask(page, prompt):
    return page.evaluate("prompt => tabcall.then(t => t.run(prompt))", prompt)


def test_an_app_with_a_package_from_pypi_works_under_a_sub_path_and_then_offline(project, build, page):
    assert find_spec("roman") is None
    files = {"app.py": needing("roman==5.2") + ROMAN, "scale.py": SCALE, "data/factor.txt": "10"}
    write_files(project, files)
    build(output="www/team/demo")
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))

    with serving(STATIC_SERVER, cwd=project / "www") as origin:
        page.goto(f"{origin}team/demo/")
        page.wait_for_function("() => crossOriginIsolated && 'tabcall' in window")  # It reloads itself once.
        result = ask(page, "What's 6 times 7?")
    assert [(call["name"], call["arguments"]) for call in result["tool_calls"]] == [
        ("multiply", {"a": 6, "b": 7})
    ]
    assert result["output"] == answer(420)

    page.reload()
    assert ask(page, "Multiply 12 by 34.")["output"] == answer(4080)
    assert any("roman-5.2" in url for url in requests)
    ours = (f"{origin}team/demo/", f"blob:{origin}", "data:")
    assert [url for url in requests if not url.startswith(ours)] == []


def test_the_weights_may_be_at_another_origin(project, build, page):
    write_files(project, {"app.py": MULTIPLY})
    shutil.copytree(tiny_bundle(), project / "weights/tiny")
    allowing_cors = (
        "from http.server import *\n"
        "class Handler(SimpleHTTPRequestHandler):\n"
        "    def end_headers(self):\n"
        "        self.send_header('Access-Control-Allow-Origin', '*')\n"
        "        super().end_headers()\n"
        "server = ThreadingHTTPServer(('127.0.0.1', 0), Handler)\n"
        "print(f'http://127.0.0.1:{server.server_port}/', flush=True)\n"
        "server.serve_forever()"
    )
    with serving([sys.executable, "-c", allowing_cors], cwd=project / "weights") as elsewhere:
        build("--model-url", f"{elsewhere}tiny/")
        with serving(STATIC_SERVER, cwd=project / "site") as url:
            page.goto(url)
            page.wait_for_function("() => crossOriginIsolated && 'tabcall' in window")
            assert ask(page, "What's 6 times 7?")["output"] == answer(42)


def test_saving_reloads_the_tools_but_not_the_model(project, page):
    source = "import scale" + MULTIPLY.replace("a * b", "a * b * scale.FACTOR")
    write_files(project, {"app.py": source, "scale.py": "FACTOR = 1"})
    workers = []
    page.on("worker", lambda worker: workers.append(worker.url.rpartition("/")[2]))

    def answers(number):
        """An answer may be cut short while Python restarts."""
        script = "tabcall.then(t => t.run('Multiply 6 by 7.')).then(result => result.output, () => null)"
        for _ in range(120):
            if page.evaluate(script) == answer(number):
                return True
            page.wait_for_timeout(500)
        return False

    with serving([*TABCALL, "serve", "app.py", "--model", tiny_bundle(), "--port", "0", "--no-open"]) as url:
        page.goto(url)
        assert answers(42)
        write_files(project, {"app.py": "def broken(:"})
        page.get_by_text("app.py, line 1: SyntaxError").first.wait_for()
        assert answers(42)
        write_files(project, {"app.py": source.replace("a * b", "1 + a * b")})
        assert answers(43)
        write_files(project, {"scale.py": "FACTOR = 100"})
        assert answers(4201)
    assert workers.count("model-worker.js") == 1
