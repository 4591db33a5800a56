"""A Chat Completions server on loopback that gives prepared responses, faulty ones included."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


@dataclass
class Response:
    body: str
    status: int = 200
    media_type: str = "application/json"
    missing: int = 0
    """How many bytes are promised but never sent."""


def failure(status, message="It failed.", **fields):
    return Response(json.dumps({"error": {"message": message, **fields}}), status)


def models(*names):
    return Response(json.dumps({"data": [{"id": name} for name in names]}))


def streamed(*deltas, ending="stop", then=(), missing=0):
    """A reply of these deltas, followed by the chunks in `then`. With no `ending`, it just breaks off."""
    choices = [{"delta": delta} for delta in deltas] + [{"finish_reason": ending}] * bool(ending)
    chunks = [*({"choices": [{"index": 0, **choice}]} for choice in choices), *then]
    lines = [*map(json.dumps, chunks), *["[DONE]"] * bool(ending)]
    return Response("".join(f"data: {line}\n\n" for line in lines), 200, "text/event-stream", missing)


def words(text):
    return streamed({"content": text})


def piece(arguments, name=None, id=None, index=0):
    return {"tool_calls": [{"index": index, "id": id, "function": {"name": name, "arguments": arguments}}]}


def calling(name, **arguments):
    return streamed(piece(json.dumps(arguments), name, "call_1"), ending="tool_calls")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.do_GET()

    def do_GET(self):
        self.server.keys.append(self.headers["Authorization"])
        response = self.server.responses.pop(0)
        self.send_response(response.status)
        self.send_header("Content-Type", response.media_type)
        self.send_header("Content-Length", len(response.body.encode()) + response.missing)
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(response.body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def mock_server():
    """Add to its `responses`, and point a client at its `url`. It keeps requests' `bodies` and `keys`."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.responses, server.bodies, server.keys = [], [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
