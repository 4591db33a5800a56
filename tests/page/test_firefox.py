"""A smoke test in a stock Firefox, over WebDriver BiDi: Playwright can drive only its own patched build."""

import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

from support.tiny import answer

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
TEXT_OF = """async (selector) => {
    while (!document.querySelector(selector)) await new Promise((resolve) => setTimeout(resolve, 200));
    return document.querySelector(selector).textContent;
}"""
CLICK = "(selector) => document.querySelector(selector).click()"


@pytest.fixture
def command(tmp_path):
    flags = ["--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen([FIREFOX, *flags], stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(found[0] for line in firefox.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as socket:

                def command(method, **params):
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    reply = json.loads(socket.recv(timeout=180))
                    assert reply["type"] == "success", reply
                    return reply["result"]

                command("session.new", capabilities={})
                yield command
        finally:
            firefox.terminate()


@pytest.mark.full
@pytest.mark.skipif(not FIREFOX, reason="Firefox is not installed: on Debian, it is the package firefox-esr")
def test_firefox_answers_and_remembers(command, url):
    context = command("browsingContext.create", type="tab")["context"]

    def call(function, selector):
        expression = f"({function})({json.dumps(selector)})"
        outcome = command(
            "script.evaluate", expression=expression, target={"context": context}, awaitPromise=True
        )
        return outcome["result"].get("value")

    command("browsingContext.navigate", context=context, url=url, wait="complete")
    assert call(TEXT_OF, ".suggestions button") == "What's 1234567 times 8765432?"
    call(CLICK, ".suggestions button")
    assert answer(10821513087944) in call(TEXT_OF, "[aria-busy=false] article")

    command("browsingContext.reload", context=context, wait="complete")
    assert answer(10821513087944) in call(TEXT_OF, "article")
    call(CLICK, "header button:last-child")
    assert "return a * b" in call(TEXT_OF, ".cm-content")
