import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.toy import Babbler, toy_model
from tabcall import Agent
from tabcall.errors import RequestError
from tabcall.testing import ScriptedModel
from tabcall_native.blocking import run_sync


async def test_run_sync_works_under_a_running_loop_as_in_a_notebook():
    assert Agent(ScriptedModel(["Hello."])).run_sync("Hi.").output == "Hello."


async def test_a_stopped_run_leaves_the_model_free_for_run_sync():
    agent = Agent(toy_model(Babbler(0, confidence=0)), max_tokens=30)
    run = agent.stream("Go.")
    async for _ in run:
        run.stop()
    assert run_sync(asyncio.wait_for(agent.run("Again."), 10)).output


async def test_run_sync_behind_an_unfinished_run_is_refused_where_it_would_hang():
    agent = Agent(toy_model(Babbler(0, confidence=0)), max_tokens=30)
    run = agent.stream("Go.")
    await anext(run)
    with pytest.raises(RequestError, match=r"await agent\.run"):
        run_sync(asyncio.wait_for(agent.run("Again."), 10))
    await run.aclose()


def test_threads_that_share_a_model_each_get_their_own_answer():
    agent = Agent(toy_model(Babbler(0, confidence=0)), max_tokens=30)
    prompts = [f"Question {number}" for number in range(16)]
    alone = [agent.run_sync(prompt).output for prompt in prompts]
    with ThreadPoolExecutor(4) as pool:
        assert [result.output for result in pool.map(agent.run_sync, prompts)] == alone
    assert len(set(alone)) == len(prompts)
