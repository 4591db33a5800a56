"""Tools: what the model is told about them, how its arguments are checked, and how results read."""

from tabcall.tools.results import present
from tabcall.tools.schemas import parameters_of
from tabcall.tools.signatures import State
from tabcall.tools.tool import Tool, ToolSource, as_tools

__all__ = ["State", "Tool", "ToolSource", "as_tools", "parameters_of", "present"]
