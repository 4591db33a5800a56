"""`tabcall api`: a model behind OpenAI's Chat Completions protocol."""

from tabcall_native.api.app import create_app
from tabcall_native.api.listening import listen, serve

__all__ = ["create_app", "listen", "serve"]
