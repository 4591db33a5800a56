"""A server's address and its key, which goes to that server and into no message."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from textwrap import shorten
from typing import TypeVar
from urllib.parse import SplitResult, urlsplit

from openai import APIConnectionError, APIError, APIStatusError, AsyncOpenAI, OpenAI

from tabcall.errors import ContextOverflow, ModelError
from tabcall_native.addresses import is_loopback

Client = TypeVar("Client", OpenAI, AsyncOpenAI)

_OPENAI = "https://api.openai.com/v1"
_OVERFLOWS = {"context_length_exceeded", "exceed_context_size_error"}
"""OpenAI's code, and llama.cpp's type."""
_CURES = {
    401: "Pass `api_key`, or set OPENAI_BASE_URL to this address and OPENAI_API_KEY to its key.",
    404: "Check the model's name, and that the address ends in /v1.",
    429: "It is busy, or a quota is used up. Try again later.",
}


class Endpoint:
    """Takes from the environment what it is not given. Raises `ModelError` without an address or a key."""

    def __init__(self, base_url: str | None = None, api_key: str | None = None) -> None:
        usual_url, usual_key = os.environ.get("OPENAI_BASE_URL"), os.environ.get("OPENAI_API_KEY")
        if not (base_url or usual_url or (api_key or usual_key or "").strip()):
            raise ModelError(
                "The openai back end needs an address or a key. Give --base-url (`base_url` in Python), "
                "such as http://127.0.0.1:8080/v1, or set OPENAI_API_KEY to use OpenAI's own service."
            )
        self._url = _split(base_url or usual_url or _OPENAI)
        # The environment's key was issued for the environment's address, so no other machine is shown it.
        if is_loopback(self._url.hostname) or self._url[:2] == _split(usual_url or _OPENAI)[:2]:
            api_key = api_key or usual_key
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ModelError("The key has a character that no HTTP header can hold. Copy it again.")

    def __str__(self) -> str:
        return self._url.geturl()

    @property
    def is_openai(self) -> bool:
        return f".{self._url.hostname}".endswith(".api.openai.com")

    def client(self, kind: type[Client]) -> Client:
        """The official client. It tries a refused connection, a 429 and a 5xx twice more."""
        return kind(base_url=str(self), api_key=self._key or "none")  # It insists on some key.

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn the client's errors into ours. Their causes are dropped, because those may hold the key."""
        try:
            yield
        except APIConnectionError as error:
            raise ModelError(
                f"The connection to {self} failed: {self._quote(str(error.__cause__ or '') or error)} "
                "Check that the server is running there, and try again."
            ) from None
        except APIError as error:
            status = error.status_code if isinstance(error, APIStatusError) else 0
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.message
            kind = ContextOverflow if _OVERFLOWS & {str(error.code), str(error.type)} else ModelError
            raise kind(
                f"The server at {self} answered {status or 'with an error'}: {self._quote(said)} "
                + _CURES.get(status, "Correct what it names, or see its log.")
            ) from None
        except (ValueError, TypeError, AttributeError) as error:  # The client checks no reply's shape.
            raise ModelError(
                f"The server at {self} gave no usable reply: {self._quote(error)} "
                "Try again, and check that it serves Chat Completions at that address."
            ) from None

    def _quote(self, said: object) -> str:
        """A server's words on one line. Some repeat the key that they refuse."""
        text = re.sub(rf"(?<!\w){re.escape(self._key)}(?!\w)", "[key]", str(said)) if self._key else str(said)
        line = "".join(each if each.isprintable() else " " for each in text[:1000])
        return shorten(line, 400, placeholder=" ...").rstrip(".") + "."


def _split(address: str) -> SplitResult:
    """An address is shown in messages and in the client's log, so one that may hold a secret is refused."""
    with suppress(ValueError):
        url = urlsplit(address := address.strip())
        plain = address.isprintable() and not set("@?# ") & set(address)
        if plain and url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return url
    raise ModelError(
        "The server's address must be an HTTP URL with no password or query. "
        "Write it like http://127.0.0.1:8080/v1, and put any key in OPENAI_API_KEY."
    )
