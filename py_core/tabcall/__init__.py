"""Function calling with a small language model, natively or inside a browser tab."""

from tabcall.agent import Agent
from tabcall.app import App
from tabcall.errors import InvalidArguments, ModelRetry, TabcallError
from tabcall.events import Image, Result, ToolCall
from tabcall.formats import Parser, parse
from tabcall.host import load_model
from tabcall.prompt import render
from tabcall.python_tool import python_tool
from tabcall.tools import State, Tool

__all__ = [
    "Agent",
    "App",
    "Image",
    "InvalidArguments",
    "ModelRetry",
    "Parser",
    "Result",
    "State",
    "TabcallError",
    "Tool",
    "ToolCall",
    "load_model",
    "parse",
    "python_tool",
    "render",
]
