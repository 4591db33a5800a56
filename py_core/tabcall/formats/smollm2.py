"""SmolLM2's format: `<tool_call>[{"name": ..., "arguments": {...}}, ...]</tool_call>`.

Its prompt asks for an empty list where no tool fits. Models mix this form up with Hermes', so one reader
takes both.
"""

from tabcall.formats.hermes import CLOSE, OPEN, read_answer
from tabcall.formats.syntax import Syntax

__all__ = ["SYNTAX", "read_answer"]

SYNTAX = Syntax(opening=f"{OPEN}[", separator=", ", closing=f"]{CLOSE}", trigger=OPEN)
