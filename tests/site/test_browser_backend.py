"""The `browser` back end as a `Model`."""

import asyncio
import subprocess
import sys
from contextlib import aclosing

import pytest

from support.browser import tiny_bundle
from support.tiny import GREETING, answer
from tabcall import Agent, load_model
from tabcall.errors import ContextOverflow, ModelError
from tabcall.events import Token
from tabcall.model import Request
from tabcall_native.chromium import find_chromium


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


@pytest.fixture(scope="module")
def model():
    with load_model(tiny_bundle(), backend="browser", context=512) as model:
        yield model


def test_it_works_across_event_loops(model):
    agent = Agent(model, [multiply])
    asyncio.run(agent.warm())
    outputs = [asyncio.run(agent.run(f"What's {n} times 7?")).output for n in (6, 8)]
    assert outputs == [answer(42), answer(56)]


async def test_a_stream_that_is_left_frees_the_model_for_overlapping_runs(model):
    async with aclosing(model.generate(Request([{"role": "user", "content": "Hello!"}]))) as events:
        async for event in events:
            if isinstance(event, Token):
                break
    agent = Agent(model, [multiply])
    results = await asyncio.gather(agent.run("Hello!"), agent.run("Multiply 12 by 34."))
    assert [result.output for result in results] == [GREETING, answer(408)]


async def test_the_pages_errors_keep_their_class(model):
    with pytest.raises(ContextOverflow, match="512"):
        await Agent(model).run("word " * 600)


async def test_it_loads_inside_a_running_loop_and_says_when_it_is_closed():
    with load_model(tiny_bundle(), backend="browser") as model:
        assert (await Agent(model).run("Hello!")).output == GREETING
    with pytest.raises(ModelError, match="closed"):
        await Agent(model).run("Hello!")


@pytest.mark.full
def test_a_model_that_is_never_closed_is_cleaned_up_at_exit(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    script = "import sys, tabcall; model = tabcall.load_model(sys.argv[1], backend='browser')"
    done = subprocess.run([sys.executable, "-c", script, tiny_bundle()], capture_output=True, timeout=120)
    assert (done.returncode, b"Traceback" in done.stderr) == (0, False), done.stderr
    assert [*tmp_path.glob("tabcall*"), *tmp_path.glob("playwright*")] == []


def test_a_chromium_that_is_named_but_missing_is_reported(monkeypatch):
    monkeypatch.setenv("TABCALL_CHROMIUM", "no-such-browser")
    with pytest.raises(ModelError, match="TABCALL_CHROMIUM is no-such-browser"):
        find_chromium()
