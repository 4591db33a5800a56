"""Where a key goes, and where it never does."""

import logging
import traceback

import pytest

from support.mock_server import failure, models, words
from tabcall import Agent, load_model
from tabcall.errors import ModelError
from tabcall_native.addresses import is_loopback

KEY = "sk-made-up-for-this-test"


def test_nothing_is_assumed_without_an_address_or_a_key():
    with pytest.raises(ModelError, match="needs an address or a key"):
        load_model("large", backend="openai")


def test_the_environments_key_goes_to_no_machine_but_its_own(server, monkeypatch):
    monkeypatch.setattr("tabcall_native.remote.endpoint.is_loopback", lambda host: False)
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\r\n")
    server.responses += [models("large")] * 3
    load_model(base_url=server.url)
    load_model(base_url=server.url, api_key="given")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    load_model(backend="openai")
    assert server.keys == ["Bearer none", "Bearer given", f"Bearer {KEY}"]


def test_a_key_reaches_no_error_log_or_result(server, caplog, monkeypatch):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.responses += [words("Hi."), failure(401, f"Incorrect key: {KEY}\x1b[2J")]
    agent = Agent(load_model("large", base_url=server.url))
    result = agent.run_sync("Hello!")
    with pytest.raises(ModelError, match=r"401: Incorrect key: \[key\]") as caught:
        agent.run_sync("Hello!")
    shown = "".join([*traceback.format_exception(caught.value), caplog.text, repr(result)])
    assert server.keys == [f"Bearer {KEY}"] * 2
    assert KEY not in shown and "\x1b" not in str(caught.value)


@pytest.mark.parametrize(
    "form", ["http://me:{key}@{place}", "http://{place}?key={key}", "{place}", "ftp://{place}"]
)
def test_an_address_that_is_wrong_or_holds_a_secret_is_refused_unquoted(server, form):
    with pytest.raises(ModelError, match="Write it like") as caught:
        load_model("large", base_url=form.format(key=KEY, place=server.url.removeprefix("http://")))
    assert KEY not in str(caught.value)


def test_a_key_that_no_header_can_hold(server):
    with pytest.raises(ModelError, match="Copy it again"):
        load_model("large", base_url=server.url, api_key="sk-1\nX-Other: 2")


def test_only_this_machine_counts_as_loopback():
    assert all(map(is_loopback, ["127.0.0.1", "::1", "LocalHost"]))
    assert not any(map(is_loopback, ["", None, "0.0.0.0", "localhost.example", "127.0.0.1.example"]))
