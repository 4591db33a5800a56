"""How far the question's own words may overrule the model. docs/accuracy.md says what each rule adds."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True, kw_only=True)
class CallOdds:
    """A logistic fit: what each sign adds to the log odds that a first call was wanted."""

    base: float = 1.3
    sure: float = 0.55
    """For each logit by which the model preferred a call to talk."""
    name: float = 3.2
    """If the question has all the words of the tool's name."""
    near: float = 0.0
    """If it has only some of them, which tempts a model to a tool on the same topic."""
    used: float = 0.35
    """For each of up to three names and numbers of the question that the call uses."""
    unsaid: float = -3.0
    """If nobody said any of the required values."""
    guessed: float = -1.2
    """For each of up to two nats by which the required values surprised the model."""
    asks: float = -1.25
    """If it is a question, which words may answer, and not an order, which needs a tool."""
    foreign: float = 0.0
    """If what it asks for has a word that neither a tool nor the call has."""


@dataclass(frozen=True, kw_only=True)
class Weights:
    """In logits: by how much the model must prefer its own choice to keep it. Zero switches a rule off.

    The defaults were fitted to SmolLM2-360M.
    """

    call: float = 1.0
    """For a call over talk, for each point by which a tool matches the question."""
    name: float = 5.0
    """For that tool over another, for each such point."""
    more: float = inf
    """For one more call, or for none. SmolLM2-360M is sure either way, and as often wrong."""
    clear: float = 0.0
    """The log odds, for one more call or against, under which that choice is left to the model."""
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
    hinted: float = 0.0
    """For going on, where the question hints at an optional argument, over closing the call."""
    crossed: float = 0.0
    """For the pairs that are left of two lists, over closing the calls."""
    key: float = 8.0
    """For an argument that the tool has and that is not yet given."""
    invented: float = 0.95
    """Not in logits: the probability under which an optional value that nobody said is taken back."""
    odds: CallOdds = CallOdds()
    """Whether a first call is kept."""
