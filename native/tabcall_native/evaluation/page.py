"""A report as one HTML file, which needs no script and no network."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tabcall.evaluation import Comparison, Report
from tabcall_native.cli.terminal import printable, spell
from tabcall_native.evaluation import wording


def render_page(report: Report, comparison: Comparison | None) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(Path(__file__).with_name("page.html.jinja").read_text("utf-8"))
    return printable(template.render(report=report, comparison=comparison, words=wording, spell=spell))
