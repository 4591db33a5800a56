"""Loading over networks, hosts and devices that let it down. Each ends in recovery or a clear message."""

import json

import pytest

from support.browser import OFF_LOOPBACK, tiny_bundle
from support.hosting import Host
from support.tabs import (
    QUESTION,
    SNAPSHOT,
    ask,
    begin_loading,
    load,
    multiply_as,
    notice_kinds,
    read_layout,
    tool_results,
)
from support.tiny import answer

STORED = """async () => {
  const [store] = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
  const sizeOf = async (request) => (await (await store.match(request)).blob()).size;
  const entry = async (request) => [request.url.split("/").at(-1), await sizeOf(request)];
  return Object.fromEntries(await Promise.all((await store.keys()).map(entry)));
}"""


@pytest.fixture(scope="module")
def shard(bare_site):
    return read_layout(bare_site)["bundle"]["weights"][0]["path"].rpartition("/")[2]


def works(page):
    return ask(page)["output"] == answer(42)


def off_loopback(host):
    return host.url.replace("127.0.0.1", OFF_LOOPBACK)


def test_passing_faults_are_retried_and_a_return_visit_downloads_nothing(page, host, shard):
    host.faults |= {
        shard: ["drop", "damage", "page"],
        "pyodide.asm.wasm": ["page"],
        "tokenizer.json": ["drop"],
    }
    assert load(page, host.url) is None
    assert (works(page), host.count(shard), notice_kinds(page)) == (True, 4, [])

    host.requests.clear()
    assert load(page, host.url) is None
    assert [path for path in host.requests if not path.endswith((".html", ".js", "site.json"))] == []

    snapshot = sum(page.evaluate(STORED)[name] for name in SNAPSHOT)
    assert page.evaluate("module.storedBytes()") == page.evaluate("module.site()")["bytes"] + snapshot
    page.evaluate("module.freeStorage()")
    assert (page.evaluate("module.storedBytes()"), works(page)) == (0, True)


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("drop", "connection failed"),
        pytest.param("damage", "damaged", marks=pytest.mark.full),
        ("page", "web page"),
        pytest.param("missing", "answered 404", marks=pytest.mark.full),
    ],
)
def test_a_lasting_fault_ends_in_an_error_that_names_the_file(page, host, shard, fault, words):
    host.faults[shard] = [fault] * 99
    error = load(page, host.url)
    assert (error["name"], shard in error["message"], words in error["message"]) == ("LoadError", True, True)
    assert (host.count(shard), shard in page.evaluate(STORED)) == (4, False)
    assert page.evaluate("faultOf(t.run('Hi'))") == error


@pytest.mark.full
def test_a_tab_closed_in_mid_download_and_a_rotten_store_both_heal(page, host, shard):
    host.faults[shard] = ["hang"]
    page.goto(f"{host.url}blank.html")
    begin_loading(page)
    page.evaluate(f"async () => {{ while (!(await ({STORED})().catch(() => ({{}})))['tokenizer.json']); }}")
    assert shard not in page.evaluate(STORED)
    second = page.context.new_page()
    page.close()

    second.goto(f"{host.url}blank.html")
    rotten = read_layout(host.folder)["bundle"]["graph"]
    spoil = """async ({path, size}) =>
      (await caches.open((await caches.keys())[0])).put(path, new Response(new Uint8Array(size)))"""
    second.evaluate(spoil, rotten)
    assert load(second) is None
    assert (works(second), host.count("tokenizer.json")) == (True, 1)


@pytest.mark.full
def test_without_room_to_store_it_the_model_loads_with_a_notice(page, host, shard):
    page.goto(f"{host.url}blank.html")
    quota = {"origin": host.url.rstrip("/"), "quotaSize": 2_000_000}
    page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
    assert load(page) is None
    assert (works(page), notice_kinds(page)) == (True, ["not-stored"])
    stored = page.evaluate(STORED)
    assert shard not in stored
    assert stored == {name: next(host.folder.rglob(name)).stat().st_size for name in stored}


