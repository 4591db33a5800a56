"""Who is let in, how much, and what happens when they leave."""

import asyncio
import codecs
import json
import logging
import socket
import subprocess
from contextlib import ExitStack
from queue import Queue

import openai
import pytest
from openai.types import ErrorObject
from typer.testing import CliRunner

from support.api import api_process, api_thread, client_of, create
from support.crowd import BUSY, HUNG_UP, REQUESTS, ask, connect, crowd, question, send
from support.tiny import tiny_checkpoint
from support.toy import Insister, toy_model
from tabcall.events import TextDelta
from tabcall.model import Model
from tabcall_export import cached_bundle
from tabcall_native.api.chat import MAX_BODY_BYTES
from tabcall_native.cli import commands

HELLO = {"messages": [{"role": "user", "content": "Hello!"}]}
BODY = json.dumps(HELLO).encode()


@pytest.fixture(scope="module")
def url():
    with api_thread(toy_model(Insister("Hi."))) as address:
        yield address


def status_of(url, body=BODY, headers=None, method="POST", path="/v1/chat/completions"):
    with connect(url) as connection:
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        document = json.load(response)
    if response.status != 200:
        assert ErrorObject.model_validate(document["error"]).message.endswith(".")
    return response.status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "LocalHost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "localhost.site.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin(url, headers, status):
    assert status_of(url, headers=headers) == status


def test_a_key_guards_every_route():
    with api_thread(toy_model(Insister("Hi.")), key="secret") as url:
        with pytest.raises(openai.AuthenticationError) as caught:
            client_of(url, "wrong").models.list()
        assert caught.value.code == "invalid_api_key"
        assert status_of(url) == status_of(url, headers={"Authorization": "Bearer é"}) == 401
        assert status_of(url, headers={"Authorization": "Bearer secret", "Host": "proxy.example"}) == 200


def test_it_needs_a_key_before_it_listens_anywhere_else(monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("It tried to listen."))
    monkeypatch.setenv("TABCALL_API_KEY", " ")
    for host in "0.0.0.0", "::", "":
        assert "Set TABCALL_API_KEY" in str(CliRunner().invoke(commands, ["api", "--host", host]).exception)


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = CliRunner().invoke(commands, ["api", "--port", str(taken.getsockname()[1])])
    assert "Choose another --port" in str(done.exception)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        pytest.param(codecs.BOM_UTF8 + BODY + b"\r\n", 200, id="BOM"),
        pytest.param(b"", 400, id="empty"),
        pytest.param(b"[]", 400, id="list"),
        pytest.param(b'{"\xff": 1}', 400, id="not UTF-8"),
        pytest.param(b'{"\\ud800": 1}', 400, id="half a pair"),
        pytest.param(b"[" * 100_000, 400, id="deep"),
        pytest.param(b" " * MAX_BODY_BYTES + BODY, 413, id="large"),
        pytest.param([b" " * 2**20] * 17, 413, id="large, of unknown length"),
    ],
)
def test_bodies(url, body, status):
    assert status_of(url, body) == status


def test_other_routes(url):
    assert (status_of(url, path="/v1/responses"), status_of(url, None, method="GET")) == (404, 405)


class Endless(Model):
    """Writes until it is stopped, and tells of each start and stop."""

    def __init__(self):
        self.news = Queue()

    async def generate(self, request):
        self.news.put("started")
        try:
            yield TextDelta("And")
            await asyncio.Event().wait()
        finally:
            self.news.put("stopped")


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_queue_answers_429_until_a_client_leaves(stream, caplog):
    model = Endless()
    with api_thread(model, queue=2) as url:
        for _ in range(2):
            with ExitStack() as clients:
                for _ in range(2):
                    send(clients.enter_context(connect(url)), HELLO | {"stream": stream})
                    assert model.news.get(timeout=30) == "started"
                with pytest.raises(openai.RateLimitError) as caught:
                    create(client_of(url), stream, **HELLO)
                assert caught.value.response.headers["Retry-After"] == "1"
            assert [model.news.get(timeout=30) for _ in range(2)] == ["stopped"] * 2
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


def test_a_stream_is_sent_as_it_is_written():
    with api_thread(Endless()) as url, client_of(url) as client:
        chunks = client.chat.completions.create(model="any", stream=True, timeout=30, **HELLO)
        assert next(chunks).choices[0].delta.content == "And"


def test_an_unexpected_failure_keeps_its_details_to_the_log():
    model = Endless()
    model.news = None
    with api_thread(model) as url, pytest.raises(openai.InternalServerError) as caught:
        create(client_of(url), False, **HELLO)
    assert caught.value.type == "server_error" and "NoneType" not in caught.value.message


def test_a_crowd_gets_its_own_answers_or_429():
    options = ["--model", cached_bundle(tiny_checkpoint(), "fp32"), "--queue", 24]
    with api_process(*options, stderr=subprocess.PIPE) as (url, process):
        outcomes = crowd(url)
        answered = {number: each for number, each in enumerate(outcomes) if each not in (BUSY, HUNG_UP)}
        assert answered == {number: ask(url, question(number)) for number in answered}
        process.terminate()
        assert process.stderr.read() == ""
    assert outcomes.count(HUNG_UP) == REQUESTS // 4
    assert BUSY in outcomes and len(set(answered.values())) == len(answered) >= 16
    assert process.returncode == 0
