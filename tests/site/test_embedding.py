"""The two examples of embedding: a tool that calls an HTTP API, and a form on someone's own page."""

import json
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect

from support.browser import PATIENCE_MS
from support.hosting import Host
from support.models import REAL_MODEL
from support.tabs import EXAMPLES, ask, multiply_as, tool_results
from tabcall.app import load_app
from tabcall_export import cached_bundle
from tabcall_native.blocking import run_sync
from tabcall_web import build_site


class Api(BaseHTTPRequestHandler):
    """Allows other origins only under `/open`."""

    def do_GET(self):
        found = self.path.split("/", 2)[-1] == "latest?base=USD&symbols=EUR"
        self.answer(200 if found else 404, json.dumps({"rates": {"EUR": 0.5}}).encode())

    def do_POST(self):
        self.answer(201, self.rfile.read(int(self.headers["Content-Length"]))[::-1])

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        if self.path.startswith("/open"):
            self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def exchange(api):
    return (EXAMPLES / "exchange.py").read_text("utf-8") + f"\nAPI = {api!r}\n"


def convert_in(tab, api):
    return tool_results(ask(tab, app=multiply_as("return convert(250, 'USD', 'EUR')", extra=exchange(api))))[
        0
    ]


def test_a_tool_calls_an_api_natively_and_in_the_tab(tab, api):
    [tool] = load_app(exchange(f"{api}/open"), "exchange.py").tools
    natively = run_sync(tool.call({"amount": 250, "source": "USD", "target": "EUR"}))
    assert natively == convert_in(tab, f"{api}/open") == "125.00 EUR"


def test_a_blocked_request_names_cors(tab, api):
    assert "CORS" in convert_in(tab, f"{api}/closed")
    body = f"from pyodide.http import pyfetch\nawait pyfetch('{api}/closed')"
    assert "CORS" in tool_results(ask(tab, app=multiply_as(body, keyword="async def")))[0]


def test_urlopen_posts_bytes_and_raises_on_an_error_status(tab, api):
    post = f"""from urllib.request import urlopen
with urlopen('{api}/open', bytes([0, 200, 255])) as reply:
    return [reply.status, reply.headers.get_content_type(), *reply.read()]"""
    assert json.loads(tool_results(ask(tab, app=multiply_as(post)))[0]) == [
        201,
        "application/json",
        255,
        200,
        0,
    ]
    assert "HTTP Error 404" in convert_in(tab, f"{api}/open/v0")


@pytest.mark.full
def test_a_page_may_use_a_site_at_another_origin(page, host, tmp_path):
    with Host(tmp_path) as elsewhere:
        page.goto(f"{elsewhere.url}blank.html")
        page.evaluate("async url => { window.t = await (await import(url)).load() }", f"{host.url}tabcall.js")
        assert tool_results(ask(page)) == ["42"]
    assert elsewhere.requests == ["/blank.html"]


@pytest.mark.full
def test_the_form_is_filled_in_from_a_sentence(page, tmp_path):
    shutil.copy(EXAMPLES / "form/index.html", tmp_path)
    build_site(tmp_path / "site", [EXAMPLES / "form/assistant.py"], cached_bundle(REAL_MODEL), link=True)
    with Host(tmp_path) as host:
        page.goto(host.url)
        page.get_by_role("button").click()
        expect(page.locator("#note")).to_contain_text("Filled in", timeout=PATIENCE_MS)
    fields = page.evaluate("Object.fromEntries(new FormData(booking))")
    assert fields == {"surname": "Okafor", "guests": "4", "seating": "outside"}
    assert (host.requests.count("/"), page.evaluate("navigator.serviceWorker.getRegistrations()")) == (1, [])
