"""How a format spells calls in JSON, for the grammar and for prompts that show examples."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Syntax:
    """Calls are `opening`, then `{"name": ..., arguments_key: {...}}` joined by `separator`, then `closing`."""

    opening: str
    separator: str
    closing: str
    arguments_key: str = "arguments"
    triggers: tuple[tuple[str, str], ...]
    """Pairs of a text that shows the model has begun a call, and what comes between it and the first `{`.

    A trigger that reaches into the call, as `{"name"` does, is given with "" and counts from its `{`.
    """
    leading_triggers: tuple[tuple[str, str], ...] = ()
    """The same, for texts that begin a call only at the very start of a reply."""
