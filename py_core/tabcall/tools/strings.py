"""Whether a string fits a schema's `pattern` or `format`."""

import re
from collections.abc import Callable
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from tabcall.errors import ToolDefinitionError
from tabcall.grammar.patterns import CLOCK, DATE, FORMATS, OFFSET, SECOND, in_python_syntax

LOCAL_TIME = "x-local-time"
"""Our own keyword, for Python's `time` and `datetime`, which need no offset."""

_LOCAL_CLOCK = f"{CLOCK}({SECOND})?({OFFSET})?"
_LOCAL_FORMATS = FORMATS | {"time": _LOCAL_CLOCK, "date-time": f"{DATE}[T ]{_LOCAL_CLOCK}"}


def fits_format(name: str, text: str, *, local_time: bool) -> bool:
    """Times follow RFC 3339, or with `local_time` may lack seconds and offset. Unknown formats pass."""
    pattern = (_LOCAL_FORMATS if local_time else FORMATS).get(name)
    return pattern is None or re.fullmatch(pattern, text, re.ASCII | re.IGNORECASE) is not None


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], bool]:
    r"""A search for `pattern`. Raises `ToolDefinitionError` if it is no regular expression.

    Pydantic's engine comes first: it takes linear time, knows `\p{L}`, and does not let `$` match before
    a final newline. Python's is for the lookarounds and back references that it lacks.
    """
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except SchemaError:
        pass
    try:
        compiled = re.compile(re.sub(r"(?<!\\)\$$", r"\\Z", in_python_syntax(pattern)))
    except re.error as error:
        raise ToolDefinitionError(
            f"The pattern {pattern!r} is not a regular expression: {error}. Correct it."
        ) from None
    return lambda text: compiled.search(text) is not None
