"""Who may ask. Any page that the user has open can send requests to loopback."""

from dataclasses import dataclass
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from tabcall_native.addresses import is_loopback
from tabcall_native.api.errors import respond_to_error


@dataclass(frozen=True, repr=False)
class Guard:
    app: ASGIApp
    key: str

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope)) if scope["type"] == "http" else None
        await (respond_to_error(refusal) if refusal else self.app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> HTTPException | None:
        if "origin" in headers and not _is_here(headers["origin"]):
            return HTTPException(403, "The Origin is another site. Call this server from a program.")
        if self.key:  # A page that points its own name at this machine lacks the key, so any Host will do.
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not compare_digest(given.encode("latin-1"), self.key.encode()):
                cure = "Send the server's TABCALL_API_KEY as `Authorization: Bearer KEY`."
                return HTTPException(
                    401, f"The key is missing or wrong. {cure}", {"WWW-Authenticate": "Bearer"}
                )
        elif not _is_here(f"//{headers.get('host', '')}"):
            cure = "Use 127.0.0.1 or localhost, or start the server with TABCALL_API_KEY."
            return HTTPException(403, f"The Host is not this machine. {cure}")
        return None


def _is_here(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False
