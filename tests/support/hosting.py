"""A static host as plain, and when asked as unreliable, as those on the internet."""

from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from threading import Event, Thread
from urllib.parse import unquote, urlsplit

from tabcall_web.server import ISOLATION

BLANK = "<!doctype html><title>Blank</title><link rel=icon href=data:,><body>"


class Host:
    """Serves `folder` under `prefix`, with 404 elsewhere, and an empty page as `blank.html`.

    `faults[name]` lists what goes wrong with the next requests for the file of that name: `"drop"`, `"hang"`,
    `"damage"`, `"page"` or `"missing"`. `preludes[name]` is JavaScript to put before a script.
    """

    def __init__(self, folder, *, prefix="/", isolated=True):
        self.folder, self.prefix, self.isolated = folder, prefix, isolated
        self.requests, self.faults, self.preludes = [], defaultdict(list), {}
        self.closed = Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.host = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{prefix}"
        Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def count(self, name):
        return sum(path.endswith(name) for path in self.requests)

    def close(self):
        self.closed.set()
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host, path = self.server.host, unquote(urlsplit(self.path).path)
        host.requests.append(path)
        file = host.folder / (path.removeprefix(host.prefix) or "index.html")
        fault = host.faults[file.name].pop(0) if host.faults[file.name] else None
        with suppress(ConnectionError):
            if not path.startswith(host.prefix) or fault == "missing":
                self.send_error(404)
            elif file.name == "blank.html" or fault == "page":
                self._send(BLANK.encode(), "text/html")
            elif not file.is_file():
                self.send_error(404)
            else:
                data = host.preludes.get(file.name, "").encode() + file.read_bytes()
                # Like many hosts, it knows neither .mjs nor .wasm.
                known = file.suffix in (".html", ".js", ".css")
                self._send(data, guess_type(file)[0] if known else "application/octet-stream", fault)

    def _send(self, data, kind, fault=None):
        host, half = self.server.host, len(data) // 2
        self.send_response(200)
        headers = {"Content-Type": kind, "Content-Length": len(data), "Access-Control-Allow-Origin": "*"}
        for name, value in (headers | (ISOLATION if host.isolated else {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[:half])
        if fault == "hang":
            host.closed.wait()
        elif fault != "drop":
            self.wfile.write(bytes([data[half] ^ 1]) + data[half + 1 :] if fault == "damage" else data[half:])

    def log_message(self, *_):
        pass
