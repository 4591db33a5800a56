from concurrent.futures import ThreadPoolExecutor

from support.toy import Babbler, toy_model
from tabcall import Agent
from tabcall.testing import ScriptedModel


async def test_run_sync_works_under_a_running_loop_as_in_a_notebook():
    assert Agent(ScriptedModel(["Hello."])).run_sync("Hi.").output == "Hello."


def test_threads_that_share_a_model_each_get_their_own_answer():
    agent = Agent(toy_model(Babbler(0, confidence=0)), max_tokens=30)
    prompts = [f"Question {number}" for number in range(16)]
    alone = [agent.run_sync(prompt).output for prompt in prompts]
    with ThreadPoolExecutor(4) as pool:
        assert [result.output for result in pool.map(agent.run_sync, prompts)] == alone
    assert len(set(alone)) == len(prompts)
