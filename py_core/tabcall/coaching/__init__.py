"""Tools in plain chat turns, for a model whose template has no place for them."""

from tabcall.coaching.turns import brief, coach

__all__ = ["brief", "coach"]
