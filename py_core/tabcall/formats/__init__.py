"""How models spell tool calls, and the streaming parser that reads them."""

from tabcall.formats.parser import Parser, parse
from tabcall.formats.registry import FORMATS, syntax_of, write_calls
from tabcall.formats.syntax import Syntax

__all__ = ["FORMATS", "Parser", "Syntax", "parse", "syntax_of", "write_calls"]
