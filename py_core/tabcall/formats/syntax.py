"""How a format spells calls in JSON, for the grammar and for prompts that show examples."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class Syntax:
    """Calls are `opening`, `{"name": ..., arguments_key: {...}}` joined by `separator`, then `closing`."""

    opening: str
    separator: str
    closing: str
    arguments_key: str = "arguments"
    trigger: str | None
    """The start of that text which shows that the model has begun a call.

    None where calls are bare JSON: only a reply that starts by naming a real tool is then one.
    """
    lead_in: str = ""
    """What a model may write before a bare call."""
