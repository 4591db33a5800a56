"""The routes."""

from time import time

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from tabcall.errors import TabcallError
from tabcall.model import Model
from tabcall_native.api.chat import Chat
from tabcall_native.api.errors import respond_to_error
from tabcall_native.api.guard import Guard


def create_app(model: Model, *, queue: int, key: str = "") -> Starlette:
    """An ASGI app that holds up to `queue` requests at once. Without a `key`, it is for loopback alone."""
    card = {"id": model.name, "object": "model", "created": int(time()), "owned_by": "tabcall"}

    async def list_models(_: Request) -> Response:
        return JSONResponse({"object": "list", "data": [card]})

    async def show_model(_: Request) -> Response:
        return JSONResponse(card)

    async def explain(_: Request, error: Exception) -> Response:
        return respond_to_error(error)

    return Starlette(
        routes=[
            Route("/v1/chat/completions", Chat(model, queue), methods=["POST"]),
            Route("/v1/models", list_models),
            Route("/v1/models/{name:path}", show_model),
        ],
        middleware=[Middleware(Guard, key=key)],
        exception_handlers=dict.fromkeys([HTTPException, TabcallError, Exception], explain),
    )
