"""Whether a string fits a schema's `pattern` or `format`."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from tabcall.errors import ToolDefinitionError

LOCAL_TIME = "x-local-time"
"""Our own keyword, for Python's `time` and `datetime`, which need no offset."""

_DATE = r"(?P<date>\d{4}-\d\d-\d\d)"
_HOUR_AND_MINUTE = r"([01]\d|2[0-3]):[0-5]\d"
_SECOND = r":[0-5]\d(\.\d+)?"
_OFFSET = rf"Z|[+-]{_HOUR_AND_MINUTE}"
_TIME = rf"{_HOUR_AND_MINUTE}{_SECOND}({_OFFSET})"
_LOCAL_TIME = rf"{_HOUR_AND_MINUTE}({_SECOND})?({_OFFSET})?"
_FORMATS = {
    "date": _DATE,
    "time": _TIME,
    "date-time": f"{_DATE}T{_TIME}",
    "uuid": r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}",
}
_LOCAL_FORMATS = _FORMATS | {"time": _LOCAL_TIME, "date-time": f"{_DATE}[T ]{_LOCAL_TIME}"}


def fits_format(name: str, text: str, *, local_time: bool) -> bool:
    """Times follow RFC 3339, or with `local_time` may lack seconds and offset. Unknown formats pass."""
    if name not in _FORMATS:
        return True
    match = re.fullmatch((_LOCAL_FORMATS if local_time else _FORMATS)[name], text, re.ASCII | re.IGNORECASE)
    if match and "date" in match.groupdict():
        try:
            date.fromisoformat(match["date"])
        except ValueError:
            return False
    return match is not None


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
        compiled = re.compile(re.sub(r"(?<!\\)\$$", r"\\Z", pattern))
    except re.error as error:
        raise ToolDefinitionError(
            f"The pattern {pattern!r} is not a regular expression: {error}. Correct it."
        ) from None
    return lambda text: compiled.search(text) is not None
