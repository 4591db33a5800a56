"""The site's own page on a host that sends no headers: threads, working offline, and new deployments."""

import shutil

import pytest

from support.browser import tiny_bundle
from support.hosting import Host
from support.tabs import EXAMPLES, QUESTION, ask, load, multiply_as, read_layout, tool_results
from support.tiny import answer
from tabcall_web import build_site


def deploy(folder, app):
    shutil.rmtree(folder, ignore_errors=True)
    build_site(folder, [app], tiny_bundle(), link=True)
    return read_layout(folder)


def redeploy(folder, app):
    """A later deployment, with other scripts too, as after an upgrade of tabcall."""
    old, new = deploy(folder, app)["scripts"]["folder"], f"files/{'0' * 16}/"
    (folder / old).rename(folder / new)
    for file in folder / "index.html", folder / "site.json":
        text = file.read_text("utf-8")
        file.unlink()
        file.write_text(text.replace(old, new), "utf-8")
    return old


def visit(page, url):
    """Open the page, and wait out the reload with which it gains its headers."""
    page.add_init_script("if (crossOriginIsolated) addEventListener('load', () => console.debug('isolated'))")
    with page.expect_console_message(lambda message: message.text == "isolated"):
        page.goto(url, wait_until="commit")
    page.evaluate("async () => { window.t = await tabcall }")


def stored(page):
    return page.evaluate(
        "async () => (await (await caches.open((await caches.keys())[0])).keys()).map(r => r.url)"
    )


@pytest.fixture
def plain_host(tmp_path):
    deploy(tmp_path / "site", EXAMPLES / "multiply.py")
    with Host(tmp_path / "site", prefix="/team/demo/", isolated=False) as host:
        yield host


@pytest.fixture
def edited(tmp_path):
    (app := tmp_path / "multiply.py").write_text(multiply_as("return a * b + 1")["source"])
    return app


def test_the_page_gains_threads_and_then_works_offline(page, plain_host):
    addresses = []
    page.context.on("request", lambda request: addresses.append(request.url))
    visit(page, f"{plain_host.url}?device=wasm")
    assert (ask(page)["output"], page.evaluate("t.notices")) == (answer(42), [])
    assert plain_host.requests.count("/team/demo/") == 3  # The visit, one reload, and the copy to store.
    plain_host.close()

    visit(page, f"{plain_host.url}index.html")
    assert ask(page)["output"] == answer(42)
    assert (
        page.evaluate("import('./tabcall.js').then(module => module.site())")["apps"][0]["id"] == "multiply"
    )
    assert [
        url for url in addresses if not url.removeprefix("blob:").startswith(("data:", "http://127.0.0.1"))
    ] == []
    assert [path for path in plain_host.requests if not path.startswith("/team/demo/")] == []


@pytest.mark.full
def test_a_new_deployment_leaves_an_open_tab_whole_and_fetches_no_weights_again(page, plain_host, edited):
    visit(page, plain_host.url)
    old_scripts = redeploy(plain_host.folder, edited)
    plain_host.requests.clear()
    visit(second := page.context.new_page(), plain_host.url)
    assert tool_results(ask(second)) == ["43"]
    assert [path for path in plain_host.requests if path.endswith((".wasm", ".onnx", ".bin"))] == []

    # The old tab needs its own scripts again, which the host no longer has.
    crash = "([question, app]) => t.run(question, {app}).catch(error => error.name)"
    assert page.evaluate(crash, [QUESTION, multiply_as("os._exit(1)")]) == "InterpreterLost"
    assert tool_results(ask(page)) == ["42"]

    page.close()
    visit(second, plain_host.url)
    assert [url for url in stored(second) if old_scripts in url] == []


@pytest.mark.full
def test_a_deployment_that_never_arrived_whole_does_not_replace_the_offline_one(page, plain_host, edited):
    visit(page, plain_host.url)
    redeploy(plain_host.folder, edited)
    plain_host.faults["python-worker.js"] = ["page"] * 9
    page.reload()
    assert "python-worker.js" in page.evaluate("tabcall.catch(error => error.message)")
    plain_host.close()
    visit(page, plain_host.url)
    assert tool_results(ask(page)) == ["42"]


@pytest.mark.full
def test_old_scripts_never_run_a_new_deployment(page, plain_host, edited):
    page.goto(f"{plain_host.url}blank.html")
    page.evaluate("import('./tabcall.js')")
    redeploy(plain_host.folder, edited)
    error = load(page)
    assert (error["name"], "Reload" in error["message"]) == ("SiteUpdated", True)