def test_under_a_sub_path_and_without_isolation_it_runs_on_one_thread_and_says_so(page, bare_site):
    with Host(bare_site, prefix="/team/demo/", isolated=False) as host:
        assert load(page, host.url, threads=4) is None
        assert (works(page), page.evaluate("t.threads")) == (True, 1)
    [notice] = page.evaluate("notices")
    assert all(words in notice["message"] for words in ("one thread", "Opener-Policy", "Embedder-Policy"))
    assert [path for path in host.requests if not path.startswith("/team/demo/")] == []
    assert page.evaluate("navigator.serviceWorker.getRegistrations()") == []
    assert host.count("blank.html") == 1


@pytest.mark.full
def test_on_plain_http_hashes_are_still_checked_and_stop_still_works(page, host, shard):
    host.faults[shard] = ["damage"]
    assert load(page, off_loopback(host), serviceWorker=True) is None
    assert (page.evaluate("isSecureContext"), host.count(shard)) == (False, 2)
    stop = "([question, app]) => t.run(question, {app, signal: AbortSignal.timeout(3000)})"
    result = page.evaluate(stop, [QUESTION, multiply_as("while True: pass")])
    assert "outcome is unknown" in tool_results(result)[0]
    assert (works(page), notice_kinds(page)) == (True, ["one-thread", "not-stored", "restarted"])


@pytest.fixture
def large_host(bare_site, tmp_path):
    """A host whose site is just large enough to ask about, since it lists one wheel many times."""
    layout = read_layout(bare_site)
    layout["python"]["companions"] = {f"{n}.py": layout["python"]["core"][0] for n in range(40)}
    for entry in bare_site.iterdir():
        (tmp_path / entry.name).symlink_to(entry)
    (tmp_path / "site.json").unlink()
    (tmp_path / "site.json").write_text(json.dumps(layout))
    with Host(tmp_path) as host:
        yield host


def test_off_loopback_it_asks_first_and_again_after_a_load_that_never_finished(page, large_host, shard):
    page.goto(f"{off_loopback(large_host)}blank.html")
    page.evaluate("window.answer = false")
    assert (load(page)["name"], page.evaluate("asked")) == ("Declined", ["large"])
    assert not any(path.endswith((shard, ".wasm")) for path in large_host.requests)

    page.reload()
    begin_loading(page)
    page.wait_for_function("progress.length")
    assert page.evaluate("asked") == ["large"]
    page.reload()
    page.evaluate("window.answer = false")
    assert (load(page)["name"], page.evaluate("asked")) == ("Declined", ["unfinished"])


@pytest.mark.full
def test_a_bundle_from_disk_takes_the_place_of_its_download(page, large_host, shard):
    def load_with(files):
        page.set_content("<input type=file multiple onchange='window.answer = [...this.files]'>")
        page.set_input_files("input", files)
        return load(page)

    page.goto(f"{off_loopback(large_host)}blank.html")
    files = list(tiny_bundle().iterdir())
    assert f"{shard} is not among" in load_with([file for file in files if file.name != shard])["message"]
    assert load_with(files) is None
    assert (works(page), large_host.count(shard)) == (True, 0)


@pytest.mark.parametrize(("worker", "step"), [("model", "instantiate"), ("python", "instantiateStreaming")])
def test_too_little_memory_is_said_in_words(page, host, worker, step):
    failing = 'async () => { throw new RangeError("WebAssembly.Instance(): Out of memory") };'
    host.preludes[f"{worker}-worker.js"] = f"WebAssembly.{step} = {failing}"
    error = load(page, host.url)
    assert (error["name"], "ran out of memory" in error["message"]) == ("LoadError", True), error


@pytest.mark.parametrize(
    ("options", "words"),
    [({"device": "cuda"}, 'use "wasm"'), ({"context": 10**7}, "1 to 8192"), ({"threads": 0}, "threads")],
)
def test_what_cannot_be_had_is_refused_before_any_download(page, host, options, words):
    assert words in load(page, host.url, **options)["message"]
    assert not any(path.endswith("worker.js") for path in host.requests)


@pytest.mark.full
def test_asking_for_webgpu_falls_back_to_wasm_and_says_why(page, host):
    assert load(page, host.url, device="webgpu") is None
    assert (page.evaluate("t.device"), notice_kinds(page), works(page)) == ("wasm", ["fell-back"], True)
