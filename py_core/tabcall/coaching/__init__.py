"""Tools in plain chat turns, with worked examples, for a model whose template has no place for them."""

from tabcall.coaching.turns import coach

__all__ = ["coach"]
