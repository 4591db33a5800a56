"""Drafts, the cache and cancelling change how fast a reply comes, and never what it says."""

import asyncio
import random
from typing import Literal

import pytest

from support.toy import CONTROLS, PIECES, Babbler, request, toy_model, write
from tabcall import Tool
from tabcall.events import Token

SEEDS = range(12)
FORMATS = ["hermes", "smollm2", "llama3", "qwen-xml"]


def multiply(a: int, b: int): ...
def start_timer(label: str, loud: bool = False): ...
def start_times(size: Literal["S", "M", "é"], laps: list[int] | None = None): ...


TOOLS = [multiply, start_timer, start_times]


def scene(seed):
    chance = random.Random(seed)
    words = [
        chance.choice(["the", "12", "345", "name", "é", "-6.5", "times"])
        for _ in range(chance.randint(1, 60))
    ]
    settings = {"tool_choice": ["auto", "required", "multiply", "none"][seed % 4], "max_tokens": 60}
    if seed % 3 == 0:
        settings |= {"temperature": 0.3, "top_p": 0.9, "seed": seed, "frequency_penalty": 0.2}
    return " ".join(words), settings


def model(seed):
    return toy_model(Babbler(seed), format=FORMATS[seed // 4 % 4])


async def test_drafts_save_passes_and_change_nothing():
    saved = 0
    for seed in range(32):
        prompt, settings = scene(seed)
        plain = await write(model(seed), prompt, TOOLS, drafts=False, **settings)
        drafted = await write(model(seed), prompt, TOOLS, **settings)
        assert drafted.ids == plain.ids, seed
        assert "drafted" not in {token.source for token in plain.tokens}
        saved += plain.usage.passes - drafted.usage.passes
    assert saved > 50


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_used_cache_gives_what_an_empty_one_does(seed):
    prompt, settings = scene(seed)
    used = model(seed)
    await write(used, prompt[: len(prompt) // 2] + " other", TOOLS, **settings)
    first, again = [await write(used, prompt, TOOLS, **settings) for _ in range(2)]
    assert first.ids == again.ids == (await write(model(seed), prompt, TOOLS, **settings)).ids
    assert 0 < first.usage.cached_tokens < again.usage.cached_tokens == again.usage.prompt_tokens - 1


@pytest.mark.parametrize("seed", SEEDS)
async def test_a_cancel_at_any_moment_leaves_the_model_usable(seed):
    prompt, settings = scene(seed)
    wanted = await write(model(seed), prompt, TOOLS, **settings)
    cancelled = model(seed)
    for turns in range(1, 8):
        task = asyncio.ensure_future(write(cancelled, prompt[: -turns * 3] + "?" * 150, TOOLS, **settings))
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    assert (await write(cancelled, prompt, TOOLS, **settings)).ids == wanted.ids


async def test_concurrent_replies_are_those_that_each_would_get_alone():
    shared, scenes = model(0), [scene(seed) for seed in range(4)]
    together = await asyncio.gather(
        *(write(shared, prompt, TOOLS, **settings) for prompt, settings in scenes)
    )
    alone = [await write(model(0), prompt, TOOLS, **settings) for prompt, settings in scenes]
    assert [written.ids for written in together] == [written.ids for written in alone]


async def test_an_abandoned_stream_blocks_nobody():
    shared = model(0)
    abandoned = shared.generate(request(max_tokens=5))
    while not isinstance(await anext(abandoned), Token):
        pass
    assert (await write(shared, max_tokens=3)).ids == (await write(model(0), max_tokens=3)).ids
    await abandoned.aclose()


async def test_a_model_that_only_guesses_still_writes_valid_calls():
    tools, calls = {tool.__name__: Tool(tool) for tool in TOOLS}, 0
    for seed in range(24):
        guesser = toy_model(Babbler(seed, confidence=1.0), format=FORMATS[seed % 4])
        written = await write(
            guesser, "Go.", TOOLS, tool_choice="required", parallel_tool_calls=False, max_tokens=150
        )
        assert max(written.ids) < len(PIECES) + len(CONTROLS), "padding is never written"
        assert written.finish_reason == "length" or (len(written.calls), written.reply.malformed) == (1, [])
        for name, arguments in written.calls:
            tools[name].validate(arguments)
            calls += 1
    assert calls > 16


async def test_warming_leaves_only_the_question_to_read():
    warmed = model(0)
    await warmed.warm(request([{"role": "system", "content": "x" * 300}, {"role": "user", "content": ""}]))
    written = await write(
        warmed, [{"role": "system", "content": "x" * 300}, {"role": "user", "content": "Hi"}]
    )
    assert written.usage.prompt_tokens - written.usage.cached_tokens < 20
