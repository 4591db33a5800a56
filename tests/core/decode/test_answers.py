"""Answers that must be JSON."""

import json

import pytest

from support.toy import Babbler, Insister, hermes, toy_model, write

SCHEMA = {"type": "object", "properties": {"open": {"type": "boolean"}}, "required": ["open"]}
CALL = hermes("hours", "{}")


def hours(): ...


@pytest.mark.parametrize("format", ["hermes", "smollm2", "llama3"])
@pytest.mark.parametrize("seed", range(5))
async def test_any_model_answers_in_the_schema(format, seed):
    model = toy_model(Babbler(seed), format=format)
    written = await write(model, "Go.", [hours], SCHEMA, tool_choice="none")
    assert json.loads(written.reply.content) in ({"open": True}, {"open": False})
    assert written.finish_reason == "stop"


@pytest.mark.parametrize("format", ["hermes", "smollm2", "llama3"])
async def test_nothing_follows_the_answer(format):
    model = toy_model(Insister('{"open": true} I hope that helps.'), format=format)
    assert (await write(model, "Go.", [hours], SCHEMA)).reply.content == '{"open": true}'


@pytest.mark.parametrize("count", [1, 2])
async def test_the_model_may_call_instead(count):
    written = await write(toy_model(Insister("\n".join([CALL] * count))), "Go.", [hours], SCHEMA)
    assert (written.calls, written.reply.content) == ([("hours", {})] * count, "")


async def test_a_required_call_comes_before_an_answer():
    written = await write(
        toy_model(Insister('{"open": true}')), "Go.", [hours], SCHEMA, tool_choice="required"
    )
    assert written.calls[0] == ("hours", {})
