import copy
import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from tabcall.errors import RequestError
from tabcall.events import Reply, ToolCall
from tabcall.messages import assistant_message, normalize


def calling(*calls):
    wrapped = [{"id": id, "type": "function", "function": {"name": n, "arguments": a}} for id, n, a in calls]
    return {"role": "assistant", "content": "", "tool_calls": wrapped}


def result(id, content, **more):
    return {"role": "tool", "tool_call_id": id, "content": content, **more}


def asks(*calls):
    return {"role": "assistant", "content": None, "tool_calls": list(calls)}


HISTORIES = {
    "no wrapper, no id, a number": (
        [
            asks({"name": "f", "arguments": {"a": "é"}}) | {"function_call": None},
            {"role": "tool", "content": 7203948576102938471},
        ],
        [calling(("call_1", "f", '{"a": "é"}')), result("call_1", "7203948576102938471")],
    ),
    "legacy function call": (
        [
            {"role": "assistant", "function_call": {"name": "f", "arguments": ""}},
            {"role": "function", "name": "f", "content": None},
        ],
        [calling(("call_1", "f", "{}")), result("call_1", "", name="f")],
    ),
    "a result with no call": (
        [{"role": "function", "name": "shirts", "content": [{"type": "text", "size": "S"}]}],
        [result("call_1", '[{"type": "text", "size": "S"}]', name="shirts")],
    ),
    "names pair before order does": (
        [asks({"name": "f"}, {"name": "g"}), result(None, "G", name="g"), result(None, "F", name="f")],
        [
            calling(("call_1", "f", "{}"), ("call_2", "g", "{}")),
            result("call_2", "G", name="g"),
            result("call_1", "F", name="f"),
        ],
    ),
    "ids on one side only": (
        [
            asks({"name": "f", "id": "call_1"}, {"name": "f", "id": "b"}, {"name": "f"}, {"name": "f"}),
            *(result("b", "2"), result(None, "1"), result("c", "3")),
        ],
        [
            calling(*((id, "f", "{}") for id in ("call_1", "b", "c", "call_2"))),
            *(result("b", "2"), result("call_1", "1"), result("c", "3")),
        ],
    ),
    "roles, parts and reasoning": (
        [
            {"role": "developer", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]},
            {"role": "User", "content": 4, "name": "ada"},
            {"role": "assistant", "content": None, "refusal": "No.", "reasoning": "Hm.", "tool_calls": []},
        ],
        [
            {"role": "system", "content": "a\nb"},
            {"role": "user", "content": "4", "name": "ada"},
            {"role": "assistant", "content": "No.", "reasoning_content": "Hm."},
        ],
    ),
}


@pytest.mark.parametrize(("history", "wanted"), HISTORIES.values(), ids=HISTORIES)
def test_every_shape_becomes_openais(history, wanted):
    before = copy.deepcopy(history)
    messages = normalize(history)
    assert messages == wanted == normalize(messages) == json.loads(json.dumps(messages))
    assert history == before


def test_the_copies_share_nothing_with_the_history():
    history = [calling(("a", "f", "{}"))]
    normalize(history)[0]["tool_calls"][0]["function"]["name"] = "g"
    assert history == [calling(("a", "f", "{}"))]


def test_objects_are_read_like_dicts():
    @dataclass(slots=True)
    class Turn:
        role: str
        content: str

    history = [Turn("user", "Hi"), SimpleNamespace(role="assistant", tool_calls=[ToolCall("f", {}, "a")])]
    assert normalize(history) == [{"role": "user", "content": "Hi"}, calling(("a", "f", "{}"))]


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"role": "narrator", "content": "x"}, "'narrator'"),
        ({"content": "x"}, "role is None"),
        ("Hello", "must be a dict, not str"),
        ({"role": "user", "content": [{"type": "image_url", "image_url": {}}]}, "'image_url'"),
        ({"role": "tool", "content": [{"type": "image_url", "image_url": {}}]}, "'image_url'"),
        ({"role": "tool", "content": object()}, "not JSON"),
        (asks({"arguments": {}}), "no name"),
        (asks({"name": "f", "arguments": [1]}), "`arguments` must be a dict"),
    ],
)
def test_an_unusable_message_is_named_by_its_index(message, cause):
    with pytest.raises(RequestError, match=rf"messages\[1\].*{cause}"):
        normalize([{"role": "user", "content": "Hi"}, message])


@pytest.mark.parametrize("history", ["Hi", {"role": "user", "content": "Hi"}, 3])
def test_a_history_is_a_list(history):
    with pytest.raises(RequestError, match="must be a list"):
        normalize(history)


def test_a_reply_becomes_a_normalised_message():
    message = assistant_message(Reply(reasoning="Hm.", tool_calls=[ToolCall("f", {"a": 1}, "a")]))
    assert (
        [message] == normalize([message]) == [calling(("a", "f", '{"a": 1}')) | {"reasoning_content": "Hm."}]
    )
    assert assistant_message(Reply("Hi")) == {"role": "assistant", "content": "Hi"}


@pytest.mark.parametrize(
    ("given", "kept"),
    [({"arguments": "null"}, "{}"), ({"arguments": " "}, "{}"), ({"input": {"a": 1}}, '{"a": 1}')],
)
def test_replayed_arguments_are_an_object(given, kept):
    [message] = normalize([{"role": "assistant", "tool_calls": [{"name": "f", **given}]}])
    assert message["tool_calls"][0]["function"]["arguments"] == kept
