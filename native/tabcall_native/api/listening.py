"""The socket, and uvicorn on it."""

import socket

import uvicorn
from starlette.types import ASGIApp

from tabcall.errors import TabcallError
from tabcall_native.addresses import is_loopback

_GRACE_SECONDS = 5


def listen(host: str, port: int, *, has_key: bool) -> tuple[socket.socket, str]:
    """A listening socket, and the base URL for its clients. Raises `TabcallError`."""
    if not (has_key or is_loopback(host)):
        raise TabcallError(
            f"On {host!r}, other machines could use the model, so the server needs a key. "
            "Set TABCALL_API_KEY to a long random text, or leave out --host."
        )
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise TabcallError(
            f"Cannot listen on {name}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    # Connections inherit it. asyncio sets it only on its own sockets, and without it a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener, f"http://{name}:{listener.getsockname()[1]}/v1"


def serve(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until a signal comes, and then give unfinished replies a few seconds."""
    config = uvicorn.Config(
        app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
    )
    uvicorn.Server(config).run([listener])
