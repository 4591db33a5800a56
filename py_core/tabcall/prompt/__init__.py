"""Prompts, written by the model's own chat template."""

from tabcall.prompt.segments import Segment, render_segments
from tabcall.prompt.template import render

__all__ = ["Segment", "render", "render_segments"]
