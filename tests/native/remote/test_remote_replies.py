"""The `openai` back end, on what servers send when all is well and when it is not."""

import json
import socket

import pytest
from typer.testing import CliRunner

from support.mock_server import Response, calling, failure, models, piece, streamed, words
from support.parity import EXAMPLES
from support.toy import request
from tabcall import Agent, Tool, load_model
from tabcall.errors import ContextOverflow, ModelError
from tabcall.events import Usage
from tabcall_native.cli import commands
from tabcall_native.remote.body import write_body

ARGUMENTS = '{"a": 6, "b": 7}'


@pytest.fixture
def ran():
    return []


@pytest.fixture
def ask(server, ran):
    def multiply(a: int, b: int) -> int:
        ran.append((a, b))
        return a * b

    def run(*responses, requires_approval=False, **settings):
        server.responses += responses
        tool = Tool(multiply, requires_approval=requires_approval)
        return Agent(load_model("large", base_url=server.url), [tool]).run_sync("6 times 7?", **settings)

    return run


def test_a_round_trip(ask, server):
    usage = {"prompt_tokens": 30, "completion_tokens": 4, "prompt_tokens_details": {"cached_tokens": 20}}
    answer = streamed({"reasoning": "Easy."}, {"content": "42."}, then=[{"choices": [], "usage": usage}])
    result = ask(calling("multiply", a=6, b=7), answer)
    assert (result.output, result.usage) == ("42.", Usage(30, 4, 20))
    assert result.messages[-1]["reasoning_content"] == "Easy."
    assert server.bodies[1]["messages"][-1] | {"name": None} == {
        "role": "tool",
        "tool_call_id": "call_1",
        "content": "42",
        "name": None,
    }


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param(
            [
                piece('{"a": 6,', "multiply", "x"),
                piece('{"a": 7203948576102938471,', "multiply", "y", 1),
                piece(' "b": 7}'),
                piece(' "b": 1}', index=1),
            ],
            id="interleaved",
        ),
        pytest.param(
            [piece(ARGUMENTS, "multiply", "x"), piece('{"a": 7203948576102938471, "b": 1}', "multiply", "y")],
            id="all at index 0",
        ),
        pytest.param(
            [
                piece({"a": 6, "b": 7}, "multiply", "x"),
                piece({"a": 7203948576102938471, "b": 1}, "multiply", "x", 1),
            ],
            id="objects with one id",
        ),
    ],
)
def test_two_calls_stay_apart(ask, ran, pieces):
    result = ask(streamed(*pieces), words("Done."))
    assert ran == [(6, 7), (7203948576102938471, 1)]
    assert len({call.id for call in result.tool_calls}) == 2


@pytest.mark.parametrize(
    ("response", "told"),
    [
        (calling("multiply", a="six", b=7), "must be an integer"),
        (calling("divide", a=6, b=7), "no tool named"),
        (streamed(piece('{"a": 6,', "multiply")), "not valid JSON"),
        (streamed(piece("[6, 7]", "multiply")), "JSON object"),
        (calling("multiply", a=6, b=7), "needs approval"),
    ],
)
def test_calls_are_still_validated_and_approved(ask, server, ran, response, told):
    ask(response, words("Sorry."), requires_approval=True)
    assert told in server.bodies[1]["messages"][-1]["content"]
    assert ran == []


@pytest.mark.parametrize(("status", "cure"), [(429, "Try again later"), (500, "its log")])
def test_a_busy_or_failing_server_gets_three_tries(ask, server, status, cure):
    assert ask(failure(status), failure(status), words("Hello.")).output == "Hello."
    with pytest.raises(ModelError, match=f"answered {status}: It failed. .*{cure}"):
        ask(*[failure(status)] * 3)
    assert len(server.bodies) == 6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ending": None}, "cut off"),
        ({"ending": None, "missing": 99}, "connection"),
        ({"ending": None, "then": [{"error": {"message": "Out of memory"}}]}, "Out of memory"),
        ({"ending": "content_filter"}, "content_filter"),
    ],
)
def test_no_call_of_an_unfinished_stream_runs(ask, ran, options, cause):
    with pytest.raises(ModelError, match=cause):
        ask(streamed(piece(ARGUMENTS, "multiply", "x"), **options))
    assert ran == []


@pytest.mark.parametrize("arguments", ["", '{"a": 6, "b": 7'])
def test_a_call_that_the_token_limit_cuts_off_does_not_run(ask, ran, arguments):
    assert (ask(streamed(piece(arguments, "multiply"), ending="length")).finish_reason, ran) == ("length", [])


@pytest.mark.parametrize(
    "response",
    [Response("<html>", media_type="text/html"), Response("data: [1]\n\n"), Response("data: {\n\n")],
)
def test_a_server_of_another_kind(ask, response):
    with pytest.raises(ModelError, match="serves Chat Completions"):
        ask(response)


def test_a_server_that_is_not_running():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match="Check that the server is running"):
            load_model(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")


def test_a_prompt_that_is_too_long(ask):
    with pytest.raises(ContextOverflow):
        ask(failure(400, code="context_length_exceeded"))


def test_a_required_call_is_not_waived(ask):
    with pytest.raises(ModelError, match="a call was required"):
        ask(words("No."), tool_choice="multiply")


def test_settings_travel_only_when_given(ask, server):
    ask(words("Hi."))
    ask(words("Hi."), max_tokens=9, stop="END", seed=0, thinking=True, drafts=False)
    plain, tuned = server.bodies
    assert plain.keys() == {
        "model",
        "messages",
        "tools",
        "tool_choice",
        "temperature",
        "stream",
        "stream_options",
    }
    added = {"max_tokens": 9, "stop": ["END"], "seed": 0, "chat_template_kwargs": {"enable_thinking": True}}
    assert tuned == plain | added


def test_openais_own_service_gets_only_what_its_reasoning_models_take():
    body = write_body(request(max_tokens=9, thinking=True), for_openai=True)
    assert body.keys() == {"messages", "stream_options", "max_completion_tokens"}


def test_a_servers_only_model_needs_no_name(server):
    server.responses += [models("large"), models("large", "small")]
    assert load_model(base_url=server.url).name == "large"
    with pytest.raises(ModelError, match="Name one, such as 'large', 'small'"):
        load_model(base_url=server.url)


def test_one_flag_moves_an_app_to_a_server(server):
    server.responses += [models("large"), calling("multiply", a=6, b=7), words("42.")]
    arguments = ["run", str(EXAMPLES / "multiply.py"), "6 times 7?", "--json", "--base-url", server.url]
    report = json.loads(CliRunner().invoke(commands, arguments, catch_exceptions=False).stdout)
    assert report["tool_calls"] == [{"name": "multiply", "arguments": {"a": 6, "b": 7}}]


def test_a_chat_outlives_a_failure_and_remembers_what_ran(server):
    server.responses += [models("large"), calling("multiply", a=6, b=7), failure(400), words("42.")]
    arguments = ["run", str(EXAMPLES / "multiply.py"), "--base-url", server.url]
    done = CliRunner().invoke(commands, arguments, input="6 times 7?\nWell?\n", catch_exceptions=False)
    assert "answered 400" in done.stderr
    assert [message["content"] for message in server.bodies[-1]["messages"][-2:]] == ["42", "Well?"]
