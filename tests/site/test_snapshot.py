"""Python starts from a stored snapshot, and nothing of an earlier visit shows through it."""

import json

import pytest

from support.browser import tiny_bundle
from support.hosting import Host
from support.tabs import (
    SNAPSHOT,
    ask,
    begin_loading,
    load,
    multiply_as,
    notice_kinds,
    read_layout,
    tool_results,
)
from tabcall_web import build_site

REPORT = multiply_as(
    """import random, sys
found = hasattr(sys, "visited")
sys.visited = True
made = hash("salted at boot") % 10**9
return {"made": made, "drawn": random.random(), "zone": time.timezone, "found": found}"""
)
SPOIL = """async (name) => {
  const store = await caches.open((await caches.keys())[0]);
  const stored = await store.match(name);
  const bytes = new Uint8Array(await stored.arrayBuffer());
  bytes[bytes.length >> 1] ^= 1;
  await store.put(name, new Response(bytes, {headers: stored.headers}));
}"""
BYTE = """async (name) => {
  const bytes = new Uint8Array(await (await caches.match(name)).arrayBuffer());
  return bytes[bytes.length >> 1];
}"""


def visit(page, host):
    assert load(page, host.url) is None
    return json.loads(tool_results(ask(page, app=REPORT))[0])


def test_a_return_visit_restores_the_same_python_with_new_random_numbers_and_no_state(page, host):
    first, second = visit(page, host), visit(page, host)
    assert first["made"] == second["made"]
    assert first["drawn"] != second["drawn"]
    assert (first["found"], second["found"]) == (False, False)


@pytest.mark.full
def test_a_visitor_who_has_travelled_gets_the_new_time_zone(page, host):
    browser = page.context.new_cdp_session(page)
    zones = []
    for zone in "UTC", "Asia/Tokyo":
        browser.send("Emulation.setTimezoneOverride", {"timezoneId": zone})
        zones.append(visit(page, host)["zone"])
    assert zones == [0, -9 * 3600]


@pytest.mark.full
def test_one_flipped_bit_in_the_store_has_that_file_made_or_fetched_again(page, host):
    first = visit(page, host)
    files, memory, _ = SNAPSHOT
    shard = read_layout(host.folder)["bundle"]["weights"][0]["path"]
    sound = [page.evaluate(BYTE, name) for name in (files, shard)]
    for name in files, memory, shard:
        page.evaluate(SPOIL, name)
    assert visit(page, host)["made"] != first["made"]
    assert [page.evaluate(BYTE, name) for name in (files, shard)] == sound


@pytest.mark.full
def test_a_deployment_of_another_model_gets_another_snapshot(page, bare_site, tmp_path):
    for entry in bare_site.iterdir():
        (tmp_path / entry.name).symlink_to(entry)
    with Host(tmp_path) as host:
        first, layout = visit(page, host), read_layout(bare_site)
        layout["bundle"]["card"]["name"] = "another"
        (tmp_path / "site.json").unlink()
        (tmp_path / "site.json").write_text(json.dumps(layout))
        assert visit(page, host)["made"] != first["made"]


@pytest.mark.full
def test_the_snapshot_gives_way_to_the_model_when_there_is_no_room_for_both(page, host):
    shard, held = read_layout(host.folder)["bundle"]["weights"][0], []
    page.context.route(f"**/{shard['path']}", lambda route: held.append(route))
    page.goto(f"{host.url}blank.html")
    begin_loading(page)
    page.evaluate("async (name) => { while (!(await caches.match(name)) && !outcome); }", SNAPSHOT[1])
    room = page.evaluate("async () => (await navigator.storage.estimate()).usage") + shard["size"] // 2
    quota = {"origin": host.url.rstrip("/"), "quotaSize": room}
    page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
    held[0].continue_()
    assert (page.wait_for_function("outcome").json_value(), notice_kinds(page)) == ({"fault": None}, [])
    assert page.evaluate("async (path) => Boolean(await caches.match(path))", shard["path"])
    assert not page.evaluate("async (name) => Boolean(await caches.match(name))", SNAPSHOT[1])


@pytest.mark.full
def test_the_cores_packages_and_an_apps_own_know_of_each_other(page, tmp_path):
    body = """import jsonschema, micropip
return ["idn-hostname" in jsonschema.FormatChecker.checkers, {"idna", "pydantic"} <= set(micropip.list())]"""
    (app := tmp_path / "app.py").write_text(
        f"# /// script\n# dependencies = ['idna']\n# ///\n{multiply_as('return a * b')['source']}"
    )
    build_site(tmp_path / "site", [app], tiny_bundle(), page=False, link=True)
    with Host(tmp_path / "site") as host:
        assert load(page, host.url) is None
        assert json.loads(tool_results(ask(page, app=multiply_as(body)))[0]) == [True, True]
