"""The server behind `tabcall serve`."""

import socket
import subprocess
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from support.browser import tiny_bundle
from support.building import MULTIPLY, TABCALL, serving, write_files
from tabcall_web import SiteServer


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    home = write_files(
        tmp_path_factory.mktemp("home"), {"secret": "", "site/index.html": "Hi", "site/a/b.js": ""}
    )
    (home / "site/link").symlink_to(home / "secret")
    with SiteServer(home / "site") as server:
        assert urlsplit(server.url).hostname == "127.0.0.1"
        yield urlsplit(server.url).port


def get(port, path, host="localhost"):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path, headers={"Host": host})
        return connection.getresponse()
    finally:
        connection.close()


def test_it_sends_what_threads_and_modules_need(port):
    response = get(port, "/a/b.js?v=1", f"LocalHost:{port}")
    assert response.status == 200
    assert response.getheader("Content-Type") == "text/javascript"
    assert response.getheader("Cross-Origin-Embedder-Policy") == "require-corp"


@pytest.mark.parametrize(
    "path", ["/../secret", "/%2e%2e/secret", "/..%5csecret", "/link", "/a/", "/%00", "/none"]
)
def test_it_serves_only_the_site(port, path):
    assert get(port, path).status == 404


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.other.example", "other.example@localhost", "[", ""]
)
def test_it_answers_to_no_other_name(port, host):
    assert get(port, "/", host).status == 403


def test_a_busy_port_is_named_before_any_model_is_sought(port, project):
    write_files(project, {"app.py": MULTIPLY})
    command = [*TABCALL, "serve", "app.py", "--model", "./absent", "--port", str(port), "--no-open"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert done.returncode == 1
    assert f"Cannot listen on port {port}" in done.stderr
    assert "--port" in done.stderr


def test_no_connection_is_accepted_until_the_site_is_whole(project):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        free = spare.getsockname()[1]
    knock = f"import socket\nassert socket.socket().connect_ex(('127.0.0.1', {free})) != 0"
    write_files(project, {"app.py": knock + MULTIPLY})  # An app is run in the middle of the build.
    with serving([*TABCALL, "serve", "app.py", "--model", tiny_bundle(), "--port", str(free), "--no-open"]):
        assert get(free, "/site.json").status == 200
