"""What an argument may be: a JSON value, in which an object with one `$` key is a rule."""

import json
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

Pattern: TypeAlias = Any

_IGNORED_IN_TEXT = re.compile(r"[ ,./\-_*^]")


def fits(value: Any, pattern: Pattern) -> bool:
    """Text is compared as BFCL compares it, and 2 equals 2.0, except under `$exact`."""
    match pattern:
        case {"$any": _}:
            return True
        case {"$optional": inner}:
            return fits(value, inner)
        case {"$one_of": options}:
            return any(fits(value, option) for option in options)
        case {"$exact": exact}:
            return json.dumps(value, sort_keys=True) == json.dumps(exact, sort_keys=True)
        case dict():
            return isinstance(value, dict) and not misfits(value, pattern)
        case list():
            return isinstance(value, list) and len(value) == len(pattern) and all(map(fits, value, pattern))
        case str():
            return isinstance(value, str) and _loosely(value) == _loosely(pattern)
    return bool(value == pattern) and isinstance(value, bool) == isinstance(pattern, bool)


def misfits(fields: Mapping[str, Any], patterns: Mapping[str, Pattern]) -> list[str]:
    """A sentence for each field that is wrong, missing or not wanted."""
    faults = [f"{key} should be left out." for key in fields if key not in patterns]
    for key, pattern in patterns.items():
        if key not in fields:
            faults += [] if _is_optional(pattern) else [f"{key} is missing."]
        elif not fits(fields[key], pattern):
            faults.append(f"{key} is {_json(fields[key])}, and should be {describe(pattern)}.")
    return faults


def describe(pattern: Pattern) -> str:
    match pattern:
        case {"$any": _}:
            return "anything"
        case {"$optional": inner}:
            return f"{describe(inner)} or left out"
        case {"$one_of": options}:
            return " or ".join(map(describe, options)) or "nothing"
        case {"$exact": exact}:
            return _json(exact)
        case dict():
            return f"{{{describe_fields(pattern)}}}"
        case list():
            return f"[{', '.join(map(describe, pattern))}]"
    return _json(pattern)


def describe_fields(patterns: Mapping[str, Pattern]) -> str:
    return ", ".join(f"{key}={describe(pattern)}" for key, pattern in patterns.items())


def require_known_rules(pattern: Pattern) -> None:
    """Raise `ValueError` for a misspelt rule, which as a plain object would fail every reply."""
    match pattern:
        case {"$any": True, **rest} | {"$exact": _, **rest} if not rest:
            pass
        case {"$optional": inner, **rest} | {"$one_of": [_, *_] as inner, **rest} if not rest:
            require_known_rules(inner)
        case dict() if any(key.startswith("$") for key in pattern):
            raise ValueError(
                f"{_json(pattern):.80} is no rule. Use one of "
                '{"$one_of": [...]}, {"$optional": ...}, {"$exact": ...} and {"$any": true}.'
            )
        case dict() | list():
            for part in pattern.values() if isinstance(pattern, dict) else pattern:
                require_known_rules(part)


def examples(pattern: Pattern) -> list[Any]:
    """Values that fit, which between them take every choice. There are none where `$any` leaves it open."""
    match pattern:
        case {"$any": _}:
            return []
        case {"$optional": inner}:
            return examples(inner)
        case {"$one_of": options}:
            found = [examples(option) for option in options]
            return [value for values in found for value in values] if all(found) else []
        case {"$exact": exact}:
            return [exact]
        case dict():
            return [dict(zip(pattern, values, strict=True)) for values in examples(list(pattern.values()))]
        case list():
            parts = [examples(part) for part in pattern]
            turns = max(map(len, parts), default=1) if all(parts) else 0
            return [[part[turn % len(part)] for part in parts] for turn in range(turns)]
    return [pattern]


def _is_optional(pattern: Pattern) -> bool:
    return isinstance(pattern, dict) and "$optional" in pattern


def _loosely(text: str) -> str:
    return _IGNORED_IN_TEXT.sub("", text).lower().replace("'", '"')


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
