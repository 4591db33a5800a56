"""OpenAI's chat completions on any `Model`. Calls are handed back to the caller, never run."""

from tabcall.completions.promises import BrokenPromise
from tabcall.completions.replies import complete, stream
from tabcall.completions.requests import read_request

__all__ = ["BrokenPromise", "complete", "read_request", "stream"]
