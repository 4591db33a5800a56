"""Comparing what two back ends write."""

from pathlib import Path

from support.toy import Written
from tabcall.app import load_app
from tabcall.messages import normalize
from tabcall.model import Request
from tabcall_native.blocking import run_sync

EXAMPLES = Path(__file__).parents[2] / "examples"


def lesson(name):
    return load_app((EXAMPLES / f"{name}.py").read_bytes(), f"{name}.py")


def request_for(app, prompt, **settings):
    system = [{"role": "system", "content": app.instructions}] if app.instructions else []
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else normalize(prompt)
    settings = app.settings.override({"max_tokens": 64, **settings})
    return Request(system + messages, [tool.definition for tool in app.tools], settings)


def replies(model, requests):
    async def write_all():
        return [Written([event async for event in model.generate(request)]) for request in requests]

    return run_sync(write_all())


def difference(request, ours, reference):
    """Both outputs and the first token that differs, or None if there is none."""
    pairs = zip([*ours.tokens, None], [*reference.tokens, None], strict=False)
    for at, pair in enumerate(pairs):
        browser, torch = ((token.id, token.text) if token else "the end" for token in pair)
        if browser != torch:
            return (
                f"After {request.messages[-1]['content']!r}, "
                f"token {at} is {browser}, but torch has {torch}.\n"
                f"  here:  {ours.text!r}\n  torch: {reference.text!r}"
            )
    return None
