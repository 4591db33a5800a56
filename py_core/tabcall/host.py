"""What the core asks of whichever host it runs in, found through entry points so that it imports none."""

from functools import cache
from typing import Any

from tabcall.errors import TabcallError
from tabcall.model import Model


@cache
def provided(name: str) -> Any:
    """The object that the host registers as `name` in the group `tabcall.host`."""
    from importlib.metadata import entry_points  # Slow to import, and most pages never need it.

    for entry in entry_points(group="tabcall.host", name=name):
        return entry.load()
    raise TabcallError(
        f"{name} is not available here. In a page, use the page's model and `await agent.run(...)`. "
        "Natively, install tabcall with pip, so that its entry points are registered."
    )


def load_model(model: Any = None, *, backend: str | None = None, **options: Any) -> Model:
    """Load a hub id, or a folder with a checkpoint or a bundle, on the `onnx`, `torch` or `browser` back end.

    All take `context`; `onnx` and `browser` take `precision`; `torch` takes `device` and `dtype`.
    With `base_url` or `backend="openai"`, it is a model on a Chat Completions server, and takes `api_key`.
    Raises `ModelError`.
    """
    loaded: Model = provided("load_model")(model, backend=backend, **options)
    return loaded
