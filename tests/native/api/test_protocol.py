"""What OpenAI's own client makes of the server."""

import json

import openai
import pytest
from openai.types import ErrorObject, Model
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, Field

from support.api import api_thread, client_of, create
from support.crowd import TOOLS
from support.tiny import GREETING, answer, tiny_checkpoint
from support.toy import Babbler, Insister, toy_model
from tabcall import Agent, Tool, load_model
from tabcall.testing import ScriptedModel, call

QUESTION = [{"role": "user", "content": "What's 1234567 times 8765432?"}]
HELLO = [{"role": "user", "content": "Hello!"}]

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def url():
    with api_thread(load_model(tiny_checkpoint(), precision="fp32")) as address:
        yield address


@pytest.fixture(scope="module")
def client(url):
    with client_of(url) as opened:
        yield opened


def test_any_name_is_taken_and_the_real_one_is_given(client):
    [listed] = client.models.list().data
    assert Model.model_validate(listed.to_dict()).id == client.models.retrieve("org/any").id == "tiny-qwen3"
    completion = ChatCompletion.model_validate(create(client, False, messages=HELLO).to_dict())
    assert (completion.model, completion.choices[0].message.content) == ("tiny-qwen3", GREETING)


@both_ways
def test_a_round_trip_reuses_the_cache(client, stream):
    first = create(client, stream, messages=QUESTION, tools=TOOLS)
    [made] = first.choices[0].message.tool_calls
    assert json.loads(made.function.arguments) == {"a": 1234567, "b": 8765432}
    assert first.choices[0].finish_reason == "tool_calls"
    result = {"role": "tool", "tool_call_id": made.id, "content": "42"}
    second = create(client, stream, messages=[*QUESTION, first.choices[0].message, result], tools=TOOLS)
    assert (second.choices[0].message.content, second.choices[0].finish_reason) == (answer(42), "stop")
    usage = second.usage
    assert first.usage.prompt_tokens - 8 < usage.prompt_tokens_details.cached_tokens < usage.prompt_tokens
    assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens


@pytest.mark.parametrize(
    ("messages", "choice", "calls"),
    [
        (QUESTION, "auto", True),
        (HELLO, "auto", False),
        (QUESTION, "none", False),
        (HELLO, "required", True),
        (HELLO, {"type": "function", "function": {"name": "multiply"}}, True),
        (HELLO, {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": TOOLS}}, True),
    ],
)
def test_every_tool_choice(client, messages, choice, calls):
    [reply] = create(client, False, messages=messages, tools=TOOLS, tool_choice=choice, max_tokens=40).choices
    assert bool(reply.message.tool_calls) == calls


@both_ways
def test_stop(client, stream):
    [reply] = create(client, stream, messages=HELLO, stop=[" two"]).choices
    assert (reply.message.content, reply.finish_reason) == ("Hello! Give me", "stop")


def test_a_seed_repeats_a_sample():
    def sample(seed):
        options = {"temperature": 2, "seed": seed, "frequency_penalty": 0.5, "max_tokens": 20}
        return create(client_of(url), False, messages=HELLO, **options).choices[0].message.content

    with api_thread(toy_model(Babbler(0))) as url:
        assert sample(1) == sample(1) != sample(2)


@both_ways
def test_a_call_that_max_tokens_cuts_off_ends_with_length(client, stream):
    [reply] = create(client, stream, messages=QUESTION, tools=TOOLS, max_tokens=18).choices
    assert (reply.message.tool_calls[0].function.arguments, reply.finish_reason) == ('{"a": 123', "length")


@both_ways
def test_two_calls_to_one_tool_stay_apart(stream):
    with api_thread(ScriptedModel([[call("multiply", a=2, b=3), call("multiply", a=4, b=5)]])) as url:
        [reply] = create(client_of(url), stream, messages=QUESTION, tools=TOOLS).choices
    first, second = reply.message.tool_calls
    assert (first.function.arguments, second.function.arguments) == ('{"a": 2, "b": 3}', '{"a": 4, "b": 5}')
    assert first.function.name == second.function.name == "multiply" and first.id != second.id


def test_parallel_tool_calls_can_be_turned_off():
    twice = '<tool_call>\n{"name": "multiply", "arguments": {"a": 2, "b": 3}}\n</tool_call>\n' * 2
    with api_thread(toy_model(Insister(twice))) as url:
        for parallel, count in (True, 2), (False, 1):
            reply = create(client_of(url), False, messages=HELLO, tools=TOOLS, parallel_tool_calls=parallel)
            assert len(reply.choices[0].message.tool_calls) == count


def test_histories_that_mean_the_same_are_the_same_prompt(client):
    def history(arguments, wrap):
        made = {"id": "1", "type": "function", "function": {"name": "multiply", "arguments": arguments}}
        return [
            {"role": "system", "content": wrap("Be brief.")},
            {"role": "user", "content": wrap("6 times 7?")},
            {"role": "assistant", "content": wrap("On it."), "tool_calls": [made]},
            {"role": "tool", "tool_call_id": "1", "content": wrap("42")},
        ]

    create(client, False, messages=history('{"a": 6, "b": 7}', str), max_tokens=1)
    parts = history({"a": 6, "b": 7}, lambda text: [{"type": "text", "text": text}])
    usage = create(client, False, messages=parts, max_tokens=1).usage
    assert usage.prompt_tokens_details.cached_tokens == usage.prompt_tokens - 1


class Person(BaseModel):
    age: int = Field(le=120)


def test_the_client_parses_a_structured_answer():
    with api_thread(toy_model(Insister('{"age": 36} Anything else?'))) as url:
        parsed = client_of(url).chat.completions.parse(model="any", messages=HELLO, response_format=Person)
    assert parsed.choices[0].message.parsed == Person(age=36)


@both_ways
def test_an_answer_outside_its_schema_is_an_error(stream):
    wanted = {"type": "json_schema", "json_schema": {"name": "person", "schema": Person.model_json_schema()}}
    with api_thread(toy_model(Insister('{"age": 150}'))) as url, pytest.raises(openai.APIError) as caught:
        create(client_of(url), stream, messages=HELLO, response_format=wanted)
    assert caught.value.code == "invalid_model_output" and "at most 120" in caught.value.message


@both_ways
@pytest.mark.parametrize(
    ("options", "param", "code"),
    [
        ({"n": 2}, "n", None),
        ({"tools": TOOLS * 2}, "tools", None),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages", None),
        ({"messages": [{"role": "user", "content": "word " * 5000}]}, "messages", "context_length_exceeded"),
    ],
)
def test_a_bad_request_gets_400_in_openais_shape(client, stream, options, param, code):
    with pytest.raises(openai.BadRequestError) as caught:
        create(client, stream, **{"messages": HELLO} | options)
    error = ErrorObject.model_validate(caught.value.body)
    assert (error.type, error.param, error.code) == ("invalid_request_error", param, code)


def test_the_openai_back_end_runs_on_tabcall_api(url):
    agent = Agent(load_model(base_url=url), [Tool(TOOLS[0], run=lambda a, b: a * b)], thinking=False)
    assert agent.run_sync(QUESTION[0]["content"]).output == answer(10821513087944)
