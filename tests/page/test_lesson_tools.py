"""The lessons' tools do what their paragraphs promise, whatever the model asks of them."""

import pytest

from support.page import ROOT
from tabcall.app import load_app
from tabcall.testing import ScriptedModel, call


def run(lesson, *calls, **options):
    """The run, and the result of each call."""
    file = ROOT / "examples" / f"{lesson}.py"
    agent = load_app(file.read_bytes(), file.name).agent(ScriptedModel([list(calls), "Done."]), **options)
    result = agent.run_sync("Go on.")
    return result, [message["content"] for message in result.messages if message["role"] == "tool"]


@pytest.mark.parametrize("path", ["../secret.txt", "a/../../secret.txt", "{outside}/secret.txt"])
def test_the_file_agent_stays_in_its_folder(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = path.format(outside=tmp_path)
    _, results = run(
        "files", call("create_file", path=path, content="x"), call("create_directory", path=path)
    )
    assert ["outside your folder" in result for result in results] == [True, True]
    assert list(tmp_path.rglob("*")) == [tmp_path / "playground"]


def test_the_file_agent_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    writes = [call("create_file", path="a/b.txt", content=text) for text in ("first", "second")]
    _, (_, refusal, listing) = run("files", *writes, call("list_files"))
    assert "already exists" in refusal
    assert listing == '["a", "a/b.txt"]'
    assert (tmp_path / "playground/a/b.txt").read_text() == "first"


def test_the_shop_lists_what_it_sells_and_orders_only_with_approval():
    shirts = [
        call("add_to_order", name=name, quantity=2, size="M", color="blue") for name in ("night owl", "Yak")
    ]
    refused, (_, unsold, _) = run("shop", *shirts, call("place_order"))
    assert "Sunrise, Night Owl, Paper Plane" in unsold
    assert [line["name"] for line in refused.state["cart"]] == ["Night Owl"]

    placed, (*_, receipt) = run("shop", *shirts, call("place_order"), approve=lambda _: True)
    assert (placed.state, receipt) == ({"cart": []}, "The order is placed. The total is $44.")


def test_weather_is_marked_as_sample_data_and_never_made_up():
    places = ("paris, France", "Atlantis")
    _, (known, unknown) = run(
        "weather", *(call("get_temperature", location=p, unit="fahrenheit") for p in places)
    )
    assert known == "72 degrees fahrenheit (sample data)"
    assert "no sample data for Atlantis" in unknown
