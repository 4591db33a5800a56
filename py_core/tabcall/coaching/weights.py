"""How far the question's own words may overrule the model. docs/accuracy.md says what each rule adds."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True, kw_only=True)
class Weights:
    """In logits: by how much the model must prefer its own choice to keep it. Zero switches a rule off."""

    call: float = 1.0
    """For a call over talk, for each point by which a tool matches the question."""
    name: float = 5.0
    """For that tool over another, for each such point."""
    more: float = inf
    """For one more call, or for none. SmolLM2-360M is sure either way, and as often wrong."""
    successor: float = 14.0
    """For the next of several like values, in a further call."""
    named: float = 4.0
    """For an enum's member, or a flag's state, that the question names."""
    listed: float = 10.0
    """For just the named members in a list, which a small model fills with all that it may hold."""
    figure: float = 5.0
    """For a figure that the question gives in the argument's unit."""
    forgotten: float = 6.0
    """For an optional argument that has such a figure, over closing the call without it."""
    key: float = 8.0
    """For an argument that the tool has and that is not yet given."""
    invented: float = 0.95
    """Not in logits: the probability under which an optional value that nobody said is taken back."""
