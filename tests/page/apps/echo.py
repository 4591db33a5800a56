from pathlib import Path

from tabcall import App, Image, Tool


def multiply(a: int, b: int) -> str | Image:
    """Multiply two integers."""
    if Path("figure.svg").exists():
        return Image(Path("figure.svg").read_bytes(), "image/svg+xml")
    return Path("answer.md").read_text(encoding="utf-8")


app = App(tools=[Tool(multiply, final=True)], title="Echo")
