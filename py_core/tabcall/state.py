"""A conversation's state is JSON, so that it is the same natively as after a page has stored it."""

import json
from collections.abc import Mapping
from typing import Any

from tabcall.errors import RequestError


def copy_state(state: Mapping[str, Any]) -> dict[str, Any]:
    """The state as JSON would bring it back. Raises `RequestError`."""
    try:
        copy: dict[str, Any] = json.loads(json.dumps({**state}, allow_nan=False))
    except (TypeError, ValueError, RecursionError) as error:
        raise RequestError(
            f"state must be a dict of JSON values ({error}). Use lists, dicts and scalars."
        ) from None
    return copy
