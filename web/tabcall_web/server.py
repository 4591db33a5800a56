"""A static server for one site, on this machine alone."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any, BinaryIO, Self

from tabcall.errors import TabcallError
from tabcall_web.hosts import ISOLATION

_LOOPBACK = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # Or each small file waits 40 ms for the acknowledgement of its headers.
    # Windows takes these from its registry, where they are often wrong.
    extensions_map = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}  # noqa: RUF012

    def send_head(self) -> BinaryIO | None:
        # Any other name is another site's, pointed at this machine so that its pages may read ours.
        if not re.fullmatch(r"(?i)(127\.0\.0\.1|localhost)(:\d+)?", self.headers["Host"] or ""):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this site as localhost")
        elif not self._is_in_site(self.translate_path(self.path)):
            self.send_error(HTTPStatus.NOT_FOUND)
        else:
            return super().send_head()
        return None

    def _is_in_site(self, path: str) -> bool:
        return "\0" not in path and Path(path).resolve().is_relative_to(self.directory)

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        for name, value in (ISOLATION | {"Cache-Control": "no-store"}).items():
            self.send_header(name, value)
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    allow_reuse_address = sys.platform != "win32"  # There it would let two servers share a port.

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A tab may close in the middle of a file.
            super().handle_error(request, client_address)


class SiteServer:
    """Serves `folder` at `url` from a thread, until it is closed. Port 0 is any free one."""

    def __init__(self, folder: Path, port: int = 0) -> None:
        with _explaining(port):
            self._server = _Server((_LOOPBACK, port), partial(_Handler, directory=folder.resolve()))
        self.url = f"http://{_LOOPBACK}:{self._server.server_port}/"
        Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def require_free_port(port: int) -> None:
    """Raise the `TabcallError` that a `SiteServer` would, without accepting any connection."""
    with _explaining(port), _Server((_LOOPBACK, port), _Handler, bind_and_activate=False) as probe:
        probe.server_bind()


@contextmanager
def _explaining(port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, OverflowError) as error:
        raise TabcallError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from None
