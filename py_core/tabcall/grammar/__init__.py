"""A byte-level grammar that keeps a model's tool calls inside their JSON schemas."""

from tabcall.grammar.rules import Rule, choice, literal, repeat, sequence
from tabcall.grammar.state import State, start
from tabcall.grammar.values import accepts, json_value, require_satisfiable
from tabcall.grammar.vocabulary import Vocabulary

__all__ = [
    "Rule",
    "State",
    "Vocabulary",
    "accepts",
    "choice",
    "json_value",
    "literal",
    "repeat",
    "require_satisfiable",
    "sequence",
    "start",
]
