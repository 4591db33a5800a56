"""Errors in OpenAI's shape, with its status codes."""

import json
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import Response

from tabcall.completions import BrokenPromise
from tabcall.errors import ContextOverflow, RequestError, TabcallError

_CODES = {401: "invalid_api_key", 413: "request_too_large", 429: "rate_limit_exceeded"}


def describe(error: Exception) -> tuple[int, dict[str, Any]]:
    """The status and the body for `error`."""
    message, param, code = str(error), None, None
    match error:
        case HTTPException(status_code=404 | 405 as status):
            message = "This server has only POST /v1/chat/completions and GET /v1/models."
        case HTTPException(status_code=status):
            message, code = error.detail, _CODES.get(status)
        case ContextOverflow():
            status, param, code = 400, "messages", "context_length_exceeded"
        case RequestError():
            status, param = 400, error.option
        case BrokenPromise():  # Not a 5xx, which clients send again, only to get the same reply.
            status, code = 422, "invalid_model_output"
        case TabcallError():
            status = 500
        case _:
            status, message = 500, "The server failed unexpectedly. Its log has the cause."
    kind = "server_error" if status >= 500 else "requests" if status == 429 else "invalid_request_error"
    return status, {"error": {"message": message, "type": kind, "param": param, "code": code}}


def respond_to_error(error: Exception) -> Response:
    status, body = describe(error)
    return respond(body, status, dict(error.headers or {}) if isinstance(error, HTTPException) else None)


def respond(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """JSON in ASCII. Starlette's own fails on half of a surrogate pair, which an error may quote."""
    return Response(json.dumps(body), status, headers, "application/json")
